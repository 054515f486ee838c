package reward_test

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/guildhall/guildhall/internal/app/apptest"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/platform/pg/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func gems(amount int) string { return fmt.Sprintf(`[{"resource":"gems","amount":%d}]`, amount) }

// newGame has gems, and the server's event win.
func newGame(t *testing.T, changes ...func(*apptest.Game)) *apptest.Game {
	t.Helper()
	g := apptest.New(t, changes...)
	g.Set("resource/gems", `{}`)
	g.Set("event-type/win", `{"fields":[{"name":"score","min":0,"max":1000,"optional":true}]}`)
	return g
}

func balance(p apptest.Player) string { return p.Get("/v1/wallet").OK().Text("balances.gems") }

func win(g *apptest.Game, players ...apptest.Player) {
	for _, p := range players {
		g.PostEvent(p, "win", "{}")
	}
	g.Judge()
}

func TestASignInIsPaidAndToldOverTheSocket(t *testing.T) {
	g := newGame(t)
	g.Set("resource/potion", `{"held":"client"}`)
	g.Set("reward-rule/daily", `{"trigger":"signin","grant":[{"resource":"gems","formula":"10 * event.streak"},{"resource":"potion","amount":1}]}`)
	g.Set("reward-rule/letter", `{"trigger":"signin","condition":"event.streak == 2","delivery":"inbox","title":"Again!","grant":`+gems(7)+`}`)
	p := g.Player()
	socket := p.Connect("/user/queue/notifications")
	p.Post("/v1/signin", "").OK()
	socket.Await("reward.granted").Has("[rule,rewards.0.amount]", `["daily",10]`)
	g.Advance("24h")
	p.Get("/v1/earnings/today").Has("[earned,sources]", "[{},[]]")
	p.Post("/v1/signin", "").OK()
	g.Judge()
	p.Get("/v1/inbox").Has("items.#.[kind,title,data.rule]", `[["reward","Again!","letter"]]`)
	p.Post("/v1/inbox/claim-all", "").OK()
	p.Keyed().Post("/v1/wallet/spend", `{"price":%s}`, gems(4)).Has("balances.gems", "33")
	p.Get("/v1/earnings/today").Has("[date,earned.gems,earned.potion,spent.gems]", `["2027-01-05",27,1,4]`).
		Has("sources.#.[name,rewards.#.amount]", `[["daily",[20,1]],["inbox",[7]]]`)

	g.Judge()
	g.Advance("24h")
	g.RunJob("stats.roll-up")
	g.Ops.Get("/ops/v1/rewards").Has("funnel.#.[signedIn,granted,spent]", "[[1,1,0],[1,1,1]]").Has(`types.#(type=="signin").[published,granted]`, "[2,2]").
		Has("budgets.#.[rule,resource,days.#.amount]", `[["daily","gems",[10,20]],["daily","potion",[1,1]],["letter","gems",[7]]]`)
}

func TestBadRulesAreRefusedAtTheirFault(t *testing.T) {
	g := newGame(t)
	g.Set("extraction/default", `{"fields":[{"name":"gold","key":"k"}]}`)
	formula := func(text string) string {
		return fmt.Sprintf(`"trigger":"win","grant":[{"resource":"gems","formula":%q}]`, text)
	}
	grant := `"grant":` + gems(5)
	for rule, want := range map[string]string{
		`"trigger":"wins",` + grant:                                                                           "value.trigger: expected an event that happens to a player: activity",
		`"trigger":"player.deleted",` + grant:                                                                 "value.trigger: expected an event",
		`"trigger":"player.level-changed",` + grant:                                                           "value.clientEvents: must be true",
		`"trigger":"wallet.spent","condition":"event.reason == 'x'",` + grant:                                 "value.clientEvents: must be true, since the client chooses reason",
		`"trigger":"win","condition":"event.score >",` + grant:                                                "value.condition: line 1, column 14: Syntax error",
		`"trigger":"win","condition":"player.fields.golt>1",` + grant:                                         "value.condition: line 1, column 14: undefined field 'golt'",
		`"trigger":"win","grant":[{"resource":"gem","amount":1}]`:                                             "value.grant[0].resource: there is no resource",
		`"trigger":"win","grant":[{"resource":"gems"}]`:                                                       "value.grant[0].amount: expected an amount or a formula",
		`"trigger":"win","grant":[{"resource":"gems","amount":-1}]`:                                           "value.grant[0].amount",
		formula("event.score - 1"):                                                                            "value.grant[0].formula: line 1, column 13: this can make the amount negative",
		formula("player.level * 9223372036854775"):                                                            "value.grant[0].formula: line 1, column 14: this can overflow",
		`"trigger":"win","rollout":{"experiment":"x"},` + grant:                                               "value.rollout.experiment: there is no experiment",
		`"trigger":"win","budgets":[{"resource":"gems","perDay":9,"fallback":5,"fallbackPerDay":9}],` + grant: "value.budgets[0].fallback: must be less than the 5",
		`"trigger":"win","budgets":[{"resource":"gems","perDay":9,"fallback":1}],` + grant:                    "value.budgets[0].fallbackPerDay",
	} {
		reply := g.Ops.Put("/ops/v1/config/reward-rule/r", `{"value":{%s}}`, rule)
		assert.Equal(t, 422, reply.Status, rule)
		assert.Contains(t, reply.Text("detail"), want)
	}
	g.Set("reward-rule/r", `{"condition":"player.fields.gold > 1",`+formula("event.score")+`}`)
	g.Ops.Delete("/ops/v1/config/event-type/win").Fails(409, "setting_in_use")
	g.Ops.Put("/ops/v1/config/extraction/default", `{"value":{}}`).Fails(409, "setting_in_use")
	g.Ops.Put("/ops/v1/config/event-type/win", `{"value":{"version":2,"fields":[{"name":"score"}]}}`).Fails(409, "setting_in_use")
}

