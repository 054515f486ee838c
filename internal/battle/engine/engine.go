// Package engine is the contract between the server and any game's battle engine, native or WebAssembly.
package engine

import (
	"context"

	"github.com/guildhall/guildhall/internal/battle"
	"github.com/guildhall/guildhall/internal/platform/fault"
)

// Engine answers requests in JSON, by the tables that it was started with. It is safe for concurrent use.
// A refusal is a reply, `{"error":…}`; an error means that there is no reply.
type Engine interface {
	CalculatePower(ctx context.Context, request []byte) ([]byte, error)
	CalculateBattle(ctx context.Context, request []byte) ([]byte, error)
}

// CodeRefused is the code of the fault for tables, a lineup or a match that an engine does not accept.
const CodeRefused = "engine_refused"

func refused(message string) error { return fault.New(fault.Invalid, CodeRefused, "%s", message) }

// Native returns the demo game's engine, run in this process.
func Native(tables []byte) (Engine, error) {
	rules, err := battle.Load(tables)
	if err != nil {
		return nil, refused(err.Error())
	}
	return native{rules}, nil
}

type native struct{ rules *battle.Rules }

func (n native) CalculatePower(_ context.Context, request []byte) ([]byte, error) {
	return n.rules.CalculatePower(nil, request), nil
}

func (n native) CalculateBattle(_ context.Context, request []byte) ([]byte, error) {
	return n.rules.CalculateBattle(nil, request), nil
}
