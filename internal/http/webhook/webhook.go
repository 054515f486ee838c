// Package webhook takes the calls of outside services on the game listener. They are no part of the
// game API, so no envelope can be required of them, and they go on while the game is paused.
package webhook

import (
	"net/http"
	"net/url"

	"github.com/danielgtaylor/huma/v2"

	"github.com/guildhall/guildhall/internal/game/telegram"
	"github.com/guildhall/guildhall/internal/http/web"
)

const telegramPath = "/v1/webhooks/telegram"

type telegramHeaders struct {
	Secret string `header:"X-Telegram-Bot-Api-Secret-Token"`
}

// TelegramURL returns where Telegram reaches a game.
func TelegramURL(origin, game string) string {
	return origin + telegramPath + "?game=" + url.QueryEscape(game)
}

// Register adds the routes to the adapter. Each is public, and checks its service's own proof.
func Register(adapter huma.Adapter, gate *web.Gate, bot *telegram.Service) {
	a := web.NewAPI[web.Caller](adapter, gate, web.Options{Title: "Guildhall webhooks"}, nil)
	web.Handle(a, web.Route{
		Name: "telegram-webhook", Method: http.MethodPost, Path: telegramPath, Tag: "Webhooks", Summary: "Take an update from Telegram",
		Public: true, MaxBody: 1 << 20,
	}, func(c *web.Call[web.Caller], headers *telegramHeaders) (web.None, error) {
		if err := bot.Authenticate(headers.Secret); err != nil {
			return web.None{}, err
		}
		body, err := c.Body()
		if err != nil {
			return web.None{}, err
		}
		return web.None{}, bot.Receive(c, body)
	})
}