func TestAnEventIsJudgedAsThingsWereWhenItHappened(t *testing.T) {
	g := newGame(t)
	g.Set("extraction/default", `{"fields":[{"name":"level","key":"hero"}]}`)
	p := g.Player()
	level := func(level int) {
		p.Put("/v1/saves", `{"entries":[{"key":"hero","value":%d,"timestamp":%[1]d}]}`, level).OK()
		g.RunJob("profiles.extract")
	}
	g.Pause("rewards/default")
	level(2)
	g.PostEvent(p, "win", "{}")
	g.Set("reward-rule/r", `{"trigger":"win","perDay":2,"endsAt":"2027-01-06T00:00:00Z","grant":[{"resource":"gems","formula":"player.level"}]}`)
	g.PostEvent(p, "win", "{}")
	level(30)
	g.PostEvent(p, "win", "{}")
	g.PostEvent(p, "win", "{}")
	g.Advance("24h")
	g.Set("reward-rule/r", `{"trigger":"win","perDay":2,"endsAt":"2027-01-06T00:00:00Z","condition":"now.weekday == 2","grant":`+gems(400)+`}`)
	g.PostEvent(p, "win", "{}")
	g.Advance("24h")
	g.PostEvent(p, "win", "{}")
	g.Ops.Delete("/ops/v1/config/reward-rule/r").OK()
	p.Post("/v1/signin", "").Has("first", "true")
	g.Judge()
	g.Ops.Get("/ops/v1/rewards").Has("health.[published,incomplete]", "[9,9]")

	g.Restart()
	g.Resume("rewards/default")
	g.Judge()
	assert.Equal(t, "432", balance(p))
	assert.ElementsMatch(t, []string{"no-rule", "granted", "granted", "capped", "granted", "no-rule"}, g.Ops.Table("events", "type:eq:win").Texts("rows.#.outcome"))
	g.Ops.Table("events", "outcome:eq:capped").Has("rows.#.detail", `["r: the player's cap for the day"]`)
	g.Ops.Get("/ops/v1/rewards").Has("health.[incomplete,capped,lagP99]", "[0,1,%d]", 1<<28)
}

func TestATotalCountsTheGrantsFromBeforeIt(t *testing.T) {
	g := newGame(t)
	p := g.Player()
	for _, terms := range []string{`"shadow":true,"total":1`, `"perDay":9`, `"total":3`} {
		g.Set("reward-rule/r", `{"trigger":"win","grant":`+gems(1)+`,`+terms+`}`)
		win(g, p, p)
		g.Advance("24h")
	}
	assert.Equal(t, "3", balance(p))
	g.Ops.Table("grants").Has("rows.#.state", `["paid","paid","paid","shadow"]`)
}

func TestClientsAndInvitersEarnOnlyWhereARuleSaysSo(t *testing.T) {
	g := newGame(t)
	g.Set("event-type/step", `{"source":"client"}`)
	g.Set("reward-rule/step", `{"trigger":"step","clientEvents":true,"grant":`+gems(1)+`}`)
	g.Set("reward-rule/host", `{"trigger":"player.recruited","grant":`+gems(20)+`}`)
	g.Set("reward-rule/welcome", `{"trigger":"player.created","condition":"event.country == 'SE'","grant":`+gems(300)+`}`)
	p := g.Player()
	g.Advance("1s")
	for range 2 {
		p.Post("/v1/events", `{"events":[{"type":"step","key":"1"}]}`).OK()
		g.Guest.Post("/v1/activate", `{"deviceId":"the guest's own device","package":"com.example.test","country":"se","inviterId":%q}`, p.ID).OK()
	}
	g.Judge()
	assert.Equal(t, []string{"21", "300"}, []string{balance(p), balance(g.Guest.Activate("the guest's own device"))})
	g.Ops.Table("events", "byClient:eq:true").Has("rows.#.type", `["step"]`)
}

