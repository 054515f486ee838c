package battle_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	demo "github.com/guildhall/guildhall/examples/battle"
	"github.com/guildhall/guildhall/internal/battle"
	"github.com/guildhall/guildhall/internal/battle/battletest"
)

func load(t testing.TB, tables []byte) *battle.Rules {
	t.Helper()
	rules, err := battle.Load(tables)
	require.NoError(t, err)
	return rules
}

func marshal(t testing.TB, value any) []byte {
	t.Helper()
	text, err := json.Marshal(value)
	require.NoError(t, err)
	return text
}

func TestTableErrorsNameTheField(t *testing.T) {
	for _, c := range []struct{ from, to, want string }{
		{`"hp": 700`, `"hp": 1000001`, "characters[1].hp: must be from 1 to 1000000"},
		{`"hp": 700`, `"hp": 7.5`, "characters[1].hp: must be an integer"},
		{`"hp": 700`, `"mana": 7`, "characters[1].mana: is not a known field"},
		{`"squire"`, `"knight"`, "characters[1].id: is used twice"},
		{`"squire"`, `"a\"b"`, "characters[1].id: must be 1 to 32 of a-z, 0-9, _ and -"},
		{`["mend"]`, `["mend", "fly"]`, "characters[2].skills[1]: is not in the table of skills"},
		{`["mend"]`, `["hex", "hex", "hex", "hex", "hex"]`, "characters[2].skills: must have at most 4 entries"},
		{`["mend"]`, `"mend"`, "characters[2].skills: must be a list"},
		{`"rounds": 12`, `"rounds": 31`, "scenes[1].rounds: must be from 1 to 30"},
		{`"start"`, `"end"`, "skills[0].trigger: must be one of: start turn hurt ally_down"},
		{`"all_allies"`, `"all_enemies"`, "skills[0].target: must be one of: self weakest_ally all_allies"},
		{`HP% < 50)`, `HP% \u003c 50`, `skills[2].when: position 25: expected ")", found the end`},
		{`{`, `{} {`, "unexpected text after the object"},
	} {
		_, err := battle.Load([]byte(strings.Replace(string(demo.Tables), c.from, c.to, 1)))
		assert.EqualError(t, err, c.want)
	}
}

func TestPower(t *testing.T) {
	rules := load(t, demo.Tables)
	const bear = `{"id":"bear","level":1}`
	for members, want := range map[string]string{
		bear:                            `{"power":643}`,
		`{"id":"b\u0065ar","level":21}`: `{"power":1254}`,
		``:                              `{"error":"lineup.characters: must have 1 to 5 entries"}`,
		bear + "," + bear:               `{"error":"lineup.characters[1].id: is used twice"}`,
		`{"id":"bear","level":101}`:     `{"error":"lineup.characters[0].level: must be from 1 to 100"}`,
		`{"id":"cat","level":1}`:        `{"error":"lineup.characters[0].id: is not in the table of characters"}`,
		`{"\n\"":1}`:                    `{"error":"lineup.characters[0].\n\": is not a known field"}`,
	} {
		assert.JSONEq(t, want, string(rules.CalculatePower(nil, []byte(`{"lineup":{"characters":[`+members+`]}}`))))
	}
}

func TestBadMatches(t *testing.T) {
	rules := load(t, demo.Tables)
	for want, spoil := range map[string]func(*battle.Match){
		"seed: must be from 0 to 9007199254740991":      func(m *battle.Match) { m.Seed = battle.MaxSeed + 1 },
		"scene: is not in the table of scenes":          func(m *battle.Match) { m.Scene = "moon" },
		"defender.characters: must have 1 to 5 entries": func(m *battle.Match) { m.Defender.Characters = make([]battle.Member, 6) },
	} {
		m := battletest.Match(0)
		spoil(&m)
		assert.JSONEq(t, `{"error":"`+want+`"}`, string(rules.CalculateBattle(nil, marshal(t, m))))
	}
}

func FuzzRequest(f *testing.F) {
	rules, request := load(f, demo.Tables), marshal(f, battletest.Match(0))
	for end := 0; end < len(request); end += 7 {
		f.Add(request[:end])
	}
	f.Add(request)
	f.Add([]byte("{\"\xff\\u12\":-}"))
	f.Fuzz(func(t *testing.T, request []byte) {
		var reply struct{ Error string }
		require.NoError(t, json.Unmarshal(rules.CalculateBattle(nil, request), &reply))
		require.True(t, reply.Error != "" || json.Valid(request))
	})
}
