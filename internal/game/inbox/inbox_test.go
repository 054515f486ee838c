package inbox_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/app/apptest"
	"github.com/guildhall/guildhall/internal/game/inbox"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg"
	"github.com/guildhall/guildhall/internal/platform/pg/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const fiveGems = `[{"resource":"gems","amount":5}]`

func newGame(t *testing.T) (*apptest.Game, apptest.Player) {
	t.Helper()
	g := apptest.New(t)
	g.Set("resource/gems", `{"held":"server"}`)
	g.Set("resource/potion", `{"held":"client"}`)
	return g, g.Player()
}

// mail sends one item and returns the path that claims it.
func mail(g *apptest.Game, p apptest.Player, rewards, more string) string {
	g.Ops.Keyed().Post("/ops/v1/mail", `{"playerIds":[%q],"title":"Hello","rewards":%s%s}`, p.ID, rewards, more).OK()
	return "/v1/inbox/" + p.Get("/v1/inbox").Text("items.0.id") + "/claim"
}

func TestAnItemIsPaidOnce(t *testing.T) {
	g, p := newGame(t)
	const rewards = `[{"resource":"gems","amount":5},{"resource":"potion","amount":2}]`
	claim := mail(g, p, rewards, "")
	p.Get("/v1/inbox").Has("items.0.[kind,title,rewards]", `["mail","Hello",%s]`, rewards)
	g.Player().Post(claim, "").Fails(404, "item_not_found")
	p.Post("/v1/inbox/"+id.ID{}.String()+"/claim", "").Fails(404, "item_not_found")
	p.Post("/v1/inbox/nonsense/claim", "").Fails(422, "invalid_field").At("id")

	other := g.Beside().Features.Inboxes // Its own batches race with the server's in the database.
	playerID, err := id.Parse(p.ID)
	require.NoError(t, err)
	apptest.Concurrently(24, func(i int) bool {
		switch i % 3 {
		case 0:
			p.Post(claim, "").Has("rewards", "%s", rewards)
		case 1:
			p.Post("/v1/inbox/claim-all", "").OK()
		default:
			_, err := other.ClaimAll(t.Context(), playerID, "")
			assert.NoError(t, err)
		}
		return true
	})
	p.Get("/v1/wallet").Has("balances", `{"gems":5}`)
	p.Get("/v1/deliveries").Has("deliveries.#.amount", "[2]")
	p.Get("/v1/inbox").Has("items", "[]")
	assert.Equal(t, 1, g.Count("events WHERE type = 'inbox.claimed'"))
}

func TestExpiry(t *testing.T) {
	g, p := newGame(t)
	const tomorrow = `,"expiresAt":"2027-01-05T12:00:00Z"`
	claimed, missed := mail(g, p, fiveGems, tomorrow), mail(g, p, fiveGems, tomorrow)
	p.Post(claimed, "").OK()
	g.Advance("24h")
	p.Get("/v1/inbox").Has("items", "[]")
	p.Post(missed, "").Fails(409, "item_expired")
	p.Post("/v1/inbox/claim-all", "").Has("items", "[]")
	p.Post(claimed, "").Has("rewards", "%s", fiveGems)
	p.Get("/v1/wallet").Has("balances.gems", "5")
}

func send(t *testing.T, g *apptest.Game, p apptest.Player, notice inbox.Notice) int64 {
	t.Helper()
	playerID, err := id.Parse(p.ID)
	require.NoError(t, err)
	sent, err := pg.InTxValue(t.Context(), g.App().DB.Main, func(tx *pg.Tx) (int64, error) {
		return inbox.Send(t.Context(), g.App().Features.Inboxes, tx, notice, []inbox.Recipient[struct{}]{{Player: playerID}})
	})
	require.NoError(t, err)
	return sent
}

func TestWhatWasPaidForNeverExpires(t *testing.T) {
	g, p := newGame(t)
	send(t, g, p, inbox.Notice{Kind: "purchase", Source: "order:1", PaidFor: true, ExpiresAt: new(g.App().Clock.Now().Add(time.Hour))})
	g.Advance("87600h")
	p.Get("/v1/inbox").Has("items.#.kind", `["purchase"]`)
	g.Ops.Keyed().Post("/ops/v1/mail", `{"playerIds":[%q],"title":"x","paidFor":true,"expiresAt":"2099-01-01T00:00:00Z"}`, p.ID).
		Fails(422, "invalid_field").At("expiresAt")
}

