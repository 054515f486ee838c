package engine_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	demo "github.com/guildhall/guildhall/examples/battle"
	"github.com/guildhall/guildhall/internal/battle"
	"github.com/guildhall/guildhall/internal/battle/engine"
	"github.com/guildhall/guildhall/internal/platform/fault"
)

var bear = []byte(`{"characters":[{"id":"bear","level":1}]}`)

func TestNative(t *testing.T) {
	_, err := engine.Native([]byte(`{}`))
	require.True(t, fault.Is(err, engine.CodeRefused))
	require.EqualError(t, err, "characters: must not be empty")

	e, err := engine.Native(demo.Tables)
	require.NoError(t, err)
	power, err := engine.Power(t.Context(), e, bear)
	require.NoError(t, err)
	assert.EqualValues(t, 643, power)

	outcome, err := engine.Battle(t.Context(), e, engine.Match{[]byte(`{"characters":[{"id":"wolf","level":50}]}`), bear, "meadow", battle.MaxSeed})
	require.NoError(t, err)
	assert.Equal(t, battle.Attacker, outcome.Winner)

	for _, m := range []engine.Match{{bear, bear, "moon", 1}, {bear, bear, "meadow", -1}, {bear, []byte("{"), "meadow", 1}} {
		_, err = engine.Battle(t.Context(), e, m)
		assert.True(t, fault.Permanent(err), err)
	}
}

type canned string

func (c canned) CalculatePower(context.Context, []byte) ([]byte, error)  { return []byte(c), nil }
func (c canned) CalculateBattle(context.Context, []byte) ([]byte, error) { return []byte(c), nil }

func TestRepliesThatBreakTheContract(t *testing.T) {
	for _, reply := range []canned{
		``, `null`, `[]`, `{}`, `{"error":1}`, `{"power":-1}`, `{"power":1.5}`, `{"power":9007199254740992}`,
		`{"winner":"draw","log":1}`, `{"winner":"attacker"}`,
	} {
		_, err := engine.Power(t.Context(), reply, bear)
		require.ErrorIs(t, err, engine.ErrReply, reply)
		_, err = engine.Battle(t.Context(), reply, engine.Match{Attacker: bear, Defender: bear})
		require.ErrorIs(t, err, engine.ErrReply, reply)
	}
}

func TestCharacters(t *testing.T) {
	ids, err := engine.Characters([]byte(`{"pet":1,"characters":[{"id":"a","ID":"x"},{"id":"b","gear":[]}]}`))
	require.NoError(t, err)
	assert.Equal(t, []string{"a", "b"}, ids)
	for _, lineup := range []string{`{}`, `{"characters":[{}]}`, `{"characters":[{"id":1}]}`, `{"characters":[{"id":"a","id":"b"}]}`} {
		_, err := engine.Characters([]byte(lineup))
		assert.True(t, fault.Permanent(err), lineup)
	}
}
