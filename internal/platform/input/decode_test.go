package input_test

import (
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/input"
)

type order struct {
	Name  string    `json:"name" maxLength:"8"`
	Count int64     `json:"count,omitzero"`
	Small int32     `json:"small,omitzero" default:"7" minimum:"1"`
	Ratio float64   `json:"ratio,omitzero"`
	Rush  *bool     `json:"rush,omitzero"`
	Due   time.Time `json:"due,omitzero"`
	Lines []line    `json:"lines,omitzero" maxItems:"2"`
	Tags  []string  `json:"tags,omitzero"`
	Data  input.Raw `json:"data,omitzero"`
}

type line struct {
	Amount int64 `json:"amount"`
}

func decode(body string) (decoded order, err error) {
	err = input.NewDecoder(reflect.TypeFor[order]()).Decode([]byte(body), &decoded)
	return decoded, err
}

func refusal(t *testing.T, err error) *fault.Error {
	t.Helper()
	var refused *fault.Error
	require.ErrorAs(t, err, &refused)
	return refused
}

const fullOrder = `{"name":"é\ud83d\ude00","count":-1e2,"small":2,"ratio":0.5,"rush":false,"due":"2027-01-02 03:04:05Z",
	"lines":[{"amount":1},{"amount":2}],"tags":["a"],"data": {"n": [12345678901234567890, "\\u0000", null]}}`

func TestDecodeFillsEveryKindOfField(t *testing.T) {
	t.Parallel()
	got, err := decode("\ufeff" + fullOrder + "\r\n")
	require.NoError(t, err)
	assert.Equal(t, order{
		Name: "é😀", Count: -100, Small: 2, Ratio: 0.5, Rush: new(false), Due: time.Date(2027, 1, 2, 3, 4, 5, 0, time.UTC),
		Lines: []line{{1}, {2}}, Tags: []string{"a"}, Data: input.Raw(`{"n": [12345678901234567890, "\\u0000", null]}`),
	}, got)
}

func TestNullIsAbsentExceptInRawFields(t *testing.T) {
	t.Parallel()
	got := order{Count: 5, Small: 1}
	body := `{"name":"a","count":null,"small":null,"rush":null,"data":null}`
	require.NoError(t, input.NewDecoder(reflect.TypeFor[order]()).Decode([]byte(body), &got))
	assert.Equal(t, order{Name: "a", Count: 5, Small: 7, Data: input.Raw("null")}, got)
}

func TestWholeNumbers(t *testing.T) {
	t.Parallel()
	for literal, want := range map[string]int64{
		"100.0": 100, "1e2": 100, "1E+2": 100, "1000e-1": 100, "-0.0": 0, "9007199254740993.0": 1<<53 + 1,
		"9223372036854775807": math.MaxInt64, "9.223372036854775807e18": math.MaxInt64, "-9223372036854775808.0": math.MinInt64,
	} {
		got, err := decode(`{"name":"a","count":` + literal + `}`)
		require.NoError(t, err, literal)
		assert.Equal(t, want, got.Count, literal)
	}
	for _, literal := range []string{
		"100.5", "1e-1", "100.00000000000000000001", "9223372036854775808", "-9223372036854775809", "1e19",
		"1e999999999", "1e-99999999999999999999", `"1"`, "true",
	} {
		_, err := decode(`{"name":"a","count":` + literal + `}`)
		assert.Contains(t, refusal(t, err).Detail(), "count: expected a whole number", literal)
	}
}

func TestRefusalsNameTheField(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ body, code, field string }{
		{`[]`, "invalid_field", ""},
		{`{"name":"a"} {}`, "malformed_json", ""},
		{`{"name":"a",}`, "malformed_json", ""},
		{`{}`, "invalid_field", "name"},
		{`{"name":null}`, "invalid_field", "name"},
		{`{"name":"a","n\u0061me":"b"}`, "invalid_field", "name"},
		{`{"Name":"a"}`, "unknown_field", "Name"},
		{`{"name":"a secret word"}`, "invalid_field", "name"},
		{`{"name":"\u0000"}`, "invalid_text", "name"},
		{`{"name":"\ud800"}`, "malformed_json", "name"},
		{"{\"name\":\"\xff\"}", "malformed_json", "name"},
		{`{"small":0}`, "invalid_field", "small"},
		{`{"small":2147483648}`, "invalid_field", "small"},
		{`{"ratio":1e999}`, "invalid_field", "ratio"},
		{`{"rush":1}`, "invalid_field", "rush"},
		{`{"due":"2027-01-02"}`, "invalid_field", "due"},
		{`{"lines":[{"amount":1},{}]}`, "invalid_field", "lines[1].amount"},
		{`{"lines":[{"amont":1}]}`, "unknown_field", "lines[0].amont"},
		{`{"lines":[null]}`, "invalid_field", "lines[0]"},
		{`{"lines":[{"amount":1},{"amount":1},{"amount":1}]}`, "batch_size_exceeded", "lines"},
		{`{"tags":[` + strings.Repeat(`"",`, input.MaxItems) + `""]}`, "batch_size_exceeded", "tags"},
		{`{"data":["\\\u0000"]}`, "invalid_text", "data"},
		{`{"data":{"\u0000":1}}`, "invalid_text", "data"},
		{`{"data":{"\udc00":1}}`, "malformed_json", "data"},
		{`{"data":[1e99999999999999999999]}`, "number_too_long", "data"},
		{`{"data":-1e-1000}`, "number_too_long", "data"},
		{`{"data":` + nested(input.MaxDepth+1) + `}`, "too_deep", "data"},
		{`{"data":` + nested(20_000) + `}`, "malformed_json", "data"},
		{`{"data":[` + strings.Repeat("1e900,", 1200) + `1]}`, "value_too_large", "data"},
	} {
		_, err := decode(c.body)
		got := refusal(t, err)
		assert.Equal(t, []string{c.code, c.field}, []string{got.Code, got.Field}, "%.60s", c.body)
		assert.NotContains(t, got.Detail(), "secret")
	}
}

func nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func TestTruncatedJSONIsRefused(t *testing.T) {
	t.Parallel()
	for end := range len(fullOrder) {
		_, err := decode(fullOrder[:end])
		assert.Equal(t, "malformed_json", refusal(t, err).Code, fullOrder[:end])
	}
}

func TestATypeThatCannotBeFilledFailsAtStartUp(t *testing.T) {
	t.Parallel()
	assert.Panics(t, func() { input.NewDecoder(reflect.TypeFor[[]uint32]()) })
	assert.Panics(t, func() { input.NewDecoder(reflect.TypeFor[map[string]string]()) })
}

func TestNearestPicksTheClosestName(t *testing.T) {
	t.Parallel()
	meant, _ := input.Nearest("nam", []string{"game", "name"})
	assert.Equal(t, "name", meant)
	_, ok := input.Nearest("colour", []string{"game", "name"})
	assert.False(t, ok)
}

func TestCheckName(t *testing.T) {
	t.Parallel()
	require.NoError(t, input.CheckName("Weekly_2.a-b"))
	for _, name := range []string{"", "..", "a/b", "a\n", "é", strings.Repeat("a", 65)} {
		assert.Error(t, input.CheckName(name), name)
	}
}
