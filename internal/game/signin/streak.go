package signin

import (
	"context"
	"fmt"
	"time"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/id"
)

// Streak is a player's run of days that ends today or yesterday.
type Streak struct {
	Days, MakeUps, Longest int32
	Quality                float64
	SignedInToday          bool
}

// run is days in a row that were signed in for.
type run struct {
	last          time.Time
	days, makeUps int32
}

func (r *Rules) streak(latest run, longest int32, level string, today time.Time) Streak {
	if latest.last.Before(today.AddDate(0, 0, -1)) {
		return Streak{Longest: longest}
	}
	return Streak{latest.days, latest.makeUps, longest, r.quality(latest, level), !latest.last.Before(today)}
}

// Streak reads one row, however long the player's history is.
func (s *Service) Streak(ctx context.Context, player id.ID) (Streak, error) {
	return s.streaks.Do(ctx, player)
}

func (s *Service) readStreaks(ctx context.Context, players []id.ID) ([]batch.Result[Streak], error) {
	rows, err := db.New(s.frame.DB.Batch).StreaksGet(ctx, players)
	if err != nil {
		return nil, fmt.Errorf("read streaks: %w", err)
	}
	rules, today := s.rules.Only(), s.frame.Calendar.Day(s.frame.Clock.Now())
	streaks := make(map[id.ID]Streak, len(rows))
	for _, row := range rows {
		streaks[row.PlayerID] = rules.streak(run{row.LastDay, row.Streak, row.MakeUps}, row.Longest, row.Level, today)
	}
	return batch.Column(players, func(player id.ID) batch.Result[Streak] { return batch.Result[Streak]{Value: streaks[player]} }), nil
}
