package profile_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"

	"github.com/guildhall/guildhall/internal/app/apptest"
)

const missing, unreadable = "missing", "unreadable"

// inString returns JSON as a string that holds it.
func inString(value string) string {
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

// reading is a field's settings, a save, and the value that the profile must get.
type reading struct{ field, save, want string }

// assertReadings saves each under a key of its own, with every field announced.
func assertReadings(t *testing.T, g *apptest.Game, readings []reading) {
	t.Helper()
	fields := make([]string, len(readings))
	for i, r := range readings {
		fields[i] = fmt.Sprintf(`{"name":"f%d","key":"k%d","announce":true,%s}`, i, i, r.field)
	}
	g.Set("extraction/default", `{"fields":[`+strings.Join(fields, ",")+`]}`)
	p := g.Player()
	for i, r := range readings {
		put(p, fmt.Sprint("k", i), r.save, 1)
	}
	profile := progress(g, p).OK()
	for i, r := range readings {
		got := gjson.Get(profile.Body, fmt.Sprint("fields.f", i)).Raw
		if got == "" {
			got = []string{missing, unreadable}[g.Count(fmt.Sprintf(`profiles WHERE player_id = '%s' AND unreadable ~ '\mf%d\M'`, p.ID, i))]
		}
		assert.Equal(t, r.want, got, "%s of %.200s", r.field, r.save)
	}
}

func TestPathsAndTypes(t *testing.T) {
	const text, instant, counts, whole = `"type":"text"`, `"type":"time"`, `"type":"counts"`, `"type":"json"`
	assertReadings(t, apptest.New(t), []reading{
		{`"path":"a.b"`, `{"b":1,"a":{"b":2}}`, `2`},
		{`"path":"$.a[1].b"`, `{"a":[{"b":1},{"b":2}]}`, `2`},
		{`"path":"[01][0]"`, `[[1],[2]]`, `2`},
		{`"path":"a.1"`, `{"a":[1,2]}`, `2`},
		{`"path":"$['a.b'][\"c\"]"`, `{"a":{"b":1},"a.b":{"c":2}}`, `2`},
		{`"path":"$type.英雄 等级"`, `{"$type":{"\u82f1雄 等级":2}}`, `2`},
		{`"path":"$"`, `-2.50`, `-2.50`},
		{`"path":"a.b"`, inString(` {"a":` + inString(`{"b":"2"}`) + "}\n"), `2`},
		{`"path":"a"`, inString(inString(`{"a":2}`)), `2`},
		{`"path":"a.b"`, `{"a":{"b":1},"a":{"b":3,"b":2}}`, `2`},
		{`"path":"a.b"`, `{"a":{"b":1},"a":{}}`, missing},
		{`"path":"a.b"`, `{"a":null}`, missing},
		{`"path":"a[2]"`, `{"a":[1,2]}`, missing},
		{`"path":"a"`, `{"a":""}`, missing},
		{`"path":"a"`, `"eyJhIjoyfQ=="`, unreadable},
		{`"path":"a"`, `{"a":true}`, unreadable},
		{`"path":"a"`, `{"a":"12 gems"}`, unreadable},
		{`"path":"a"`, `{"a":"123456789012345678901234567890"}`, `123456789012345678901234567890`},

		{text, `"3-4 😀"`, `"3-4 😀"`},
		{text, `12`, `"12"`},
		{text, `""`, `""`},
		{text, `[]`, unreadable},

		{instant, `1800000000`, `"2027-01-15T08:00:00Z"`},
		{instant, `"1800000000999"`, `"2027-01-15T08:00:00Z"`},
		{instant, `"2027-01-15T16:00:00.5+08:00"`, `"2027-01-15T08:00:00Z"`},
		{instant, `"2027-01-15 08:00"`, `"2027-01-15T08:00:00Z"`},
		{instant, `"2027-01-15"`, `"2027-01-15T00:00:00Z"`},
		{instant, `-1`, `"1970-01-01T00:00:00Z"`},
		{instant, `1e900`, `"9999-12-31T23:59:59Z"`},
		{instant, `"tomorrow"`, unreadable},

		{counts, `{"a":1,"b":"2","c":{"count":3},"d":true}`, `{"a":1,"b":2,"c":3}`},
		{counts, `{"a":1,"a":2,"b":1,"b":null}`, `{"a":2}`},
		{counts, `[{"id":"a","count":9007199254740992},{"id":7,"count":2},{"id":"a","count":1},{"id":"a"}]`, `{"a":9007199254740993,"7":2}`},
		{counts + `,"itemKey":"sku","amountKey":"n"`, inString(`[{"n":1.5,"sku":"a"},{"n":1,"sku":"a"}]`), `{"a":2.5}`},
		{counts, `[4,5]`, `{"0":4,"1":5}`},
		{counts, `5`, unreadable},

		{whole, `[1,{"a":null}]`, `[1,{"a":null}]`},
		{whole, inString(`{"a":1,"a":[2]}`), `{"a":[2]}`},
		{whole, `"12"`, `"12"`},
	})
}

func TestOddSavesNeitherFailNorStopTheQueue(t *testing.T) {
	const large = 1<<20 - 100
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	layered := `{"a":1}`
	for range 100 {
		layered = `"` + strings.NewReplacer(`\`, `\u005c`, `"`, `\u0022`).Replace(layered) + `"`
	}
	assertReadings(t, apptest.New(t), []reading{
		{`"path":"a","type":"text"`, inString(`{"a":"\u0000"}`), unreadable},
		{`"type":"json"`, inString(`{"\u0000":1}`), unreadable},
		{`"type":"counts"`, inString(`{"\u0000":1,"huge":1e9999,"gem":2}`), `{"gem":2}`},
		{`"path":"a"`, inString(`{"name":"cut \ud83d","a":2}`), `2`},
		{`"path":"a","type":"text"`, inString(`{"a":"cut \ud83d"}`), "\"cut \ufffd\""},
		{`"type":"json"`, inString(`["\udc00"]`), "[\"\ufffd\"]"},
		{`"type":"counts"`, inString(`{"\ud83d":1}`), "{\"\ufffd\":1}"},
		{`"path":""`, `"1e999999999999"`, unreadable},
		{`"path":""`, `1e-900`, `1e-900`},
		{`"type":"counts"`, `[{"id":"a","count":1e900},{"id":"a","count":1e900}]`, `{"a":17976931348623157` + strings.Repeat("0", 292) + `}`},
		{`"type":"json"`, inString(nested(64)), nested(64)},
		{`"type":"json"`, inString(nested(65)), unreadable},
		{`"path":"[0][0]"`, inString(nested(50_000)), unreadable},
		{`"path":"a"`, layered, unreadable},
		{`"type":"text"`, inString(strings.Repeat("x", 64<<10)), unreadable},
		{`"path":"a"`, inString(strings.Repeat(" ", large) + `{"a":2}`), `2`},
		{`"path":""`, inString(strings.Repeat("9", large)), unreadable},
		{`"type":"time"`, inString(strings.Repeat(" ", 100_000)), unreadable},
		{`"type":"counts"`, "[" + strings.Repeat(`{"id":"a","count":1},`, 5000) + "null]", `{"a":5000}`},
	})
}
