package fraud_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/examples/demo"
	"github.com/guildhall/guildhall/internal/app/apptest"
	"github.com/guildhall/guildhall/internal/ops/settings"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/platform/pg/pgtest"
	"github.com/guildhall/guildhall/internal/provider/webhook/webhooktest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const extraction = `{"fields":[
	{"name":"gold","key":"k","path":"gold"},{"name":"earned","key":"k","path":"earned"},{"name":"spent","key":"k","path":"spent"},
	{"name":"map","key":"k","path":"map"},{"name":"bag","key":"k","path":"bag","type":"counts"},{"name":"title","key":"k","path":"title","type":"text"},
	{"name":"bank","key":"bank"}]}`

func start(t *testing.T, changes ...func(*apptest.Game)) *apptest.Game {
	t.Helper()
	g := apptest.New(t, changes...)
	g.Set("extraction/default", extraction)
	return g
}

func put(p apptest.Player, value string, timestamp int) apptest.Reply {
	return p.Put("/v1/saves", `{"entries":[{"key":"k","value":%s,"timestamp":%d}]}`, value, timestamp).OK()
}

// cases lists a player's cases once all that has been saved is checked.
func cases(g *apptest.Game, p apptest.Player, filters ...string) apptest.Reply {
	g.Await(0, "extractions")
	return g.Ops.Table("fraud-cases", append(filters, "playerId:eq:"+p.ID)...)
}

func onlyCase(g *apptest.Game, p apptest.Player, rule string) apptest.Reply {
	found := cases(g, p, "rule:eq:"+rule).Has("rows.#", "1")
	found.Body = found.Text("rows.0")
	return found
}

func bansOf(g *apptest.Game, p apptest.Player) apptest.Reply {
	g.Await(0, "extractions")
	return g.Ops.Table("bans", "playerId:eq:"+p.ID, "state:eq:banned")
}

func TestACaseKeepsTheEvidenceOfEveryRequest(t *testing.T) {
	g := start(t)
	g.Set("fraud-rule/rich", `{"ceilings":[{"field":"gold","max":100}]}`)
	g.Set("fraud-rule/banked", `{"equations":["bank == earned"]}`)
	p, honest := g.Player(), g.Player()
	g.Pause("extraction/default") // So that one run gets them all.
	for i, gold := range []int{100, 500, 600, 100} {
		put(p, fmt.Sprintf(`{"gold":%d}`, gold), i+1)
	}
	const both = `{"entries":[{"key":"k","value":{"earned":%d},"timestamp":%d},{"key":"bank","value":%d,"timestamp":%[2]d}]}`
	honest.Put("/v1/saves", both, 1, 1, 1).OK()
	honest.Put("/v1/saves", both, 2, 2, 2).OK()
	put(honest, `{"gold":999}`, 1)
	g.Ops.Keyed().Put("/ops/v1/players/"+honest.ID+"/saves/k", `{"value":{"gold":999}}`).OK()
	g.Resume("extraction/default")
	g.RunJob("profiles.extract")
	cases(g, honest).Has("rows", "[]")
	onlyCase(g, p, "rich").Has("[state,action,hits,evidence.saves,latest.saves.0.version]", `["open","alert",2,[{"key":"k","version":2}],3]`).
		Has("evidence.findings.#.[expected,found]", `[["gold <= 100","gold = 500"]]`)

	g.Ops.Keyed().Post("/ops/v1/players/"+p.ID+"/saves/k/versions/1/restore", "{}").OK()
	p.Put("/v1/saves", `{"entries":[{"key":"k","value":{"gold":700,"earned":1},"timestamp":9,"expectedVersion":5},{"key":"bank","value":2,"timestamp":9}]}`).OK()
	onlyCase(g, p, "rich").Has("[hits,found,latest.findings.0.found]", `[3,"gold = 500","gold = 700"]`)
	onlyCase(g, p, "banked").Has("evidence.saves", `[{"key":"bank","version":1},{"key":"k","version":6}]`)

	g.Pause("fraud-rule/rich")
	p.Put("/v1/saves", `{"entries":[{"key":"bank","value":3,"timestamp":10}]}`).OK()
	onlyCase(g, p, "banked").Has("hits", "2")
	onlyCase(g, p, "rich").Has("hits", "3")
}

func TestRulesLogAlertOrBan(t *testing.T) {
	hook := webhooktest.New(t)
	g := start(t, apptest.WithWebhook(hook))
	g.Set("resource/gem", `{}`)
	g.Set("fraud-rule/logs", `{"equations":["spent < 10"],"action":"log"}`)
	g.Set("fraud-rule/alerts", `{"equations":["gold < 10"]}`)
	g.Set("fraud-rule/bans", `{"equations":["earned < 10"],"action":"ban","banFor":"48h","banReason":"Too rich"}`)
	p, cheat, tester := g.Player(), g.Player(), g.Player()
	fraudCards := func() apptest.Reply {
		g.Await(0, "extractions")
		cards := g.Cards(hook)
		cards.Body = cards.Text(`#(card.title%"*Fraud*")#.card`)
		return cards
	}
	g.Grant(p, `[{"resource":"gem","amount":50}]`)
	p.Keyed().Post("/v1/wallet/spend", `{"price":[{"resource":"gem","amount":20}]}`).OK()
	put(p, `{"gold":10,"spent":10}`, 1)
	fraudCards().Has("#.[title,text]", `[["[test] Fraud rule alerts was broken","Expected gold < 10; found gold = 10.\n"]]`).
		Has("0.fields.#.value", `["%s (%s)","2027-01-04","gold 10, spent 10","gem 30","gem 20"]`, p.Get("/v1/me").Text("nickname"), p.ID)
	assert.Contains(t, g.Log(), `"rule":"logs","player":"`+p.ID)

	g.Set("bans/default", `{"exempt":["`+tester.ID+`"]}`)
	put(p, `{"gold":11,"spent":11}`, 2)
	put(cheat, `{"earned":10}`, 1)
	put(tester, `{"earned":10}`, 1)
	assert.ElementsMatch(t, []string{
		"[test] Fraud rule alerts was broken", "[test] Fraud rule bans was broken", "[test] Fraud rule bans was broken, and the player banned",
	}, fraudCards().Texts("#.title"))
	bansOf(g, cheat).Has("rows.#.[level,reason,expiresAt]", `[["blocked","Too rich","2027-01-06T12:00:00Z"]]`)
	g.Eventually("the ban holds", func() bool { return cheat.Get("/v1/saves").Outcome() == "403 banned" })
	cases(g, tester).Has("rows.#", "1")

	g.Pause("bans/default")
	put(p, `{"earned":10}`, 3)
	cases(g, p).Has("rows.#", "3")
	assert.Equal(t, 1, g.Count("bans"))

	// With the one above, the rule now has thirty cases in this hour.
	for _, flood := range [][]apptest.Player{g.Players(24), g.Players(5)} {
		apptest.Concurrently(len(flood), func(i int) apptest.Reply { return put(flood[i], `{"gold":10}`, 1) })
		fraudCards().Has(`#(title%"*alerts was broken")#|#`, "20").Has(`#(title%"*over 20 cases*")#|#`, "1")
	}
	assert.Equal(t, 30, g.Count("fraud_cases WHERE rule = 'alerts'"))
	g.Advance("1h")
	put(g.Player(), `{"gold":10}`, 1)
	fraudCards().Has(`#(title%"*alerts was broken")#|#`, "21")
}

