package input_test

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/input"
	"github.com/guildhall/guildhall/internal/platform/pg/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestCheckValueLimitsAreInclusive(t *testing.T) {
	t.Parallel()
	require.NoError(t, input.CheckValue([]byte(nested(input.MaxDepth)), 1000))
	require.NoError(t, input.CheckValue([]byte(`"`+nested(100)+`\"1e9999"`), 1000), "text is not structure")
	require.NoError(t, input.CheckValue([]byte(`"abc"`), 5))
	assert.True(t, fault.Is(input.CheckValue([]byte(`"abc"`), 4), "value_too_large"))
}

func TestPostgreSQLStoresEveryAcceptedValue(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 1))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	piece := func() string {
		return pick("", "a", "é", "😀", `\\`, `\`, `\"`, "u0000", `\u0000`, `\u0001`, `\ud83d`, `\ude00`, `\uffff`, "\xed\xa0\x80", "\x7f", "\x00")
	}
	text := func() string { return `"` + piece() + piece() + piece() + `"` }
	number := func() string {
		return pick("0", "-0", "1", strings.Repeat("9", 990)) + pick("", ".0", "."+strings.Repeat("1", 990)) +
			pick("", "e0", "E+990", "e-990", "e131072", "e-16384", "e2147483648", "e-0000000000001")
	}
	decoder, accepted := input.NewDecoder(reflect.TypeFor[input.Raw]()), []string{nested(input.MaxDepth)}
	for range 3000 {
		var value input.Raw
		candidate := pick(text(), number(), "{"+text()+":"+number()+"}", `{"a":1,"a":[`+text()+"]}")
		if decoder.Decode([]byte(candidate), &value) == nil {
			accepted = append(accepted, string(value))
		}
	}
	require.Greater(t, len(accepted), 300)

	var stored []string
	const roundTrip = "SELECT array_agg(value::jsonb::text) FROM unnest($1::text[]) value"
	require.NoError(t, pgtest.Open(t).Main.QueryRow(t.Context(), roundTrip, accepted).Scan(&stored))
	for _, value := range stored {
		require.NoError(t, input.CheckValue([]byte(value), input.MaxRawBytes), "what is read back can be written again")
	}
}
