package action

import (
	"context"
	"reflect"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/platform/clock"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/input"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

// Registry holds one game's actions.
type Registry struct {
	// Brake applies to every actor but the command line, which could edit the database anyway.
	Brake Brake

	pool    pg.Pool
	clock   *clock.Clock
	entries []Entry
}

// NewRegistry returns a registry without actions.
func NewRegistry(pool pg.Pool, clock *clock.Clock) *Registry {
	return &Registry{pool: pool, clock: clock}
}

// Entries returns every action, in the order of declaration.
func (r *Registry) Entries() []Entry { return r.entries }

// For returns the actions that the actor may run.
func (r *Registry) For(actor staff.Actor) []Entry {
	return slices.DeleteFunc(slices.Clone(r.entries), func(entry Entry) bool { return !entry.Allows(actor) })
}

// Find returns the named action, if the actor may run it.
func (r *Registry) Find(actor staff.Actor, name string) (Entry, error) {
	i := slices.IndexFunc(r.entries, func(entry Entry) bool { return entry.Name == name })
	switch {
	case i < 0:
		return Entry{}, fault.New(fault.NotFound, "action_not_found", "there is no action of that name")
	case !r.entries[i].Allows(actor):
		return Entry{}, actor.Refuse("run " + name)
	}
	return r.entries[i], nil
}

// Declare adds an action to the registry.
func Declare[In, Out any](r *Registry, spec Spec, run func(context.Context, *Call, *In) (Out, error)) *Action[In, Out] {
	a := &runner[In, Out]{registry: r, run: run, decoder: input.NewDecoder(reflect.TypeFor[In]())}
	a.Action = &Action[In, Out]{Spec: spec, Form: a.decoder.Describe(), Serve: a.serve, Run: a.serveValue}
	r.entries = append(r.entries, Entry{
		Spec: spec, Input: reflect.TypeFor[In](), Output: reflect.TypeFor[Out](), Form: a.Form,
		Run: func(ctx context.Context, request Request) (result Result, err error) {
			out, err := a.Serve(ctx, request)
			if file, ok := any(out).(File); ok || err != nil {
				return Result{File: file}, err
			}
			result.JSON, err = json.Marshal(out)
			return result, err
		},
		runApproved: func(ctx context.Context, tx *pg.Tx, held Held) error {
			in, key, err := a.admit(held.Request)
			if err == nil {
				_, err = a.perform(ctx, &Call{Tx: tx, Actor: held.Actor, basis: held.Basis}, key, in)
			}
			return err
		},
	})
	return a.Action
}
