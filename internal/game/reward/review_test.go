package reward_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/guildhall/guildhall/internal/app/apptest"
	"github.com/guildhall/guildhall/internal/ops/staff"
)

func TestAHighRiskGrantCanBeSpentOnlyInPart(t *testing.T) {
	g := newGame(t)
	g.Set("reward-rule/r", `{"trigger":"win","grant":`+gems(99)+`}`)
	g.Set("risk-rule/often", `{"window":"1h","measures":[{"name":"wins","event":"win"}],"condition":"recent.wins > 2 && grant.rule == 'r'"}`)
	g.Set("risk-rule/spender", `{"window":"1h","measures":[{"name":"gems","spent":"gems"}],"condition":"recent.gems >= 200","spendablePercent":0,"holdFor":"100h"}`)
	g.Ops.Put("/ops/v1/config/risk-rule/x", `{"value":{"window":"1h","condition":"recent.wins > 2"}}`).Fails(422, "invalid_expression").At("value.condition")
	p := g.Player()
	for range 3 {
		g.PostEvent(p, "win", "{}")
		g.Advance("29m")
	}
	g.Judge()
	p.Get("/v1/earnings/today").Has("[earned.gems,withheld.gems]", "[217,80]")
	p.Keyed().Post("/v1/wallet/spend", `{"price":%s}`, gems(218)).Fails(409, "insufficient_funds")
	p.Keyed().Post("/v1/wallet/spend", `{"price":%s}`, gems(217)).OK()
	win(g, p)
	g.Advance("1h")
	win(g, p)
	g.Ops.Table("grants").Has("rows.#.[state,withheld.0.amount]", `[["paid"],["risky",99],["risky",80],["paid"],["paid"]]`)

	for _, step := range [][2]string{{"70h", "99"}, {"1h", "179"}, {"28h", "278"}} {
		g.Advance(step[0])
		g.RunJob("rewards.release")
		assert.Equal(t, step[1], balance(p))
	}
}

// hop moves a device to a new account, and returns its player there.
func hop(g *apptest.Game, p apptest.Player) apptest.Player {
	next := g.Player()
	code := next.Post("/v1/me/recovery-code", "").OK().Text("code")
	p.Post("/v1/recover", `{"code":%q,"switchTo":%q}`, code, next.ID).Has("status", `"switched"`)
	return g.Guest.Activate(p.Device)
}

func TestASharedDeviceHasItsGrantsFrozenForReview(t *testing.T) {
	g := newGame(t)
	g.Set("rewards/default", `{"deviceAccounts":2}`)
	g.Set("reward-rule/r", `{"trigger":"win","grant":`+gems(5)+`}`)
	g.Set("reward-rule/letter", `{"trigger":"win","delivery":"inbox","total":1,"condition":"event.score == 1","grant":`+gems(70)+`}`)
	first := g.Player()
	second := hop(g, first)
	win(g, second)
	third := hop(g, second)
	g.PostEvent(third, "win", `{"score":1}`)
	win(g, third, first)
	assert.Empty(t, balance(third))
	queue := g.Ops.Table("withheld-grants").Has("rows.#.state", `["frozen","frozen","frozen","frozen"]`).Has("rows.0.cause", `"a device has had 3 accounts in 30 days"`)
	g.Advance("721h")
	g.RunJob("rewards.release")

	support, grants := g.Operator(staff.Support), queue.Texts("rows.#.id")
	replies := apptest.Concurrently(8, func(i int) apptest.Reply {
		return support.Post("/ops/v1/grants/"+grants[1]+"/"+[]string{"release", "revoke"}[i%2], `{"reason":"Looked at it"}`)
	})
	assert.Equal(t, map[string]int{"200": 4, "409 grant_decided": 4}, apptest.Tally(replies))
	won := g.Count("reward_grants WHERE state = 'released'")
	support.Post("/ops/v1/grants/999/release", "").Fails(404, "grant_not_found")
	support.Post("/ops/v1/grants/release-all", `{"rule":"r"}`).Fails(403, "forbidden")
	support.Post("/ops/v1/grants/revoke-all", `{"playerId":%q}`, first.ID).Has("grants", "1")
	support.Post("/ops/v1/grants/release-all", `{"playerId":%q,"reason":"A family"}`, third.ID).Has("[grants,more]", "[2,false]")
	g.Ops.Table("audit", "action:eq:grants.release-all").Has("rows.#.[target,reason,before.state,after.state]",
		`[["player/%s","A family","frozen","released"],["player/%[1]s","A family","frozen","released"]]`, third.ID)
	third.Get("/v1/inbox").Has("items.#.rewards", "[%s]", gems(70))

	win(g, third)
	assert.Equal(t, fmt.Sprint(10+5*won), balance(third), "the other accounts are over 30 days ago")
}

func TestAnAccountThatStartsOnAUsedDeviceCountsForIt(t *testing.T) {
	g := newGame(t)
	p := g.Player()
	g.Player().Post("/v1/recover", `{"code":%q,"switchTo":%q}`, p.Post("/v1/me/recovery-code", "").OK().Text("code"), p.ID).Has("status", `"switched"`)
	fresh := g.Guest.Activate(p.Device)
	assert.NotEqual(t, p.ID, fresh.ID)
	win(g, fresh)
	g.Ops.Table("events", "player:eq:"+fresh.ID).Has("rows.#.facts.deviceAccounts", "[2]")
}

func TestAPauseHoldsGrantsAndLosesNone(t *testing.T) {
	g := newGame(t)
	g.Set("reward-rule/r", `{"trigger":"win","total":2,"grant":`+gems(5000)+`}`)
	p := g.Player()
	g.Pause("reward-rule/r")
	win(g, p, p)
	g.Ops.Post("/ops/v1/grants/release-all", `{"rule":"r"}`).Has("[grants,held]", "[0,2]")
	g.Ops.Post("/ops/v1/grants/revoke-all", `{"rule":"r"}`).Has("grants", "2")
	g.Set("reward-rule/r", `{"trigger":"win","total":2,"grant":`+gems(5)+`}`)
	win(g, p)
	g.Pause("resource/gems")
	g.Resume("reward-rule/r")
	win(g, p, p)
	g.Await(2, "reward_grants WHERE state = 'held' AND cause = 'resource/gems'")
	g.Resume("resource/gems")
	g.Await(2, "reward_grants WHERE state = 'released'")
	assert.Equal(t, "10", balance(p))
}

func TestAFullWalletAndADeletedPlayerHoldNobodyUp(t *testing.T) {
	g := newGame(t)
	g.Set("reward-rule/r", `{"trigger":"win","grant":`+gems(5)+`}`)
	rich, gone, p := g.Player(), g.Player(), g.Player()
	g.Grant(rich, `[{"resource":"gems","amount":9223372036854775807}]`)
	g.Pause("reward-rule/r")
	win(g, gone)
	g.Pause("rewards/default")
	g.Resume("reward-rule/r")
	win(g, rich, gone, p)
	gone.Delete("/v1/me").OK()
	g.Advance("336h")
	g.RunJob("players.erase")
	g.Resume("rewards/default")
	g.Judge()
	assert.Equal(t, "5", balance(p))
	assert.ElementsMatch(t, []string{"revoked", "held", "paid"}, g.Ops.Table("grants").Texts("rows.#.state"))

	g.Advance("1h")
	g.RunJob("rewards.release")
	rich.Keyed().Post("/v1/wallet/spend", `{"price":%s}`, gems(6)).OK()
	g.Advance("1h")
	g.RunJob("rewards.release")
	assert.Equal(t, "9223372036854775806", balance(rich))
}
