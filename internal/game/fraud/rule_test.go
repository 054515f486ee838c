package fraud_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWhatBreaksARule(t *testing.T) {
	const (
		ceilings = `"ceilings":[{"field":"gold","max":9007199254740992},{"field":"spent","max":0.1},{"field":"bag","max":10},{"field":"bag","item":"potion","max":99}]`
		oneItem  = `"ceilings":[{"field":"bag","item":"potion","max":0}]`
	)
	equation := func(text string) string { return fmt.Sprintf(`"equations":[%q]`, text) }
	huge, nearly := "1"+strings.Repeat("0", 990), strings.Repeat("9", 990)
	g := start(t)
	rules := map[string]string{}
	checks := []struct{ rule, save, found string }{
		{ceilings, `{"gold":9007199254740992,"spent":0.10,"bag":{"potion":99,"sword":10,"debt":-1e900}}`, ""},
		{ceilings, `{"gold":"9007199254740993"}`, "gold = 9007199254740993"},
		{ceilings, `{"gold":1e900,"spent":0.100000000000000000001}`, "gold = 1e900; spent = 0.100000000000000000001"},
		{ceilings, `{"bag":{"potion":100,"sword":11}}`, "bag.potion = 100; bag.sword = 11"},
		{ceilings, `{"bag":[{"id":"sword","count":6},{"id":"sword","count":5}]}`, "bag.sword = 11"},
		{ceilings, `{"bag":{"pad":"1e99999","sword":11}}`, "bag.sword = 11"},
		{oneItem, `{"bag":{"sword":1000,"potion":1}}`, "bag.potion = 1"},
		{equation("gold == earned - spent"), `{"gold":0.1,"earned":0.3,"spent":0.2}`, ""},
		{equation("gold == earned - spent"), `{"gold":5,"earned":1}`, ""},
		{equation("gold == earned - spent"), `{"gold":-9223372036854775808,"earned":9223372036854775807,"spent":-1}`,
			"gold = -9223372036854775808, earned = 9223372036854775807, spent = -1"},
		{equation("gold * gold - 1 == (gold + 1) * earned"), `{"gold":` + huge + `,"earned":` + nearly + `}`, ""},
		{equation("gold * gold == (gold + 1) * earned"), `{"gold":` + huge + `,"earned":` + nearly + `}`, "gold = " + huge + ", earned = " + nearly},
		{equation("gold / earned <= 1_000.5"), `{"gold":2001,"earned":2}`, ""},
		{equation("gold / earned <= 1_000.5"), `{"gold":3002,"earned":3}`, "gold = 3002, earned = 3"},
		{equation("gold / earned <= 1_000.5"), `{"gold":5000,"earned":0}`, ""},
		{equation("bag.range + bag['a b']\n + bag[7] >= -map\n"), `{"map":-4,"bag":{"range":1,"a b":2}}`, "bag.range = 1, bag.a b = 2, bag.7 = 0, map = -4"},
	}
	players := g.Players(len(checks))
	for i, check := range checks {
		if rules[check.rule] == "" {
			rules[check.rule] = fmt.Sprint("r", i)
			g.Set("fraud-rule/"+rules[check.rule], "{"+check.rule+"}")
		}
		put(players[i], check.save, 1)
	}
	for i, check := range checks {
		if check.found == "" {
			cases(g, players[i], "rule:eq:"+rules[check.rule]).Has("rows", "[]")
		} else {
			assert.Equal(t, check.found, strings.Join(onlyCase(g, players[i], rules[check.rule]).Texts("evidence.findings.#.found"), "; "), check.save)
		}
	}
}

