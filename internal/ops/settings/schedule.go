package settings

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/ops/action"
	"github.com/guildhall/guildhall/internal/ops/notify"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg"
	"github.com/guildhall/guildhall/internal/provider"
)

// Publication asks to write one setting later.
type Publication struct {
	Replacement
	PublishAt time.Time `json:"publishAt" doc:"By the game's clock."`
}

// Scheduled names a change that waits for its time.
type Scheduled struct {
	ID id.ID `json:"id"`
}

type cancellation struct {
	Scheduled
	action.Why
}

func (s *Store) schedule(ctx context.Context, call *action.Call, in *Publication) (Scheduled, error) {
	if !in.PublishAt.After(call.Now) {
		return Scheduled{}, fault.Field("publishAt", "has already passed; the game's time is %s", call.Now.Format(time.RFC3339))
	}
	// The value in force is no mistake here: it may undo a change that is scheduled before it.
	d, err := s.rehearse(ctx, call, []edit{{Key: in.Key, value: in.Value, expectedVersion: in.ExpectedVersion, force: true}})
	if err == nil {
		err = s.authorise(ctx, call, in.Cause, d)
	}
	if err != nil {
		return Scheduled{}, err
	}
	change, scheduled := d.changes()[0], Scheduled{id.New()}
	notice, err := json.Marshal(in.Notice)
	if err != nil {
		return Scheduled{}, fmt.Errorf("encode a notice: %w", err)
	}
	if err := db.New(call.Tx).ScheduledChangeInsert(ctx, db.ScheduledChangeInsertParams{
		ID: scheduled.ID, Kind: in.Kind, Name: in.Name, Value: change.After, BaseVersion: change.Version - 1, PublishAt: in.PublishAt,
		Author: call.Actor.Name, TokenID: call.Actor.Token, Reason: in.Because(), Notice: notice,
	}); err != nil {
		return Scheduled{}, fmt.Errorf("store a scheduled change: %w", err)
	}
	call.Changed(in.String(), change.Before, in)
	return scheduled, s.publishing.PromptAt(ctx, call.Tx, in.PublishAt)
}

func (s *Store) unschedule(ctx context.Context, call *action.Call, in *cancellation) (struct{}, error) {
	q := db.New(call.Tx)
	row, err := q.ScheduledChangeLock(ctx, in.ID)
	if pg.NoRows(err) {
		return struct{}{}, fault.New(fault.NotFound, "change_not_found", "there is no such scheduled change")
	} else if err != nil {
		return struct{}{}, fmt.Errorf("lock a scheduled change: %w", err)
	}
	key := Key{row.Kind, row.Name}
	if err := s.checkEdit(call.Actor, key); err != nil {
		return struct{}{}, err
	}
	switch row.State {
	case "published":
		return struct{}{}, fault.New(fault.Conflict, "already_published", "this change is published; roll it back instead")
	case "failed":
		return struct{}{}, fault.New(fault.Conflict, "change_failed", "this change was due and was not published: %s", row.Error)
	}
	call.Changed(key.String(), row.State, "cancelled")
	_, err = q.ScheduledChangeEnd(ctx, db.ScheduledChangeEndParams{ID: in.ID, State: "cancelled"})
	return struct{}{}, err
}

// publishDue publishes in the order of the changes' times, also after downtime.
func (s *Store) publishDue(ctx context.Context) error {
	pool := s.base.DB.Main
	due, err := db.New(pool).ScheduledChangesDue(ctx, s.base.Clock.Now())
	if err != nil {
		return fmt.Errorf("find scheduled changes: %w", err)
	}
	for _, change := range due {
		err := pool.InTx(ctx, func(tx *pg.Tx) error { return s.publish(ctx, tx, change) })
		if refusal, ok := errors.AsType[*fault.Error](err); ok && refusal.Kind != fault.Unavailable {
			err = pool.InTx(ctx, func(tx *pg.Tx) error { return s.giveUp(ctx, tx, change, refusal) })
		}
		if err != nil {
			return fmt.Errorf("publish change %s: %w", change, err)
		}
	}
	return nil
}

func (s *Store) publish(ctx context.Context, tx *pg.Tx, change id.ID) error {
	q := db.New(tx)
	row, err := q.ScheduledChangeLock(ctx, change)
	if err != nil || row.State != "pending" {
		return err
	}
	// Its author's role and cap were checked, and its notice sent, when it was scheduled.
	call := &action.Call{Tx: tx, Actor: staff.Actor{Name: row.Author, Token: row.TokenID, Role: staff.Admin}, Now: s.base.Clock.Now()}
	var cause Cause
	if err := json.Unmarshal(row.Notice, &cause.Notice); err != nil {
		return fmt.Errorf("decode a notice: %w", err)
	}
	d, err := s.prepare(ctx, call, []edit{{Key: Key{row.Kind, row.Name}, value: row.Value, expectedVersion: &row.BaseVersion}})
	if fault.Is(err, codeConflict) {
		return fault.New(fault.Conflict, codeConflict, "someone changed %s/%s after this was scheduled, and their change was kept", row.Kind, row.Name)
	} else if err != nil {
		return err
	}
	if len(d.edits) > 0 {
		if err := cause.check(d.changes()); err != nil {
			return err
		}
		if err := s.store(ctx, call, row.Reason, d); err != nil {
			return err
		}
		if err := call.Record(ctx, "config.publish", row.Reason); err != nil {
			return err
		}
	}
	if _, err := q.ScheduledChangeEnd(ctx, db.ScheduledChangeEndParams{ID: change, State: "published"}); err != nil {
		return err
	}
	return q.ScheduledChangesRebase(ctx, db.ScheduledChangesRebaseParams{
		Kind: row.Kind, Name: row.Name, FromVersion: row.BaseVersion, ToVersion: d.after.entries[Key{row.Kind, row.Name}].version,
	})
}

func (s *Store) giveUp(ctx context.Context, tx *pg.Tx, change id.ID, refusal *fault.Error) error {
	ended, err := db.New(tx).ScheduledChangeEnd(ctx, db.ScheduledChangeEndParams{ID: change, State: "failed", Error: refusal.Detail()})
	if err != nil || ended == 0 {
		return err
	}
	s.base.Log.WarnContext(ctx, "a scheduled change was not published", "change", change, "error", refusal)
	return s.channels.Send(ctx, tx, notify.Message{
		Key: "schedule/" + change.String(), Page: "/tables/scheduled-changes/row?id=" + change.String(),
		Card: provider.Card{Level: provider.Alert, Title: "A scheduled change was not published", Text: refusal.Detail()},
	})
}
