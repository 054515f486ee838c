// Package rehearsal lets operators move a game's clock forward.
package rehearsal

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/jobs"
	"github.com/guildhall/guildhall/internal/ops"
	"github.com/guildhall/guildhall/internal/ops/action"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/platform/clock"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

const maxOffset = 100 * 365 * 24 * time.Hour

// Stage keeps a clock at the offset stored in the database.
type Stage struct {
	// Read tells the game's time.
	Read *action.Action[struct{}, ClockReading]

	allowed bool
	pool    pg.Pool
	clock   *clock.Clock
	queue   *jobs.Queue
}

// Advance asks to move the clock.
type Advance struct {
	By clock.Duration `json:"by" doc:"How far, such as \"24h\". The clock can never go back."`
	action.Why
}

// ClockReading is the game's time.
type ClockReading struct {
	Now       time.Time      `json:"now"`
	Offset    clock.Duration `json:"offset" doc:"How far the game is ahead of real time."`
	Rehearsal bool           `json:"rehearsal" doc:"Whether the clock may be advanced."`
}

// New declares the actions on the clock. A stored offset applies even if rehearsal is not allowed.
func New(base ops.Base, allowed bool) *Stage {
	s := &Stage{allowed: allowed, pool: base.DB.Main, clock: base.Clock, queue: base.Jobs}
	s.Read = action.Declare(base.Actions, action.Spec{
		Name: "clock.get", Summary: "Read the game's clock", Method: http.MethodGet, Path: "/clock", Roles: staff.Readers(),
	}, func(context.Context, *action.Call, *struct{}) (ClockReading, error) {
		return s.reading(s.clock.Offset()), nil
	})
	action.Declare(base.Actions, action.Spec{
		Name: "clock.advance", Summary: "Move the game's clock forward", Method: http.MethodPost, Path: "/clock/advance",
		Roles: []staff.Role{staff.LiveOps}, KeyOptional: true,
	}, s.advance)
	return s
}

// Allowed reports whether the clock may be advanced.
func (s *Stage) Allowed() bool { return s.allowed }

// Poll adopts the stored offset.
func (s *Stage) Poll(ctx context.Context) error {
	offset, err := db.New(s.pool).ClockOffset(ctx)
	if err != nil {
		return fmt.Errorf("read the clock's offset: %w", err)
	}
	s.clock.RaiseOffset(time.Duration(offset))
	return nil
}

func (s *Stage) advance(ctx context.Context, call *action.Call, in *Advance) (ClockReading, error) {
	if !s.allowed {
		return ClockReading{}, fault.New(fault.Forbidden, "rehearsal_off",
			"the clock moves only where GUILDHALL_REHEARSAL=true; never set that on a live game")
	}
	by, outOfRange := time.Duration(in.By), fault.Field("by", "expected more than nothing, and at most 100 years in all")
	if by <= 0 || by > maxOffset {
		return ClockReading{}, outOfRange
	}
	stored, err := db.New(call.Tx).ClockAdvance(ctx, int64(by))
	if err != nil {
		return ClockReading{}, fmt.Errorf("advance the clock: %w", err)
	}
	offset := time.Duration(stored)
	if offset > maxOffset {
		return ClockReading{}, outOfRange
	}
	call.Tx.OnCommit(func() { s.clock.RaiseOffset(offset) })
	call.Changed("clock", s.reading(offset-by), s.reading(offset))
	return s.reading(offset), s.queue.BringForward(ctx, call.Tx, by)
}

func (s *Stage) reading(offset time.Duration) ClockReading {
	return ClockReading{Now: s.clock.At(offset), Offset: clock.Duration(offset), Rehearsal: s.allowed}
}