func TestASourceSendsOnceEvenAfterItsItemIsClaimed(t *testing.T) {
	g, p := newGame(t)
	notice := inbox.Notice{Kind: "gift", Source: "gift:1"}
	assert.EqualValues(t, 1, send(t, g, p, notice))
	p.Post("/v1/inbox/claim-all", "").Has("items.#.rewards", "[[]]")
	assert.Zero(t, send(t, g, p, notice))
}

func TestClaimAllLeavesWhatTheWalletCannotHold(t *testing.T) {
	g, p := newGame(t)
	g.Grant(p, fmt.Sprintf(`[{"resource":"gems","amount":%d}]`, int64(math.MaxInt64-7)))
	mail(g, p, fiveGems, "")
	tooMuch := mail(g, p, fiveGems, "")
	mail(g, p, `[{"resource":"potion","amount":1}]`, "")

	claimer := p.Keyed()
	for range 2 {
		claimer.Post("/v1/inbox/claim-all", "").Has("items.#.rewards.0.resource", `["gems","potion"]`).Has("more", "false")
	}
	p.Post(tooMuch, "").Fails(409, "balance_overflow")
	p.Keyed().Post("/v1/wallet/spend", `{"price":%s}`, fiveGems).OK()
	p.Post(tooMuch, "").Has("rewards", "%s", fiveGems)
}

func TestALongInbox(t *testing.T) {
	g, p := newGame(t)
	g.Exec(`INSERT INTO inbox_items (id, player_id, created_at, paid_for, kind, source, title, body, rewards)
		SELECT gen_random_uuid(), '` + p.ID + `', now(), false, 'mail', n, '', '', '` + fiveGems + `' FROM generate_series(1, 520) n`)
	first := p.Get("/v1/inbox?limit=500").Has("items.#", "500")
	p.Get("/v1/inbox?cursor="+first.Text("next")).Has("items.#", "20").Has("next", "")
	p.Post("/v1/inbox/claim-all", "").Has("items.#", "500").Has("more", "true")
	p.Post("/v1/inbox/claim-all", "").Has("items.#", "20").Has("more", "false")
	p.Get("/v1/wallet").Has("balances.gems", "2600")
}

func TestMailIsSentWholeAndOnce(t *testing.T) {
	g, a := newGame(t)
	b := g.Player()
	const letter = `{"playerIds":[%q,%q,%q],"title":"Sorry","rewards":%s}`
	g.Ops.Post("/ops/v1/mail", letter, a.ID, b.ID, a.ID, fiveGems).Fails(400, "idempotency_key_required")
	g.Ops.Keyed().Post("/ops/v1/mail", letter, a.ID, id.New(), b.ID, fiveGems).Fails(422, "unknown_player").At("playerIds[1]")
	g.Ops.Keyed().Post("/ops/v1/mail", letter, a.ID, b.ID, a.ID, `[{"resource":"gold","amount":1}]`).
		Fails(422, "unknown_resource").At("rewards[0].resource")
	assert.Zero(t, g.Count("inbox_items"))

	operator := g.Ops.Keyed()
	apptest.Concurrently(8, func(int) apptest.Reply {
		return operator.Post("/ops/v1/mail", letter, a.ID, b.ID, a.ID, fiveGems).Has("sent", "2")
	})
	operator.Post("/ops/v1/mail", letter, a.ID, a.ID, a.ID, fiveGems).Fails(422, "idempotency_key_reused")
	assert.Equal(t, 2, g.Count("inbox_items"))
}

func TestAnExpiryMustBeATimeThatCanBeShown(t *testing.T) {
	g, p := newGame(t)
	for _, expiry := range []string{"9999-12-31T23:59:59-05:00", "2027-01-01T00:00:00Z", "2028-01-01"} {
		g.Ops.Keyed().Post("/ops/v1/mail", `{"playerIds":[%q],"title":"x","expiresAt":%q}`, p.ID, expiry).Fails(422, "invalid_field").At("expiresAt")
	}
	mail(g, p, fiveGems, `,"expiresAt":"9999-12-31T23:59:59.9999999Z"`)
	p.Get("/v1/inbox").Has("items.#", "1")
}
