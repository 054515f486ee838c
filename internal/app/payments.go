package app

import (
	"net/http"

	"github.com/guildhall/guildhall/internal/game/payment"
	"github.com/guildhall/guildhall/internal/http/webhook"
	"github.com/guildhall/guildhall/internal/provider/appstore"
	"github.com/guildhall/guildhall/internal/provider/googleplay"
	"github.com/guildhall/guildhall/internal/provider/paygate"
	botapi "github.com/guildhall/guildhall/internal/provider/telegram"
)

// paymentChannels returns those that are configured. They keep real time, which a rehearsal does not move.
func (g *Game) paymentChannels(process Process, bot *botapi.Bot) map[string]payment.Channel {
	channels, c := map[string]payment.Channel{}, g.config.Payments
	client := func(name string) *http.Client { return g.dialer.Client("payment/" + name) }
	address := func(channel string) string {
		if len(process.Config.Games) > 1 {
			return webhook.URL(process.Config.PublicOrigin(), channel, g.Name)
		}
		return webhook.URL(process.Config.PublicOrigin(), channel, "")
	}
	if c.AppStore != nil {
		store := appstore.New(*c.AppStore, process.Now)
		channel := payment.Channel{Store: store, Notifier: store}
		if len(c.AppStore.ConnectKeys) > 0 {
			channel.Catalogue = appstore.NewCatalogue(*c.AppStore, client("app-store-connect"), process.Now).List
		}
		channels[payment.AppStore] = channel
	}
	if c.GooglePlay != nil {
		store := googleplay.New(*c.GooglePlay, address(payment.GooglePlay), func(name string) *http.Client { return client("google-play/" + name) }, process.Now)
		channels[payment.GooglePlay] = payment.Channel{Store: store, Notifier: store, Acknowledge: store.Acknowledge, Voided: store.Voided}
	}
	if c.Paygate != nil {
		gateway := paygate.New(*c.Paygate, func() string { return address(payment.Paygate) }, client(payment.Paygate), process.Now)
		channels[payment.Paygate] = payment.Channel{Checkout: gateway, Notifier: gateway}
	}
	if bot != nil {
		channels[payment.Stars] = payment.Channel{Checkout: bot, Refund: bot.Refund}
	}
	return channels
}
