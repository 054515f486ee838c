package payment_test

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/guildhall/guildhall/internal/app/apptest"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/money"
	"github.com/guildhall/guildhall/internal/provider/appstore/appstoretest"
	"github.com/guildhall/guildhall/internal/provider/googleplay/googleplaytest"
	"github.com/guildhall/guildhall/internal/provider/paygate/testgate"
	"github.com/guildhall/guildhall/internal/provider/telegram/telegramtest"
)

// purchase is one of gems.100 at a fake channel, with what can then be sent to the game.
type purchase struct {
	tell, forge, refund func() apptest.Reply
	// misprice claims a tenth of the price, in whatever way the channel leaves open.
	misprice func() apptest.Reply
	// steal has another player try to get the goods.
	steal func(thief apptest.Player)
}

// A channel's buy takes the id of a player who may not exist, and a client of theirs if they do.
type channel struct {
	name string
	buy  func(t *testing.T, w *world, p apptest.Player) purchase
}

func channels() []channel {
	return []channel{{"app-store", atApple}, {"google-play", atGoogle}, {"paygate", atGateway}, {"telegram-stars", withStars}}
}

func atApple(t *testing.T, w *world, p apptest.Player) purchase {
	paid := appstoretest.Transaction{ID: rand.Text(), Product: "gems.100", Account: strings.ToUpper(p.ID), Milliunits: 4990, PurchasedAt: w.now()}
	post := func(body string) apptest.Reply { return w.Guest.Post("/v1/webhooks/app-store", "%s", body) }
	cheap, revoked := paid, paid
	cheap.Milliunits, revoked.RevokedAt = 499, w.now()
	return purchase{
		tell:   func() apptest.Reply { return w.notifyApple("ONE_TIME_CHARGE", "", paid) },
		forge:  func() apptest.Reply { return post(appstoretest.New(t).Notification("ONE_TIME_CHARGE", "", paid)) },
		refund: func() apptest.Reply { return w.notifyApple("REFUND", "", revoked) },
		misprice: func() apptest.Reply {
			genuine, edited := strings.Split(w.apple.Notification("ONE_TIME_CHARGE", "", paid), "."), strings.Split(w.apple.Notification("ONE_TIME_CHARGE", "", cheap), ".")
			return post(genuine[0] + "." + edited[1] + "." + genuine[2])
		},
		steal: func(thief apptest.Player) {
			prove(thief, "app-store", w.apple.Sign(paid)).Has("purchases.#.[status,orderId]", `[["other_player"]]`)
		},
	}
}

func atGoogle(_ *testing.T, w *world, p apptest.Player) purchase {
	token := rand.Text()
	w.google.Buy(googleplaytest.Purchase{Token: token, OrderID: "GPA." + rand.Text(), Product: "gems.100", Account: p.ID, Price: price, At: w.now()})
	return purchase{
		tell: func() apptest.Reply { return w.push(w.google.Push(googleplaytest.PurchaseNotice, token)) },
		forge: func() apptest.Reply {
			return w.push(w.google.Push(googleplaytest.PurchaseNotice, token, googleplaytest.WrongAccount))
		},
		refund: func() apptest.Reply {
			w.google.Void(token)
			return w.push(w.google.Push(googleplaytest.VoidedNotice, token))
		},
		// Only Google's own API gives the price.
		misprice: func() apptest.Reply {
			return p.Post("/v1/purchases", `{"channel":"google-play","proofs":[%q],"amount":49}`, token)
		},
		steal: func(thief apptest.Player) {
			prove(thief, "google-play", token).Has("purchases.#.[status,orderId]", `[["other_player"]]`)
		},
	}
}

func atGateway(_ *testing.T, w *world, p apptest.Player) purchase {
	paid := testgate.Callback{Order: id.New().String(), Trade: rand.Text(), Price: price}
	if p.Token != "" {
		paid.Order = w.order(p)
	}
	cheap, refunded := paid, paid
	cheap.Price, refunded.Status = money.Money{Amount: 49, Currency: "USD"}, "refunded"
	return purchase{
		tell: func() apptest.Reply { return w.callGateway(paid) },
		forge: func() apptest.Reply {
			return w.Guest.Post("/v1/webhooks/paygate", "%s", testgate.New("studio", "a guess").Callback(paid))
		},
		refund:   func() apptest.Reply { return w.callGateway(refunded) },
		misprice: func() apptest.Reply { return w.callGateway(cheap) },
		steal: func(thief apptest.Player) {
			thief.Get("/v1/orders/"+paid.Order).Fails(404, "order_not_found")
			w.callGateway(paid).OK()
			w.callGateway(testgate.Callback{Order: w.order(thief), Trade: paid.Trade, Price: price}).Fails(422, "wrong_order")
		},
	}
}

