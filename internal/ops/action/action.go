// Package action is the registry of what operators can do. An action is declared once; its
// route, its role check, its transaction and its audit rows follow from that.
package action

import (
	"context"
	"fmt"
	"net/http"
	"reflect"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/guildhall/guildhall/internal/ops/audit"
	"github.com/guildhall/guildhall/internal/ops/idempotency"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/platform/clock"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/input"
	"github.com/guildhall/guildhall/internal/platform/page"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

// Spec describes an action.
type Spec struct {
	// Name is "group.verb".
	Name    string
	Summary string
	// Method and Path place it in the operator API. A {name} in the path is the input's field of that name.
	Method, Path string
	// Roles may run it, besides admins.
	Roles []staff.Role
	// Keyed requires an idempotency key, for writes that have no natural one.
	Keyed bool
	// KeyOptional honours an idempotency key, but works without one.
	KeyOptional bool
	// Preview marks an action that takes a body but changes nothing.
	Preview bool
}

// Writes reports whether the action changes anything, and so is audited.
func (s Spec) Writes() bool { return s.Method != http.MethodGet && !s.Preview }

// Why is embedded in the input of a write, and ends up in its audit rows.
type Why struct {
	Reason string `json:"reason,omitzero" maxLength:"1000" doc:"Why this is done, for the audit trail."`
}

func (w Why) reason() string { return w.Reason }

// Call is one run of an action.
type Call struct {
	Tx    *pg.Tx
	Actor staff.Actor
	Now   time.Time

	changes []audit.Change
}

// Changed adds an audit row. A write that adds none gets one that holds its input.
func (c *Call) Changed(target string, before, after any) {
	c.changes = append(c.changes, audit.Change{Target: target, Before: before, After: after})
}

// Entry is an action as the ways in see it: JSON goes in and JSON comes out.
type Entry struct {
	Spec
	Input, Output reflect.Type
	Run           func(ctx context.Context, actor staff.Actor, key string, in input.Raw) (input.Raw, error)
}

// Registry holds one game's actions.
type Registry struct {
	pool    pg.Pool
	clock   *clock.Clock
	entries []Entry
}

// NewRegistry returns a registry whose only action reads the audit trail.
func NewRegistry(pool pg.Pool, clock *clock.Clock) *Registry {
	r := &Registry{pool: pool, clock: clock}
	Declare(r, Spec{Name: "audit.list", Summary: "Read the audit trail", Method: http.MethodGet, Path: "/audit"},
		func(ctx context.Context, call *Call, in *page.Request) (audit.Trail, error) {
			return audit.List(ctx, call.Tx, *in)
		})
	return r
}

// Entries returns every action, in the order of declaration.
func (r *Registry) Entries() []Entry { return r.entries }

// Action is a declared action, for callers that know its types.
type Action[In, Out any] struct {
	registry *Registry
	spec     Spec
	decoder  *input.Decoder
	run      func(context.Context, *Call, *In) (Out, error)
}

// Declare adds an action to the registry.
func Declare[In, Out any](r *Registry, spec Spec, run func(context.Context, *Call, *In) (Out, error)) *Action[In, Out] {
	a := &Action[In, Out]{registry: r, spec: spec, run: run, decoder: input.NewDecoder(reflect.TypeFor[In]())}
	r.entries = append(r.entries, Entry{
		Spec: spec, Input: reflect.TypeFor[In](), Output: reflect.TypeFor[Out](),
		Run: func(ctx context.Context, actor staff.Actor, key string, in input.Raw) (input.Raw, error) {
			out, err := a.runJSON(ctx, actor, key, in)
			if err != nil {
				return nil, err
			}
			return json.Marshal(out)
		},
	})
	return a
}

// Run runs the action with the same checks as the API.
func (a *Action[In, Out]) Run(ctx context.Context, actor staff.Actor, in In) (out Out, err error) {
	encoded, err := json.Marshal(in)
	if err != nil {
		return out, fmt.Errorf("encode the input of %s: %w", a.spec.Name, err)
	}
	return a.runJSON(ctx, actor, "", encoded)
}

func (a *Action[In, Out]) runJSON(ctx context.Context, actor staff.Actor, keyName string, encoded input.Raw) (out Out, err error) {
	if !actor.Has(a.spec.Roles) {
		return out, fault.New(fault.Forbidden, "forbidden", "the role %s may not run %s", actor.Role, a.spec.Name)
	}
	in := new(In)
	if err := a.decoder.Decode(encoded, in); err != nil {
		return out, err
	}
	var key idempotency.Key
	if a.spec.Keyed || a.spec.KeyOptional && keyName != "" {
		// All operators share their keys, so that a retry with a renewed token is still a retry.
		if key, err = idempotency.NewKey(id.Derive("operators"), keyName, a.spec.Name, in); err != nil {
			return out, err
		}
	}
	return pg.InTxValue(ctx, a.registry.pool, func(tx *pg.Tx) (Out, error) {
		return idempotency.Once(ctx, tx, key, func() (Out, error) {
			call := &Call{Tx: tx, Actor: actor, Now: a.registry.clock.Now()}
			out, err := a.run(ctx, call, in)
			if err != nil || !a.spec.Writes() {
				return out, err
			}
			return out, a.record(ctx, call, in)
		})
	})
}

func (a *Action[In, Out]) record(ctx context.Context, call *Call, in *In) error {
	if len(call.changes) == 0 {
		call.Changed("", nil, in)
	}
	deed := audit.Deed{At: call.Now, Actor: call.Actor, Action: a.spec.Name, Changes: call.changes}
	if why, ok := any(in).(interface{ reason() string }); ok {
		deed.Reason = why.reason()
	}
	return audit.Record(ctx, call.Tx, deed)
}
