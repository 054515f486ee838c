package signin

import (
	"context"
	"fmt"
	"math"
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

// quality has four decimals, as SigninsRecord writes it into events.
func (r run) quality(weight float64) float64 {
	return math.RoundToEven(float64(r.days)*weight/float64(r.makeUps+1)*1e4) / 1e4
}

// streak is for a player's latest run.
func (r run) streak(longest int32, weight float64, today time.Time) Streak {
	if r.last.Before(today.AddDate(0, 0, -1)) {
		return Streak{Longest: longest}
	}
	return Streak{r.days, r.makeUps, longest, r.quality(weight), !r.last.Before(today)}
}

// Streak reads one row, however long the player's history is.
func (s *Service) Streak(ctx context.Context, player id.ID) (Streak, error) {
	return s.streaks.Do(ctx, player)
}

func (s *Service) readStreaks(ctx context.Context, players []id.ID) ([]batch.Result[Streak], error) {
	levels, weights := s.rules.Only().weights()
	rows, err := db.New(s.frame.DB.Batch).StreaksGet(ctx, db.StreaksGetParams{Players: players, Levels: levels, Weights: weights})
	if err != nil {
		return nil, fmt.Errorf("read streaks: %w", err)
	}
	today := s.Today()
	streaks := make(map[id.ID]Streak, len(rows))
	for _, row := range rows {
		streaks[row.PlayerID] = run{row.LastDay, row.Streak, row.MakeUps}.streak(row.Longest, row.Weight, today)
	}
	return batch.Column(players, func(player id.ID) batch.Result[Streak] { return batch.Result[Streak]{Value: streaks[player]} }), nil
}
