package push

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/game/phrase"
	"github.com/guildhall/guildhall/internal/ops/calendar"
	"github.com/guildhall/guildhall/internal/ops/settings"
	"github.com/guildhall/guildhall/internal/platform/clock"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

// mostMissedSlots bounds what a schedule records after an outage.
const mostMissedSlots = 100

// Trigger is a kind of moment that comes with time, such as a schedule's slot. Whatever publishes
// an event needs none.
type Trigger interface {
	// Check refuses a rule's value, or returns the placeholders that its occasions fill.
	Check(all *settings.Snapshot, value string) (placeholders []string, err error)
	// Occasions returns those after one instant and up to another.
	Occasions(ctx context.Context, value string, after, through time.Time) ([]Occasion, error)
}

// Occasion is one firing of a rule.
type Occasion struct {
	At time.Time
	// Until, if set, is when its pushes are pointless, however long the rule would keep them.
	Until time.Time
	// Player is whom it is about, if anyone.
	Player id.ID
	Values phrase.Values

	event id.ID
}

// AddTrigger lets rules name a further kind under when. Call it before the settings are loaded.
func (s *Service) AddTrigger(kind string, trigger Trigger) { s.triggers[kind] = trigger }

// schedule is a cron expression in the game's time zone.
type schedule struct{ calendar *calendar.Calendar }

func (schedule) Check(_ *settings.Snapshot, value string) ([]string, error) {
	if _, err := clock.ParseSchedule(value, time.UTC); err != nil {
		return nil, fault.Field("", "%v", err)
	}
	return nil, nil
}

// Occasions has each slot expire at the next, so that an outage does not end in a burst.
func (s schedule) Occasions(_ context.Context, value string, after, through time.Time) (slots []Occasion, _ error) {
	cron, err := clock.ParseSchedule(value, s.calendar.Zone())
	if err != nil {
		return nil, err
	}
	for at := cron.Last(through); at.After(after) && len(slots) < mostMissedSlots; at = cron.Last(at.Add(-time.Second)) {
		slots = append(slots, Occasion{At: at, Until: cron.Next(at)})
	}
	return slots, nil
}

func (s *Service) plan(ctx context.Context) (failures error) {
	cursors, err := db.New(s.frame.DB.Main).PushCursors(ctx)
	if err != nil {
		return fmt.Errorf("read how far triggers have been followed: %w", err)
	}
	for _, cursor := range cursors {
		if err := s.follow(ctx, cursor); err != nil {
			failures = errors.Join(failures, fmt.Errorf("fire the rule %s: %w", cursor.Rule, err))
		}
	}
	return errors.Join(failures, s.fanOut(ctx))
}

// follow fires a rule for what has come since its cursor. Only the process that moves the cursor does.
func (s *Service) follow(ctx context.Context, cursor db.PushCursor) error {
	rule, now := s.rules.Get(cursor.Rule), s.frame.Clock.Now()
	if rule == nil || s.triggers[rule.When.Kind] == nil {
		return nil // It has just changed.
	}
	occasions, err := s.triggers[rule.When.Kind].Occasions(ctx, rule.When.Value, cursor.Through, now)
	if err != nil || len(occasions) == 0 {
		return err
	}
	return s.frame.DB.Main.InTx(ctx, func(tx *pg.Tx) error {
		moved, err := db.New(tx).PushCursorMove(ctx, db.PushCursorMoveParams{Rule: cursor.Rule, Known: cursor.Through, Through: now})
		if err != nil || moved == 0 {
			return err
		}
		return s.fire(ctx, tx, cursor.Rule, rule, occasions)
	})
}
