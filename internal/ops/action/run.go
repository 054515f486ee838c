package action

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/guildhall/guildhall/internal/ops/idempotency"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/input"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

// Action is a declared action, for callers that know its types. It has fields and no methods, which
// every package that can reach it would compile again.
type Action[In, Out any] struct {
	Spec
	// Form describes the input.
	Form input.Field
	// Serve checks the caller's role and input, and runs the action in a transaction with its audit rows.
	Serve func(context.Context, Request) (Out, error)
	// Run is Serve for an input that is not JSON yet.
	Run func(context.Context, staff.Actor, In) (Out, error)
	// Before, if set, runs ahead of the transaction: the place for a call to an outside service.
	Before func(ctx context.Context, in *In, upload *io.SectionReader) error
}

type runner[In, Out any] struct {
	*Action[In, Out]
	registry *Registry
	decoder  *input.Decoder
	run      func(context.Context, *Call, *In) (Out, error)
}

func (a *runner[In, Out]) serveValue(ctx context.Context, actor staff.Actor, in In) (out Out, err error) {
	encoded, err := json.Marshal(in, jsontext.AllowDuplicateNames(true))
	if err != nil {
		return out, fault.New(fault.Invalid, "invalid_text", "the input of %s cannot be written as JSON: %v", a.Name, err)
	}
	return a.Serve(ctx, Request{Actor: actor, Input: encoded})
}

func (a *runner[In, Out]) serve(ctx context.Context, request Request) (out Out, err error) {
	in, key, err := a.admit(request)
	if err == nil && a.Before != nil {
		err = a.Before(ctx, in, request.Upload)
	}
	if err != nil {
		return out, err
	}
	if key.IsZero() {
		request.Key = ""
	}
	out, err = pg.InTxValue(ctx, a.registry.pool, func(tx *pg.Tx) (Out, error) {
		call := &Call{Tx: tx, Actor: request.Actor, Upload: request.Upload, key: request.Key}
		if !request.Actor.Person().IsZero() {
			call.brake = a.registry.Brake
		}
		return a.perform(ctx, call, key, in)
	})
	excess, over := errors.AsType[overCap](err)
	if !over {
		return out, err
	}
	held, err := a.held(request, in)
	if err != nil {
		return out, err
	}
	held.Excess, held.Basis, held.Payouts = excess.excess, excess.basis, excess.payouts
	return out, a.registry.Brake.Hold(ctx, held)
}

// held writes the input afresh, so that equal requests have equal bytes.
func (a *runner[In, Out]) held(request Request, in *In) (held Held, err error) {
	if request.Input, err = json.Marshal(in, jsontext.AllowDuplicateNames(true)); err != nil {
		return held, fmt.Errorf("encode the input of %s: %w", a.Name, err)
	}
	return Held{Request: request, Action: a.Name, Reason: reasonOf(in)}, nil
}

func (a *runner[In, Out]) admit(request Request) (in *In, key idempotency.Key, err error) {
	if !a.Allows(request.Actor) {
		return nil, key, request.Actor.Refuse("run " + a.Name)
	}
	in = new(In)
	if err := a.decoder.Decode(request.Input, in); err != nil {
		return nil, key, err
	}
	if a.MaxUpload > 0 && (request.Upload == nil || request.Upload.Size() == 0) {
		return nil, key, fault.Field("file", "is missing or empty")
	}
	if a.Keyed || a.KeyOptional && request.Key != "" {
		// All operators share their keys, so that a retry with a renewed token is still a retry.
		key, err = idempotency.NewKey(id.Derive("operators"), request.Key, a.Name, in)
	}
	return in, key, err
}

func (a *runner[In, Out]) perform(ctx context.Context, call *Call, key idempotency.Key, in *In) (Out, error) {
	return idempotency.Once(ctx, call.Tx, key, func() (out Out, err error) {
		call.Now = a.registry.clock.Now()
		if err := a.checkEarlier(ctx, call, in); err != nil {
			return out, err
		}
		out, err = a.run(ctx, call, in)
		if err != nil || !a.Writes() && !a.Audited {
			return out, err
		}
		if len(call.changes) == 0 {
			call.Changed("", nil, in)
		}
		return out, call.Record(ctx, a.Name, reasonOf(in))
	})
}

func (a *runner[In, Out]) checkEarlier(ctx context.Context, call *Call, in *In) error {
	if call.brake == nil || call.key == "" {
		return nil
	}
	held, err := a.held(Request{Actor: call.Actor, Key: call.key}, in)
	if err != nil {
		return err
	}
	return call.brake.Earlier(ctx, call, held)
}

func reasonOf[In any](in *In) string {
	if why, ok := any(in).(interface{ Because() string }); ok {
		return why.Because()
	}
	return ""
}
