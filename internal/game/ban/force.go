package ban

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
)

// restriction is a ban that was in force at the last poll.
type restriction struct {
	id id.ID
	Sentence
}

func (s Sentence) holdsAt(now time.Time) bool { return s.EndsAt == nil || now.Before(*s.EndsAt) }

// Hides reports whether the player is kept off boards.
func (s *Service) Hides(player id.ID) bool { return s.longest(player, Hidden) != nil }

// Blocks returns the refusal for a blocked player, or nil.
func (s *Service) Blocks(player id.ID) *fault.Error {
	return refusal(s.longest(player, Blocked), "banned", "this account is blocked")
}

// Mutes returns the refusal for a player who may put nothing in front of others, or nil.
func (s *Service) Mutes(player id.ID) *fault.Error {
	return refusal(s.longest(player, Mute), "muted", "this account is muted")
}

func refusal(ban *restriction, code, what string) *fault.Error {
	if ban == nil {
		return nil
	}
	if ban.EndsAt != nil {
		what += " until " + ban.EndsAt.UTC().Format(time.RFC3339)
	}
	if ban.Reason != "" {
		what += ": " + ban.Reason
	}
	return fault.New(fault.Forbidden, code, "%s", what).With(fault.Notice{Reason: ban.Reason, Until: ban.EndsAt})
}

// longest returns the ban that takes this away for the longest time, or nil.
func (s *Service) longest(player id.ID, level Level) (longest *restriction) {
	bans, _ := s.inForce.Load(player)
	for i, ban := range bans {
		applies := (ban.Level == level || ban.Level == Blocked) && ban.holdsAt(s.frame.Clock.Now())
		if applies && (longest == nil || longest.EndsAt != nil && ban.holdsAt(*longest.EndsAt)) {
			longest = &bans[i]
		}
	}
	return longest
}

// Reset forgets every ban, after a time in which another process may have served the game.
func (s *Service) Reset() {
	s.polling.Lock()
	defer s.polling.Unlock()
	s.inForce.Clear()
	s.horizon, s.nextEnd = 0, nil
}

// Poll learns of the bans that have begun or ended. Once it returns they are in effect, also
// those that another poll saw first.
func (s *Service) Poll(ctx context.Context) error {
	s.polling.Lock()
	defer s.polling.Unlock()
	changed, err := s.learn(ctx)
	if len(changed) > 0 {
		s.Changed(changed)
	}
	return err
}

func (s *Service) learn(ctx context.Context) (changed []id.ID, err error) {
	q, now := db.New(s.frame.DB.Main), s.frame.Clock.Now()
	horizon, err := q.Horizon(ctx)
	if err != nil {
		return nil, fmt.Errorf("read the oldest transaction: %w", err)
	}
	rows, err := q.BansSince(ctx, db.BansSinceParams{Since: s.horizon, Now: now})
	if err != nil {
		return nil, fmt.Errorf("read bans: %w", err)
	}
	s.horizon = horizon
	for _, row := range rows {
		bans, _ := s.inForce.Load(row.PlayerID)
		ban := restriction{row.ID, Sentence{Level(row.Level), row.Reason, row.EndsAt}}
		switch i, holds := slices.IndexFunc(bans, func(known restriction) bool { return known.id == row.ID }), !row.Lifted && ban.holdsAt(now); {
		case i < 0 && holds:
			s.store(row.PlayerID, append(slices.Clone(bans), ban))
		case i >= 0 && !holds:
			s.store(row.PlayerID, slices.Delete(slices.Clone(bans), i, i+1))
		default:
			continue
		}
		changed = append(changed, row.PlayerID)
	}
	if s.nextEnd != nil && !now.Before(*s.nextEnd) {
		changed = append(changed, s.dropEnded(now)...)
	}
	return changed, nil
}

func (s *Service) dropEnded(now time.Time) (changed []id.ID) {
	s.nextEnd = nil
	ended := func(ban restriction) bool { return !ban.holdsAt(now) }
	s.inForce.Range(func(player id.ID, bans []restriction) bool {
		if slices.ContainsFunc(bans, ended) {
			s.store(player, slices.DeleteFunc(slices.Clone(bans), ended))
			changed = append(changed, player)
		} else {
			s.noteEnds(bans)
		}
		return true
	})
	return changed
}

// store takes a slice that nobody changes again, since readers hold no lock.
func (s *Service) store(player id.ID, bans []restriction) {
	if s.noteEnds(bans); len(bans) == 0 {
		s.inForce.Delete(player)
	} else {
		s.inForce.Store(player, bans)
	}
}

func (s *Service) noteEnds(bans []restriction) {
	for _, ban := range bans {
		if ban.EndsAt != nil && (s.nextEnd == nil || ban.EndsAt.Before(*s.nextEnd)) {
			s.nextEnd = ban.EndsAt
		}
	}
}
