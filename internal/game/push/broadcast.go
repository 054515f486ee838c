package push

import (
	"context"
	"errors"
	"fmt"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/ops/settings"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

const fanOutChunk = 5000

// Audience is a kind of group of players.
type Audience interface {
	// Check refuses a rule's value.
	Check(all *settings.Snapshot, value string) error
	// Members returns the next of them in order of id. Fewer than were asked for are the last.
	Members(ctx context.Context, tx *pg.Tx, page Page) ([]id.ID, error)
}

// Page asks for a part of an audience.
type Page struct {
	// Value is the rule's, and About the occasion's player, if it has one.
	Value string
	About id.ID
	// After is zero at first.
	After id.ID
	Most  int32
}

// AddAudience lets rules name a further kind under to. Call it before the settings are loaded.
func (s *Service) AddAudience(kind string, audience Audience) { s.audiences[kind] = audience }

// everyone is the players who have a token.
type everyone struct{}

func (everyone) Check(_ *settings.Snapshot, value string) error { return takesNoValue(value) }

func (everyone) Members(ctx context.Context, tx *pg.Tx, page Page) ([]id.ID, error) {
	return db.New(tx).PushTokenOwners(ctx, db.PushTokenOwnersParams{After: page.After, Most: page.Most})
}

func takesNoValue(value string) error {
	if value != "" {
		return fault.Field("", "this kind takes no value")
	}
	return nil
}

// fanOut commits each chunk with its broadcast's progress, so any number of runs reach a player once.
// A broadcast that fails is left for the next run, and holds up no other.
func (s *Service) fanOut(ctx context.Context) (failures error) {
	for failed := []id.ID{}; ; {
		var next db.PushBroadcast
		err := s.frame.DB.Main.InTx(ctx, func(tx *pg.Tx) (err error) {
			if next, err = db.New(tx).BroadcastNext(ctx, db.BroadcastNextParams{Now: s.frame.Clock.Now(), Failed: failed}); err != nil {
				return err
			}
			if err := s.knowRules(ctx, tx, next.Rule); err != nil {
				return err
			}
			return s.advance(ctx, tx, next)
		})
		switch {
		case err == nil:
		case !next.ID.IsZero():
			failed, failures = append(failed, next.ID), errors.Join(failures, fmt.Errorf("broadcast for the rule %s: %w", next.Rule, err))
		case pg.NoRows(err):
			return failures
		default:
			return errors.Join(failures, fmt.Errorf("find a broadcast: %w", err))
		}
	}
}

func (s *Service) advance(ctx context.Context, tx *pg.Tx, b db.PushBroadcast) error {
	progress := db.BroadcastAdvanceParams{ID: b.ID, State: done, Through: b.Through}
	switch rule, _ := s.running(b.Rule); {
	case rule == nil || s.audiences[rule.audience().Kind] == nil:
		progress.State = cancelled
	case !s.frame.Clock.Now().Before(b.ExpiresAt):
		progress.State = expired
	default:
		to := rule.audience()
		players, err := s.audiences[to.Kind].Members(ctx, tx, Page{Value: to.Value, About: b.PlayerID, After: b.Through, Most: fanOutChunk})
		if err != nil {
			return fmt.Errorf("find the next players: %w", err)
		}
		orders := batch.Column(players, func(player id.ID) order { return order{player, b.ID, b.Fillings, b.DueAt, b.ExpiresAt} })
		if progress.More, err = s.enqueue(ctx, tx, queue{b.Rule, rule.Template, true}, orders); err != nil {
			return err
		}
		if len(players) == fanOutChunk {
			progress.State, progress.Through = pending, players[len(players)-1]
		}
	}
	return db.New(tx).BroadcastAdvance(ctx, progress)
}
