package payment_test

import (
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/guildhall/guildhall/internal/app/apptest"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/platform/money"
	"github.com/guildhall/guildhall/internal/provider"
	"github.com/guildhall/guildhall/internal/provider/appstore/appstoretest"
	"github.com/guildhall/guildhall/internal/provider/googleplay/googleplaytest"
)

const month = 30 * 24 * time.Hour

func TestProofsAreTakenEachByItself(t *testing.T) {
	w := newWorld(t)
	p, other := w.Player(), w.Player()
	first, second := appstoretest.Transaction{ID: "1", Product: "gems.100"}, appstoretest.Transaction{ID: "2", Product: "gems.100", Quantity: 3}
	sandbox := appstoretest.Transaction{ID: "1", Product: "gems.100", Environment: appstoretest.Sandbox}
	foreign, early := appstoretest.Transaction{Product: "gems.100", BundleID: "com.example.other"}, appstoretest.Transaction{ID: "3", Product: "com.example.new"}
	w.notifyApple("ONE_TIME_CHARGE", "", first).OK() // It names nobody, and waits for its client.
	prove(p, "app-store", w.apple.Sign(first)).Has("purchases.#.status", `["delivered"]`)
	prove(other, "app-store", w.apple.Sign(first)).Has("purchases.#.status", `["other_player"]`)
	p.Post("/v1/purchases", `{"channel":"app-store","proofs":[%q,%q,%q,"junk",%q]}`, w.apple.Receipt(first, second), w.apple.Sign(sandbox), w.apple.Sign(foreign), w.apple.Sign(early)).
		Has("purchases.#.[proof,status,code,test]", `[[0,"duplicate"],[0,"delivered"],[1,"delivered",true],[2,"rejected","wrong_merchant"],[3,"rejected","unreadable"],[4,"waiting","unknown_product"]]`)
	has(p, 500)
	assert.Contains(t, w.Cards(w.alerts).Body, "com.example.new")
	w.Set("product/new", `{"appStoreId":"com.example.new","rewards":[{"resource":"gems","amount":7}]}`)
	w.RunJob("payments.repair")
	has(p, 507)

	w.notifyApple("A_NEW_TYPE", "", first).OK()
	w.Ops.Table("payment-callbacks").Has("rows.0.[type,state]", `["A_NEW_TYPE","ignored"]`)
	w.notifyApple("ONE_TIME_CHARGE", "", appstoretest.Transaction{Product: "gems.100"}).OK()
	w.Operator(staff.Support).Post("/ops/v1/payments/"+w.Ops.Table("parked-payments").Text("rows.0.id")+"/replay", `{"forPlayer":%q}`, other.ID).OK()
	has(other, 100)
	w.Set("payments/default", `{"testPurchases":"testers"}`)
	sandbox.ID = "9"
	prove(other, "app-store", w.apple.Sign(sandbox)).Has("purchases.#.code", `["test_refused"]`)
}

func TestASubscriptionRenewsLapsesAndIsRestored(t *testing.T) {
	w := newWorld(t)
	w.Set("product/pass", `{"type":"subscription","rewards":[{"resource":"gems","amount":10}]}`)
	w.Set("product/no-ads", `{"type":"non-consumable","rewards":[{"resource":"gems","amount":1}]}`)
	p, newcomer := w.Player(), w.Player()
	holds := func(p apptest.Player, want string) {
		p.Get("/v1/entitlements").Has("entitlements.#.product", "%s", want)
	}
	period := func(n int) appstoretest.Transaction {
		return appstoretest.Transaction{ID: strconv.Itoa(n), OriginalID: "1", Product: "pass", Account: p.ID, PurchasedAt: w.now(), ExpiresAt: w.now().Add(month)}
	}
	first := period(1)
	w.notifyApple("SUBSCRIBED", "INITIAL_BUY", first).OK()
	w.Advance("721h")
	holds(p, `[]`)
	first.GraceUntil = w.now().Add(72 * time.Hour)
	w.notifyApple("DID_FAIL_TO_RENEW", "GRACE_PERIOD", first).OK()
	w.Advance("1h")
	prove(p, "app-store", w.apple.Sign(first)).Has("purchases.#.status", `["duplicate"]`)
	holds(p, `["pass"]`)
	first.GraceUntil = time.Time{}
	w.notifyApple("GRACE_PERIOD_EXPIRED", "", first).OK()
	holds(p, `[]`)
	second := period(2)
	w.notifyApple("DID_RENEW", "BILLING_RECOVERY", second).OK()
	noAds := w.apple.Sign(appstoretest.Transaction{ID: "50", Product: "no-ads", Type: appstoretest.NonConsumable, Account: p.ID})
	prove(p, "app-store", noAds).OK()
	holds(p, `["no-ads","pass"]`)
	again := second
	again.ID = "99" // As an old client's restore gives it.
	prove(p, "app-store", w.apple.Sign(again)).Has("purchases.#.status", `["duplicate"]`)
	has(p, 21)

	prove(newcomer, "app-store", noAds).Has("purchases.#.status", `["other_player"]`)
	newcomer.Post("/v1/purchases", `{"channel":"app-store","restore":true,"proofs":[%q,%q]}`, noAds, w.apple.Sign(again)).Has("purchases.#.status", `["restored","restored"]`)
	holds(p, `[]`)
	holds(newcomer, `["no-ads","pass"]`)
	has(newcomer, 0)
	w.Advance("720h")
	third := period(3)
	w.notifyApple("DID_RENEW", "", third).OK()
	has(newcomer, 10)
	w.refund(third)
	holds(newcomer, `["no-ads"]`)
	has(newcomer, 0)
	has(p, 21)
}

