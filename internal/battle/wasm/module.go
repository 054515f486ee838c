// Package wasm runs a battle engine from a WebAssembly module that nobody has vetted.
package wasm

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	"github.com/guildhall/guildhall/internal/battle/wasm/meter"
	"github.com/guildhall/guildhall/internal/platform/fault"
)

// MaxSize is the size of the largest module.
const MaxSize = 32 << 20

// CodeInvalid is the code of the fault for a module that cannot be compiled or started.
const CodeInvalid = "invalid_module"

func invalid(err error) error {
	return fault.New(fault.Invalid, CodeInvalid, "the module is not usable: %v", err)
}

// Module is compiled code, from which pools start.
type Module struct {
	runtime  wazero.Runtime
	compiled wazero.CompiledModule
	limits   Limits
}

// Compile checks a module against the ABI and compiles it, which takes about a second for each few megabytes.
func Compile(ctx context.Context, binary []byte, limits Limits) (*Module, error) {
	if len(binary) > MaxSize {
		return nil, invalid(fmt.Errorf("it is larger than %d bytes", MaxSize))
	}
	metered, err := meter.Instrument(binary)
	if err != nil {
		return nil, invalid(err)
	}
	m := &Module{runtime: wazero.NewRuntime(ctx), limits: limits.withDefaults()}
	if err := m.compile(ctx, metered); err != nil {
		_ = m.Close(ctx)
		return nil, err
	}
	return m, nil
}

func (m *Module) compile(ctx context.Context, metered []byte) error {
	checked := experimental.WithFunctionListenerFactory(ctx, experimental.FunctionListenerFactoryFunc(checkBeforeWASI))
	if _, err := wasi_snapshot_preview1.Instantiate(checked, m.runtime); err != nil {
		return fmt.Errorf("provide WASI: %w", err)
	}
	_, err := m.runtime.NewHostModuleBuilder(meter.Module).NewFunctionBuilder().
		WithGoFunction(api.GoFunc(refuel), nil, []api.ValueType{api.ValueTypeI64}).Export(meter.Function).Instantiate(ctx)
	if err != nil {
		return fmt.Errorf("provide fuel: %w", err)
	}
	m.compiled, err = m.runtime.CompileModule(experimental.WithCompilationWorkers(ctx, runtime.GOMAXPROCS(0)), metered)
	if err == nil {
		err = m.checkExports()
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		return invalid(err)
	}
	return nil
}

// Close frees the code. Close its pools first.
func (m *Module) Close(ctx context.Context) error { return m.runtime.Close(ctx) }

// export indexes abi.
type export int

const (
	exportMalloc export = iota
	exportFree
	exportInit
	exportPower
	exportBattle
)

const (
	i32 = api.ValueTypeI32
	i64 = api.ValueTypeI64
)

var abi = [...]struct {
	name            string
	params, results []api.ValueType
}{
	exportMalloc: {"malloc", []api.ValueType{i32}, []api.ValueType{i32}},
	exportFree:   {"free", []api.ValueType{i32}, nil},
	exportInit:   {"init", []api.ValueType{i32, i32}, []api.ValueType{i64}},
	exportPower:  {"calculate_power", []api.ValueType{i32, i32}, []api.ValueType{i64}},
	exportBattle: {"calculate_battle", []api.ValueType{i32, i32}, []api.ValueType{i64}},
}

func (m *Module) checkExports() error {
	const pageSize = 64 << 10
	exported := m.compiled.ExportedMemories()["memory"]
	if exported == nil {
		return errors.New("it does not export memory")
	}
	if size := int64(exported.Min()) * pageSize; size > int64(m.limits.Memory) {
		return fmt.Errorf("its memory starts at %d bytes, and the limit is %d", size, m.limits.Memory)
	}
	functions := m.compiled.ExportedFunctions()
	for _, want := range abi {
		got := functions[want.name]
		if got == nil {
			return fmt.Errorf("it does not export %s", want.name)
		}
		if !slices.Equal(got.ParamTypes(), want.params) || !slices.Equal(got.ResultTypes(), want.results) {
			return fmt.Errorf("%s must take %v and return %v", want.name, typeNames(want.params), typeNames(want.results))
		}
	}
	return nil
}

func typeNames(types []api.ValueType) (names []string) {
	for _, t := range types {
		names = append(names, api.ValueTypeName(t))
	}
	return names
}
