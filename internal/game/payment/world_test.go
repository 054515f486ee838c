package payment_test

import (
	"crypto/rand"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/guildhall/guildhall/internal/app/apptest"
	"github.com/guildhall/guildhall/internal/platform/config"
	"github.com/guildhall/guildhall/internal/platform/money"
	"github.com/guildhall/guildhall/internal/platform/pg/pgtest"
	"github.com/guildhall/guildhall/internal/provider/appstore/appstoretest"
	"github.com/guildhall/guildhall/internal/provider/googleplay/googleplaytest"
	"github.com/guildhall/guildhall/internal/provider/paygate/testgate"
	"github.com/guildhall/guildhall/internal/provider/webhook/webhooktest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

var price = money.Money{Amount: 499, Currency: "USD"}

// world is a game with a fake of every channel, and the product gems.100.
type world struct {
	*apptest.Game
	apple   *appstoretest.Store
	google  *googleplaytest.Server
	gateway *testgate.Server
	alerts  *webhooktest.Server
}

func newWorld(t *testing.T, changes ...func(*apptest.Game)) *world {
	t.Helper()
	w := &world{alerts: webhooktest.New(t)}
	w.Game = apptest.New(t, append([]func(*apptest.Game){apptest.WithTelegram, apptest.WithWebhook(w.alerts), func(g *apptest.Game) {
		w.apple, w.google, w.gateway = appstoretest.New(t), googleplaytest.New(t), testgate.New("studio", "the gateway's key")
		gateway := httptest.NewServer(w.gateway)
		t.Cleanup(gateway.Close)
		g.Config.LimitFactor, g.Config.Games[0].Payments = 1000, config.Payments{
			AppStore: new(w.apple.Config()), GooglePlay: new(w.google.Config()), Paygate: &config.Paygate{URL: gateway.URL, Merchant: "studio", Key: "the gateway's key"},
		}
	}}, changes...)...)
	w.apple.Now = w.now
	w.Set("resource/gems", `{}`)
	w.Set("resource/potion", `{"held":"client"}`)
	w.Set("product/gems.100", `{"prices":{"USD":499,"JPY":700,"XTR":250},"rewards":[{"resource":"gems","amount":100}]}`)
	return w
}

func (w *world) now() time.Time { return w.App().Clock.Now() }

func (w *world) order(p apptest.Player) string {
	return p.Keyed().Post("/v1/orders", `{"product":"gems.100","channel":"paygate","currency":"USD"}`).OK().Text("id")
}

func (w *world) callGateway(c testgate.Callback) apptest.Reply {
	return w.Guest.Post("/v1/webhooks/paygate", "%s", w.gateway.Callback(c))
}

func (w *world) notifyApple(kind, subtype string, t appstoretest.Transaction) apptest.Reply {
	return w.Guest.Post("/v1/webhooks/app-store", "%s", w.apple.Notification(kind, subtype, t))
}

func (w *world) push(header http.Header, body string) apptest.Reply {
	return w.Guest.With("Authorization", header.Get("Authorization")).Post("/v1/webhooks/google-play", "%s", body)
}

// spend has the player pay so many cents in the App Store, and returns the transaction.
func (w *world) spend(p apptest.Player, cents int64) appstoretest.Transaction {
	t := appstoretest.Transaction{ID: rand.Text(), Product: "gems.100", Account: p.ID, Milliunits: 10 * cents, PurchasedAt: w.now()}
	w.notifyApple("ONE_TIME_CHARGE", "", t).OK()
	return t
}

func (w *world) refund(t appstoretest.Transaction) {
	t.RevokedAt = w.now()
	w.notifyApple("REFUND", "", t).OK()
}

func prove(p apptest.Player, channel, proof string) apptest.Reply {
	return p.Post("/v1/purchases", `{"channel":%q,"proofs":[%q]}`, channel, proof)
}

func has(p apptest.Player, gems int64) {
	p.Get("/v1/wallet").Has("[balances.gems,!0].0", "%d", gems)
}
