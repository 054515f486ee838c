package reward

import (
	"context"
	"fmt"
	"time"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/game/wallet"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/clock"
	"github.com/guildhall/guildhall/internal/platform/id"
)

// Earnings is what a player has gained and spent on one game day.
type Earnings struct {
	Day           time.Time
	Earned, Spent wallet.Balances
	// Withheld is what waits, from any day.
	Withheld wallet.Balances
	Sources  []Source
}

// Source is what came from one rule, one quest or one other cause.
type Source struct {
	Name    string
	Rewards []wallet.Amount
}

// Today returns a player's earnings so far.
func (s *Service) Today(ctx context.Context, player id.ID) (Earnings, error) {
	return s.earnings.Do(ctx, player)
}

func (s *Service) readEarnings(ctx context.Context, players []id.ID) ([]batch.Result[Earnings], error) {
	today := s.frame.Calendar.Day(s.frame.Clock.Now())
	rows, err := db.New(s.frame.DB.Batch).EarningsSince(ctx, db.EarningsSinceParams{Players: batch.Distinct(players), Since: clock.DayStart(today, s.frame.Calendar.Zone())})
	if err != nil {
		return nil, fmt.Errorf("read earnings: %w", err)
	}
	all := make(map[id.ID]*Earnings, len(players))
	for _, player := range players {
		all[player] = &Earnings{Day: today, Earned: wallet.Balances{}, Spent: wallet.Balances{}, Withheld: wallet.Balances{}}
	}
	for _, row := range rows {
		all[row.PlayerID].add(row)
	}
	return batch.Column(players, func(player id.ID) batch.Result[Earnings] { return batch.Result[Earnings]{Value: *all[player]} }), nil
}

func (e *Earnings) add(row db.EarningsSinceRow) {
	total := e.Withheld
	switch row.Part {
	case "spent":
		total = e.Spent
	case "earned":
		if total = e.Earned; len(e.Sources) == 0 || e.Sources[len(e.Sources)-1].Name != row.Origin {
			e.Sources = append(e.Sources, Source{Name: row.Origin})
		}
		last := &e.Sources[len(e.Sources)-1]
		last.Rewards = append(last.Rewards, wallet.Amount{Resource: row.Resource, Amount: row.Amount})
	}
	total.Add(wallet.Amount{Resource: row.Resource, Amount: row.Amount})
}