func withStars(t *testing.T, w *world, p apptest.Player) purchase {
	paid := telegramtest.Charge{ID: rand.Text(), User: "7", Order: id.New().String(), Stars: 250, At: w.now()}
	if p.Token != "" {
		paid.Order = p.Keyed().Post("/v1/orders", `{"product":"gems.100","channel":"telegram-stars"}`).OK().Text("id")
	}
	cheap, stolen := paid, paid
	cheap.Stars, stolen.User = 25, "8"
	return purchase{
		tell:     func() apptest.Reply { return w.TelegramUpdate("%s", paid.Paid(1)) },
		forge:    func() apptest.Reply { return w.Guest.Post("/v1/webhooks/telegram", "%s", paid.Paid(1)) },
		refund:   func() apptest.Reply { return w.TelegramUpdate("%s", paid.Refunded(2)) },
		misprice: func() apptest.Reply { return w.TelegramUpdate("%s", cheap.Paid(1)) },
		steal: func(thief apptest.Player) {
			thief.Post("/v1/identities/telegram/link", `{"token":%q}`, w.Telegram.InitData(stolen.User)).OK()
			for _, charge := range []telegramtest.Charge{paid, stolen, cheap} {
				w.TelegramUpdate("%s", charge.Checkout(1)).OK()
			}
			refused := batch.Column(w.Bot.CheckoutAnswers(), func(answer telegramtest.CheckoutAnswer) bool { return answer.Refusal != "" })
			assert.Equal(t, []bool{false, true, true}, refused)
		},
	}
}

func TestEveryChannelDeliversExactlyOnce(t *testing.T) {
	t.Parallel()
	for _, c := range channels() {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t)
			begin := func() (apptest.Player, purchase) {
				p := w.Player()
				return p, c.buy(t, w, p)
			}
			state := func(p apptest.Player, want string) { p.Get("/v1/orders").Has("orders.#.status", "%s", want) }

			// Duplicates, at once.
			p, b := begin()
			apptest.Concurrently(6, func(int) apptest.Reply { return b.tell().OK() })
			has(p, 100)
			state(p, `["delivered"]`)

			// A forgery and a wrong amount do not block the real one.
			p, b = begin()
			assert.GreaterOrEqual(t, b.forge().Status, 400)
			assert.Contains(t, w.Ops.Table("payment-callbacks", "state:eq:rejected").Text("rows.0.cause"), "forged: ")
			b.misprice()
			has(p, 0)
			b.tell().OK()
			has(p, 100)

			// An unknown player.
			entries := w.Count("ledger")
			c.buy(t, w, apptest.Player{ID: id.New().String()}).tell()
			assert.Equal(t, entries, w.Count("ledger"))
			assert.Equal(t, 1, w.Count("transactions WHERE problem = 'unknown_player'")+w.Count("payment_callbacks WHERE cause LIKE '%no such order%'"))

			// Another player's receipt.
			p, b = begin()
			thief := w.Player()
			b.steal(thief)
			b.tell().OK()
			has(thief, 0)
			has(p, 100)

			// A lost reply, whose repeat meets another process.
			p, b = begin()
			b.tell().OK()
			w.Restart()
			b.tell().OK()
			has(p, 100)

			// A crash between the record and the delivery.
			p, b = begin()
			w.Exec(`CREATE FUNCTION die() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_terminate_backend(pg_backend_pid()); RETURN NEW; END';
				CREATE TRIGGER die BEFORE INSERT ON ledger FOR EACH ROW EXECUTE FUNCTION die()`)
			b.tell().OK()
			w.Stop()
			w.Exec("DROP FUNCTION die CASCADE")
			w.Start()
			state(p, `["paid"]`)
			w.Advance("1m")
			w.RunJob("payments.repair")
			has(p, 100)
			assert.Contains(t, w.Cards(w.alerts).Body, "Found 1, and repaired 1")

			// A refund, twice.
			for range 2 {
				b.refund().OK()
			}
			has(p, 0)
			state(p, `["refunded"]`)
			assert.Equal(t, 2, w.Count(fmt.Sprintf("ledger WHERE player_id = '%s'", p.ID)))

			// A refund first.
			p, b = begin()
			b.refund().OK()
			b.tell().OK()
			assert.Zero(t, w.Count(fmt.Sprintf("ledger WHERE player_id = '%s'", p.ID)))
			assert.Zero(t, w.Count(fmt.Sprintf("orders WHERE player_id = '%s' AND state <> 'refunded'", p.ID)))
		})
	}
}
