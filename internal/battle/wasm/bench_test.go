package wasm_test

import (
	"bytes"
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	demo "github.com/guildhall/guildhall/examples/battle"
	"github.com/guildhall/guildhall/internal/battle/engine"
	"github.com/guildhall/guildhall/internal/battle/wasm"
)

func BenchmarkEngines(b *testing.B) {
	guest, plain := build(b, "../guest"), build(b, "./testdata/plain")
	native, err := engine.Native(demo.Tables)
	require.NoError(b, err)
	var powers, battles [256][]byte
	for n := range battles {
		powers[n], battles[n] = requests(b, n)
	}
	for _, c := range []struct {
		name   string
		engine engine.Engine
	}{
		{"native", native},
		{"shipped", start(b, compile(b, guest, wasm.Limits{}), demo.Tables)},
		{"guest_unlimited", startBare(b, guest, false)},
		{"guest_wazero_checks", startBare(b, guest, true)},
		{"plain_metered", start(b, compile(b, plain, wasm.Limits{}), demo.Tables)},
		{"plain_wazero_checks", startBare(b, plain, true)},
	} {
		run := func(name string, calculate calculation, requests [][]byte) {
			b.Run(name+"/"+c.name, func(b *testing.B) {
				want, _ := calculate(native, b.Context(), requests[0])
				got, _ := calculate(c.engine, b.Context(), requests[0])
				require.Equal(b, want, got)
				for n := 0; b.Loop(); n++ {
					if _, err := calculate(c.engine, b.Context(), requests[n%len(requests)]); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
		run("battle", engine.Engine.CalculateBattle, battles[:])
		run("power", engine.Engine.CalculatePower, powers[:])
	}
}

func BenchmarkStartup(b *testing.B) {
	guest := build(b, "../guest")
	b.Run("compile", func(b *testing.B) {
		for b.Loop() {
			compile(b, guest, wasm.Limits{})
		}
	})
	m := compile(b, guest, wasm.Limits{})
	b.Run("instance", func(b *testing.B) {
		for b.Loop() {
			pool, err := m.Start(b.Context(), demo.Tables)
			require.NoError(b, err)
			require.NoError(b, pool.Close(b.Context()))
		}
	})
}

// bare is one instance on wazero as it comes, for comparison.
type bare struct {
	memory    api.Memory
	functions map[string]api.Function
}

func startBare(b *testing.B, binary []byte, checks bool) bare {
	ctx := context.WithoutCancel(b.Context())
	runtime := wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfig().WithCloseOnContextDone(checks))
	b.Cleanup(func() { _ = runtime.Close(ctx) })
	wasi_snapshot_preview1.MustInstantiate(ctx, runtime)
	var now int64 // The pool's kind of clock, so that Go's collector works alike.
	config := wazero.NewModuleConfig().WithStartFunctions("_initialize").WithNanotime(func() int64 { now++; return now }, 1)
	module, err := runtime.InstantiateWithConfig(ctx, binary, config)
	require.NoError(b, err)
	e := bare{module.Memory(), map[string]api.Function{}}
	for name := range module.ExportedFunctionDefinitions() {
		e.functions[name] = module.ExportedFunction(name)
	}
	_, err = e.exchange(ctx, "init", demo.Tables)
	require.NoError(b, err)
	return e
}

func (e bare) CalculatePower(ctx context.Context, request []byte) ([]byte, error) {
	return e.exchange(ctx, "calculate_power", request)
}

func (e bare) CalculateBattle(ctx context.Context, request []byte) ([]byte, error) {
	return e.exchange(ctx, "calculate_battle", request)
}

func (e bare) exchange(ctx context.Context, name string, request []byte) (reply []byte, err error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	call := func(name string, stack ...uint64) uint64 {
		if err == nil {
			err = e.functions[name].CallWithStack(ctx, stack)
		}
		return stack[0]
	}
	at := call("malloc", uint64(len(request)))
	e.memory.Write(uint32(at), request)
	packed := call(name, at, uint64(len(request)))
	reply, _ = e.memory.Read(uint32(packed>>32), uint32(packed))
	reply = bytes.Clone(reply)
	call("free", at)
	call("free", packed>>32)
	return reply, err
}