func TestARolloutIsStable(t *testing.T) {
	g := newGame(t)
	players := g.Players(60)
	ios := g.Guest.Post("/v1/activate", `{"deviceId":"a device from Apple","package":"com.example.test","platform":"iOS"}`).OK().Text("player.id")
	players = append(players, apptest.Player{ID: ios})
	g.Set("testers/default", fmt.Sprintf(`{"players":[%q]}`, players[0].ID))
	g.Set("experiment/x", `{"startsAt":"2027-01-01T00:00:00Z","variants":[{"name":"a"},{"name":"b"}]}`)
	rule := func(name, rollout string) {
		g.Set("reward-rule/"+name, `{"trigger":"win","grant":`+gems(1)+`,"rollout":`+rollout+`}`)
	}
	rule("testers", `{"testers":true}`)
	rule("ios", `{"platforms":["IOS"]}`)
	rule("nobody", `{"percent":0}`)
	rule("a", `{"experiment":"x","variant":"a"}`)
	rule("b", `{"experiment":"x","variant":"b"}`)
	rule("some", `{"percent":50}`)
	winAll(g, players, 1)
	paid := func(rule string) []string {
		return g.Ops.Get("/ops/v1/tables/grants?limit=200&filter=rule:eq:" + rule).OK().Texts("rows.#.playerId")
	}
	assert.Equal(t, [][]string{{players[0].ID}, {ios}, nil}, [][]string{paid("testers"), paid("ios"), paid("nobody")})
	assert.Equal(t, len(players), g.Count("(SELECT FROM reward_grants WHERE rule IN ('a', 'b') GROUP BY player_id HAVING count(*) = 1) one"))
	some := len(paid("some"))
	assert.InDelta(t, 30, some, 22)

	rule("some", `{"percent":100}`)
	winAll(g, players, 1)
	rule("some", `{"percent":50}`)
	winAll(g, players, 1)
	assert.Equal(t, []int{some, len(players) - some}, []int{
		g.Count("(SELECT FROM reward_grants WHERE rule = 'some' GROUP BY player_id HAVING count(*) = 3) always"),
		g.Count("(SELECT FROM reward_grants WHERE rule = 'some' GROUP BY player_id HAVING count(*) = 1) once"),
	})
}

// wins returns the body that posts so many wins for each player.
func wins(players []apptest.Player, each int) string {
	var events []string
	for range each {
		for _, p := range players {
			events = append(events, fmt.Sprintf(`{"playerId":%q,"type":"win","key":%q}`, p.ID, rand.Text()))
		}
	}
	return `{"events":[` + strings.Join(events, ",") + `]}`
}

func winAll(g *apptest.Game, players []apptest.Player, each int) {
	g.Ops.Post("/ops/v1/events", "%s", wins(players, each)).OK()
	g.Judge()
}

func TestARuleWithoutABudgetNeedsASecondPerson(t *testing.T) {
	g := newGame(t)
	liveops := g.Operator(staff.LiveOps)
	put := func(terms string) apptest.Reply {
		return liveops.Put("/ops/v1/config/reward-rule/r", `{"value":{"trigger":"win","grant":[{"resource":"gems","formula":"event.score"}]%s}}`, terms)
	}
	assert.Contains(t, put("").Fails(409, "approval_pending").Text("detail"), "no budget")
	put(`,"shadow":true`).OK()
	put(`,"budgets":[{"resource":"gems","perDay":20000000}]`).Fails(409, "approval_pending")
	put(`,"budgets":[{"resource":"gems","perDay":50000}]`).OK()
	liveops.Put("/ops/v1/config/event-type/win", `{"value":{"version":2,"fields":[{"name":"score","min":0,"max":999999}]}}`).Fails(409, "approval_pending")
}

func TestAReplayPricesADraftAsPublishingItWould(t *testing.T) {
	g := newGame(t)
	const rule = `{"trigger":"win","perDay":2,"grant":[{"resource":"gems","amount":10}],"budgets":[{"resource":"gems","perDay":45,"safetyFactor":1000,"fallback":1,"fallbackPerDay":2}]}`
	g.Set("reward-rule/r", rule)
	players := g.Players(4)
	for range 3 {
		g.Advance("24h")
		winAll(g, players, 3)
	}
	assert.Equal(t, 18, g.Count("reward_grants"))
	g.Ops.Post("/ops/v1/rewards/replay", `{"name":"r","value":%s}`, rule).
		Has("[events,grants,degraded,capped,cost.gems,complete,days.#]", "[36,18,6,18,126,true,3]")
	g.Ops.Post("/ops/v1/rewards/replay", `{"name":"r","days":1,"value":{"trigger":"win","total":1,"startsAt":"2030-01-01T00:00:00Z","grant":%s}}`, gems(5)).
		Has("[players,cost.gems,days.#.cost.gems]", "[4,20,[20]]")
	g.Ops.Post("/ops/v1/rewards/replay", `{"name":"r","value":{"trigger":"win","condition":"x","grant":%s}}`, gems(5)).Fails(422, "invalid_expression").At("value.condition")
	assert.Equal(t, 18, g.Count("reward_grants"))
}