// Whatever the order of a payment's notices, and whatever is spent between them, the latest word decides.
func TestNoticesEndInTheSameStateInAnyOrder(t *testing.T) {
	w := newWorld(t)
	apptest.Concurrently(24, func(seed int) bool {
		random, p := rand.New(rand.NewPCG(uint64(seed), 9)), w.Player()
		paid := appstoretest.Transaction{ID: strconv.Itoa(seed), Product: "gems.100", Account: p.ID, Milliunits: 4990, PurchasedAt: w.now().Add(-time.Hour)}
		var notices []string
		var want, spent int64
		for step, each := range []struct {
			kind  string
			share int32
		}{{"ONE_TIME_CHARGE", 0}, {"REFUND", 25_000}, {"REFUND_REVERSED", 0}, {"REFUND", provider.Whole}}[:1+seed%4] {
			told := paid
			if told.SignedAt, told.RevokedShare, want = paid.PurchasedAt.Add(time.Duration(step)*time.Minute), each.share, 100-int64(each.share)/1000; each.share > 0 {
				told.RevokedAt = told.SignedAt
			}
			notices = append(notices, w.apple.Notification(each.kind, "", told), w.apple.Notification(each.kind, "", told))
		}
		for _, i := range random.Perm(len(notices)) {
			w.Guest.Post("/v1/webhooks/app-store", "%s", notices[i]).OK()
			if random.IntN(3) == 0 && p.Keyed().Post("/v1/wallet/spend", `{"price":[{"resource":"gems","amount":40}]}`).Status == 200 {
				spent += 40
			}
		}
		owed, _ := strconv.ParseInt(w.Ops.Table("debts", "playerId:eq:"+p.ID).Text("rows.0.debt.0.amount"), 10, 64)
		has(p, want-spent+owed)
		return true
	})
}

func TestGooglePlayIsAcknowledgedAndAskedForVoids(t *testing.T) {
	w := newWorld(t, func(g *apptest.Game) { g.ExpectErrors = true })
	w.Set("product/pass", `{"type":"subscription"}`)
	w.Set("product/gold-pass", `{"type":"subscription"}`)
	p := w.Player()
	bought := googleplaytest.Purchase{Token: "tok1", OrderID: "GPA.1", Product: "gems.100", Quantity: 3, Pending: true, At: w.now()}
	w.google.Buy(bought)
	prove(p, "google-play", "tok1").Has("purchases.#.[status,code]", `[["waiting","not_paid"]]`)
	bought.Pending = false
	w.google.Buy(bought)
	w.google.SetOutage(503)
	prove(p, "google-play", "tok1").Fails(503, "channel_unavailable")
	w.google.SetOutage(0)
	w.google.FailAcknowledgements(1)
	prove(p, "google-play", "tok1").Has("purchases.#.status", `["delivered"]`)
	w.Await(1, "river_job WHERE kind = 'payments.acknowledge' AND errors IS NOT NULL")
	w.Restart()
	w.Await(0, "transactions WHERE unacknowledged")
	_, consumed := w.google.Acknowledged("tok1")
	assert.True(t, consumed)
	has(p, 300)
	w.Ops.Get("/ops/v1/payments?query=GPA.1").Has("chains.#.state", `["delivered"]`)

	w.google.VoidUnits("tok1", 1)
	for range 2 {
		w.RunJob("payments.voided")
		has(p, 200)
	}

	for i, token := range []string{"old", "new"} {
		w.google.Buy(googleplaytest.Purchase{
			Token: token, OrderID: "GPA." + token, Product: []string{"pass", "gold-pass"}[i], Account: []string{p.ID, ""}[i], LinkedToken: []string{"", "old"}[i],
			At: w.now(), ExpiresAt: w.now().Add(month),
		})
		w.push(w.google.Push(googleplaytest.SubscriptionNotice, token)).OK()
	}
	p.Get("/v1/entitlements").Has("entitlements.#.product", `["gold-pass"]`)
	w.push(w.google.Push(googleplaytest.UnknownNotice, "new")).OK()
	w.Ops.Table("payment-callbacks").Has("rows.0.state", `"ignored"`)
}

func TestTheCatalogueIsComparedBeforeItIsApplied(t *testing.T) {
	w := newWorld(t)
	list := func(yen int64) {
		prices := []provider.TerritoryPrice{{Territory: "JPN", Money: money.Money{Amount: yen, Currency: "JPY"}}, {Territory: "USA", Money: price}}
		w.apple.SetCatalogue(provider.Listing{ID: "gems.100", Type: "consumable", Prices: prices}, provider.Listing{ID: "com.example.vip", Name: "VIP", Type: "subscription", Prices: prices[1:]})
	}
	list(700)
	liveops := w.Operator(staff.LiveOps)
	digest := liveops.Post("/ops/v1/catalogue-diff", "").Has("products.#.[name,changes]",
		`[["com.example.vip",["new subscription","USA: none → 4.99 USD"]],["gems.100",["JPN: none → 700 JPY","USA: none → 4.99 USD"]]]`).Text("digest")
	w.Ops.Get("/ops/v1/config/product/com.example.vip").Fails(404, "setting_not_found")
	list(800)
	liveops.Post("/ops/v1/catalogue-sync", `{"digest":%q}`, digest).Fails(409, "catalogue_changed")
	list(700)
	liveops.Post("/ops/v1/catalogue-sync", `{"digest":%q}`, digest).OK()
	w.Ops.Get("/ops/v1/config/product/gems.100").Has("value.[prices.XTR,rewards.0.amount,appStorePrices.#.amount]", "[250,100,[700,499]]")
	list(800)
	liveops.Post("/ops/v1/catalogue-diff", "").Has("products.#.changes", `[["JPN: 700 JPY → 800 JPY"]]`)
}
