package telegram

import (
	"context"
	"fmt"
	"time"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/game/phrase"
	"github.com/guildhall/guildhall/internal/ops/settings"
	"github.com/guildhall/guildhall/internal/platform/fault"
)

// stint ends a run just before the next sweep, which would otherwise queue behind it for hours.
const stint = 13 * time.Second

// The states of a broadcast, which is one slot of one schedule.
const (
	underWay  = "sending"
	done      = "done"
	tooLate   = "too_late"
	overtaken = "overtaken"
	cancelled = "cancelled"
)

// sendDue gives the open broadcasts a turn each, round and round, until none is left or the stint is over.
func (s *Service) sendDue(ctx context.Context) error {
	if s.bot == nil {
		return nil
	}
	q := db.New(s.frame.DB.Main)
	for _, name := range s.schedules.Names() {
		if schedule := s.schedules.Get(name); schedule != nil {
			if err := s.openLatest(ctx, q, name, schedule); err != nil {
				return err
			}
		}
	}
	end := time.Now().Add(stint) //nolint:forbidigo // Rate limits keep real time.
	for {
		next, err := s.nextBroadcast(ctx, q)
		if err != nil || next == 0 {
			return err
		}
		if free, err := s.awaitTurn(ctx, q, end); err != nil || !free {
			return err
		}
		if err := s.takeTurn(ctx, next); err != nil {
			return fmt.Errorf("broadcast %d: %w", next, err)
		}
	}
}

// nextBroadcast returns the one whose turn it is, or 0. It ends those that cannot go on.
func (s *Service) nextBroadcast(ctx context.Context, q *db.Queries) (next int64, err error) {
	open, err := q.TelegramBroadcastsSending(ctx)
	if err != nil || len(open) == 0 {
		return 0, err
	}
	// Read after the broadcasts, so that none of them is newer than the settings.
	if err := s.frame.Jobs.Refresh(ctx); err != nil {
		return 0, err
	}
	for _, b := range open {
		if state := s.standing(b); state != underWay {
			if err := s.end(ctx, q, b, state); err != nil {
				return 0, err
			}
		} else if next == 0 && !s.paused(b) {
			next = b.ID
		}
	}
	return next, nil
}

func (s *Service) standing(b db.TelegramBroadcast) (state string) {
	switch schedule := s.schedules.Get(b.Schedule); {
	case schedule == nil:
		return cancelled
	case s.frame.Clock.Now().Sub(b.StirredAt) > time.Duration(schedule.MaxDelay):
		return tooLate
	default:
		return underWay
	}
}

func (s *Service) paused(b db.TelegramBroadcast) bool {
	_, err := s.templates.Render(b.Template, "", phrase.Reader{}.With(nil))
	return fault.Is(err, fault.CodePaused) || s.schedules.Paused(b.Schedule) || s.rules.Paused(settings.OnlyName)
}

func (s *Service) end(ctx context.Context, q *db.Queries, b db.TelegramBroadcast, state string) error {
	if err := q.TelegramBroadcastEnd(ctx, db.TelegramBroadcastEndParams{ID: b.ID, State: state}); err != nil {
		return fmt.Errorf("end broadcast %d: %w", b.ID, err)
	}
	s.frame.Log.InfoContext(ctx, "a Telegram broadcast ended", "schedule", b.Schedule, "slot", b.Slot, "state", state, "sent", b.Sent)
	return nil
}

// awaitTurn waits until the bot may send. It gives up at once if that is after the end, as it is
// while another process has the turn.
func (s *Service) awaitTurn(ctx context.Context, q *db.Queries, end time.Time) (free bool, err error) {
	seconds, err := q.TelegramTurnWait(ctx)
	wait := time.Duration(max(seconds, 0) * float64(time.Second))
	if err != nil || wait >= time.Until(end) {
		return false, err
	}
	select {
	case <-time.After(wait):
		return true, nil
	case <-ctx.Done():
		return false, ctx.Err()
	}
}