func TestMistakenRulesAreRefused(t *testing.T) {
	g := start(t)
	for _, mistake := range []struct{ rule, at, says string }{
		{``, "ceilings", "at least one"},
		{`"ceilings":[{"field":"gold"}]`, "ceilings[0].max", "required"},
		{`"ceilings":[{"field":"gold","max":1},{"field":"gold","max":2}]`, "ceilings[1]", "already"},
		{`"ceilings":[{"field":"glod","max":1}]`, "ceilings[0].field", "no field named glod"},
		{`"ceilings":[{"field":"title","max":1}]`, "ceilings[0].field", "of the type text"},
		{`"ceilings":[{"field":"gold","item":"x","max":1}]`, "ceilings[0].field", "the type counts"},
		{`"equations":["gold < 1"],"action":"kick"`, "action", "log, alert, ban"},
		{`"equations":["gold < 1","gold = earned"]`, "equations[1]", "=="},
		{`"equations":[""]`, "equations[0]", "two sides"},
		{`"equations":["gold < 1,000"]`, "equations[0]", "two sides"},
		{`"equations":["gold < 1 && spent < 1"]`, "equations[0]", "two sides"},
		{`"equations":["0 < gold < 9"]`, "equations[0]", "not 0 < gold"},
		{`"equations":["-max(gold, 1) < 9"]`, "equations[0]", "not max(gold, 1)"},
		{`"equations":["gold < 1e999999"]`, "equations[0]", "not 1e999999"},
		{`"equations":["1 < 2"]`, "equations[0]", "names no field"},
		{`"equations":["bag < 2"]`, "equations[0]", "the type number"},
		{`"equations":["gold.x < 2"]`, "equations[0]", "the type counts"},
		{`"equations":["Gold < 2"]`, "equations[0]", "no field named Gold"},
	} {
		reply := g.Ops.Put("/ops/v1/config/fraud-rule/r", `{"value":{%s}}`, mistake.rule).Fails(422, "invalid_field").At("value." + mistake.at)
		assert.Contains(t, reply.Text("detail"), mistake.says)
	}

	g.Set("fraud-rule/r", `{"equations":["gold < 1"]}`)
	const path = "/ops/v1/config/extraction/default"
	g.Ops.Put(path, `{"value":{"fields":[]}}`).Fails(409, "setting_in_use")
	g.Ops.Put(path, `{"value":{"fields":[{"name":"gold","key":"k","type":"text"}]}}`).Fails(409, "setting_in_use")
	g.Ops.Delete(path).Fails(409, "setting_in_use")
}

func TestAFieldThatARuleCannotReadOpensACaseButBansNobody(t *testing.T) {
	g := start(t)
	g.Set("fraud-rule/r", `{"ceilings":[{"field":"bag","max":10}],"equations":["gold <= earned"],"action":"ban"}`)
	players := g.Players(3)
	put(players[0], fmt.Sprintf(`{"bag":{"sword":11,%q:1}}`, strings.Repeat("padding", 10_000)), 1)
	put(players[1], `{"gold":"lots","earned":1}`, 1)
	put(players[2], `{"spent":"lots"}`, 1)
	onlyCase(g, players[0], "r").Has("found", `"bag in another form, or too large"`)
	onlyCase(g, players[1], "r").Has("found", `"gold in another form, or too large"`)
	cases(g, players[2]).Has("rows", "[]")
	assert.Zero(t, g.Count("bans"))
}

func TestAnEquationOverKeysFromTwoMomentsBansNobody(t *testing.T) {
	g := start(t)
	g.Set("fraud-rule/r", `{"equations":["gold + bank == earned"],"action":"ban"}`)
	p := g.Player()
	const both = `{"entries":[{"key":"bank","value":%d,"timestamp":%d},{"key":"k","value":{"gold":%d,"earned":%d},"timestamp":%[2]d}]}`
	p.Put("/v1/saves", both, 1, 1, 1, 2).OK()
	p.Put("/v1/saves", both, 5, 2, 5, 10).OK()
	g.Ops.Keyed().Post("/ops/v1/players/"+p.ID+"/saves/bank/versions/1/restore", "").OK()
	p.Put("/v1/saves", both, 6, 3, 6, 12).Has("results.#.status", `["stale","applied"]`)
	onlyCase(g, p, "r").Has("found", `"gold = 6, bank = 1, earned = 12"`)
	assert.Zero(t, g.Count("bans"))
}
