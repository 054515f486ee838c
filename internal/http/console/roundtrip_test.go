package console_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/app/apptest"
	"github.com/guildhall/guildhall/internal/http/console/form"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/platform/input"
)

// everything has the types of field that a later kind of setting may use.
type everything struct {
	On     bool        `json:"on" default:"true"`
	Ratio  float64     `json:"ratio,omitzero"`
	Story  string      `json:"story,omitzero" maxLength:"5000"`
	Starts *time.Time  `json:"starts,omitzero"`
	Days   []time.Time `json:"days,omitzero"`
	Steps  []int64     `json:"steps"`
	Extra  input.Raw   `json:"extra,omitzero"`
	Inner  *struct {
		Note string `json:"note,omitzero"`
	} `json:"inner,omitzero"`
}

func TestAFormGivesBackTheValueThatItShows(t *testing.T) {
	fields := []input.Field{input.NewDecoder(reflect.TypeFor[everything]()).Describe()}
	for _, kind := range apptest.New(t).App().Settings.Kinds(staff.Local("test")) {
		fields = append(fields, kind.Form)
	}
	zone, err := time.LoadLocation("America/New_York")
	require.NoError(t, err)
	choices := func(format string) []string { return map[string][]string{"resource": {"coins", "true"}}[format] }
	for seed := range uint64(100) {
		for _, field := range fields {
			value := randomValue(rand.New(rand.NewPCG(seed, 0)), field)
			var html strings.Builder
			require.NoError(t, form.Fields(form.New(field, "value", input.Raw(value), zone), choices).Render(t.Context(), &html))
			back, err := form.Read(field, "value", parse(t, html.String()).values(), zone).JSON()
			require.NoError(t, err, "seed %d: %s", seed, value)
			require.Equal(t, value, string(back), "seed %d", seed)
		}
	}
}

// randomValue writes JSON as a form does: with booleans and defaults spelt out, no optional member
// that is empty, no blanks around text, and times in the game's zone.
func randomValue(random *rand.Rand, field input.Field) string {
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	var parts []string
	switch schema := field.Schema; {
	case schema.Type == huma.TypeObject:
		for _, member := range field.Members {
			needed := member.Required || member.Schema.Default != nil || member.Schema.Type == huma.TypeBoolean
			if value := randomValue(random, member); needed || value != "[]" && random.IntN(3) > 0 {
				parts = append(parts, fmt.Sprintf("%q:%s", member.Name, value))
			}
		}
		return "{" + strings.Join(parts, ",") + "}"
	case schema.Type == huma.TypeArray:
		for range max(random.IntN(4), *cmp.Or(schema.MinItems, new(0))) {
			parts = append(parts, randomValue(random, *field.Item))
		}
		return "[" + strings.Join(parts, ",") + "]"
	case schema.Enum != nil:
		return fmt.Sprintf("%q", schema.Enum[random.IntN(len(schema.Enum))])
	case schema.Type == huma.TypeBoolean:
		return pick("true", "false")
	case schema.Type == huma.TypeInteger:
		return fmt.Sprint([]int64{0, 1, -1, math.MaxInt64, math.MinInt64, random.Int64()}[random.IntN(6)])
	case schema.Type == huma.TypeNumber:
		return pick("0", "-0.1", "1e+21")
	case schema.Format == "date-time": // The third and the fourth are the same time on the wall.
		return strconv.Quote(pick("2027-01-04T00:00:00-05:00", "2027-07-04T23:59:59-04:00", "2027-11-07T01:30:00-04:00", "2027-11-07T01:30:00-05:00", "2027-01-04T00:00:00.25-05:00"))
	case schema.Type == "":
		return pick(`{"a":[1,"1",null,{}],"b":"x\ny\n"}`, `"true"`, `9007199254740993`, `[]`)
	}
	return strconv.Quote(pick("coins", "true", "007", "1e3", "null", "a, b", "two\nlines", "a\n\n  b", "长安 🎲", "&amp;", `\n`, markup))
}