func TestTheDemoRules(t *testing.T) {
	g := apptest.New(t)
	files, err := settings.ReadFS(demo.Settings, "examples/demo", "")
	require.NoError(t, err)
	_, err = g.App().Settings.Apply.Run(t.Context(), staff.Local("test"), settings.Bundle{Settings: files.Documents})
	require.NoError(t, err)
	const honest = `{"hero":{"level":7},"gold":{"now":40,"earned":100,"spent":60},"bag":{"potion":3}}`
	saving := func(from, to string) apptest.Player {
		p := g.Player()
		p.Put("/v1/saves", `{"entries":[{"key":"progress","value":%s,"timestamp":1}]}`, strings.Replace(honest, from, to, 1)).OK()
		return p
	}
	fair, rich, hoarder := saving(`"potion":3`, `"potion":9999`), saving("40", "41"), saving(`"potion":3`, `"sword":1000`)
	cases(g, fair).Has("rows", "[]")
	assert.JSONEq(t, `{"level":7,"gold":40,"goldEarned":100,"goldSpent":60,"bag":{"potion":9999}}`, fair.Get("/v1/me/progress").Text("fields"))
	cases(g, rich).Has("rows.#.rule", `["gold-adds-up"]`)
	bansOf(g, rich).Has("rows", "[]")
	bansOf(g, hoarder).Has("rows.#.[level,expiresAt]", `[["hidden","2027-01-11T12:00:00Z"]]`)
}
