package wasm_test

import (
	"bytes"
	"context"
	_ "embed"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	demo "github.com/guildhall/guildhall/examples/battle"
	"github.com/guildhall/guildhall/internal/battle"
	"github.com/guildhall/guildhall/internal/battle/engine"
	"github.com/guildhall/guildhall/internal/battle/wasm"
	"github.com/guildhall/guildhall/internal/platform/fault"
)

//go:generate wat2wasm testdata/tiny.wat -o testdata/tiny.wasm
//go:generate wat2wasm testdata/faulty.wat -o testdata/faulty.wasm
var (
	//go:embed testdata/tiny.wasm
	tiny []byte
	//go:embed testdata/faulty.wasm
	faulty []byte
)

// patient limits let a test pass on a machine that stalls.
var patient = wasm.Limits{Time: time.Minute, StartTime: time.Minute}

var bear = []byte(`{"characters":[{"id":"bear","level":1}]}`)

func compile(t testing.TB, binary []byte, limits wasm.Limits) *wasm.Module {
	t.Helper()
	m, err := wasm.Compile(t.Context(), binary, limits)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, m.Close(context.WithoutCancel(t.Context()))) })
	return m
}

func start(t testing.TB, m *wasm.Module, tables []byte) *wasm.Pool {
	t.Helper()
	pool, err := m.Start(t.Context(), tables)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, pool.Close(context.WithoutCancel(t.Context()))) })
	return pool
}

// keepsTheABI is what every module must pass.
func keepsTheABI(t *testing.T, m *wasm.Module) {
	t.Helper()
	ctx := t.Context()
	_, err := m.Start(ctx, []byte("[]"))
	require.True(t, fault.Is(err, engine.CodeRefused), err)
	require.ErrorContains(t, err, "must be an object")

	pool := start(t, m, demo.Tables)
	power, err := engine.Power(ctx, pool, bear)
	require.NoError(t, err)
	assert.Positive(t, power)

	winners := map[battle.Side]bool{}
	for seed := range int64(20) {
		match := engine.Match{bear, bear, "meadow", battle.MaxSeed - seed}
		first, err := engine.Battle(ctx, pool, match)
		require.NoError(t, err)
		again, err := engine.Battle(ctx, pool, match)
		require.NoError(t, err)
		require.Equal(t, first, again)
		winners[first.Winner] = true
	}
	assert.Len(t, winners, 2)

	for _, request := range [][]byte{nil, bytes.Repeat([]byte(" "), 200_000)} {
		_, err = pool.CalculatePower(ctx, request)
		require.NoError(t, err)
	}
	require.NoError(t, pool.Close(ctx))
	_, err = engine.Power(ctx, pool, bear)
	require.ErrorIs(t, err, wasm.ErrClosed)
}

func TestModuleInAnotherLanguage(t *testing.T) {
	t.Parallel()
	keepsTheABI(t, compile(t, tiny, patient))
}

func TestUnusableModules(t *testing.T) {
	t.Parallel()
	patch := func(module []byte, from, to string) []byte {
		require.Contains(t, string(module), from)
		return bytes.Replace(module, []byte(from), []byte(to), 1)
	}
	for want, binary := range map[string][]byte{
		"it is not WebAssembly":                                 []byte("hello"),
		"_initialize exited":                                    patch(faulty, "exit_at_run", "_initialize"),
		"it is larger than":                                     make([]byte, wasm.MaxSize+1),
		"it is malformed or cut short":                          tiny[:len(tiny)-1],
		"it does not export memory":                             patch(tiny, "memory", "memoir"),
		"it does not export calculate_battle":                   patch(tiny, "_battle", "_bottle"),
		"free must take [i32] and return []":                    patch(patch(patch(tiny, "free", "temp"), "init", "free"), "temp", "init"),
		`it imports "random_get" from "wasi_snapshot_preview2"`: patch(faulty, "preview1", "preview2"),
		`"random_set" is not exported`:                          patch(faulty, "random_get", "random_set"),
		"its memory starts at 8323072 bytes":                    patch(tiny, "\x05\x03\x01\x00\x01", "\x05\x03\x01\x00\x7f"),
	} {
		m, err := wasm.Compile(t.Context(), binary, wasm.Limits{Memory: 4 << 20})
		if err == nil {
			_, err = m.Start(t.Context(), []byte("a"))
			require.NoError(t, m.Close(t.Context()))
		}
		require.ErrorContains(t, err, want)
		assert.True(t, fault.Is(err, wasm.CodeInvalid), err)
	}
}
