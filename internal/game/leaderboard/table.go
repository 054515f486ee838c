package leaderboard

import (
	"context"
	"fmt"
	"slices"
	"sort"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg"
	"github.com/guildhall/guildhall/internal/platform/rank"
)

// Standing is a player's place in a period.
type Standing struct {
	Rank     int64
	Player   id.ID
	Nickname string
	Score    int64
}

// table is a period's standings, without nicknames.
type table interface {
	// span returns count standings, and so reaches further where deleted players have left gaps.
	span(ctx context.Context, from, count int64) ([]Standing, error)
	// around returns the player's standing and up to each on either side, or none.
	around(ctx context.Context, player id.ID, each int64) ([]Standing, error)
	// of returns the standings of those of the players who have one, in any order.
	of(ctx context.Context, players []id.ID) ([]Standing, error)
}

// before cuts standings off ahead of a rank.
func before(end int64, standings []Standing) []Standing {
	return standings[:sort.Search(len(standings), func(i int) bool { return standings[i].Rank >= end })]
}

type liveTable struct{ *live }

func (t liveTable) span(ctx context.Context, from, count int64) ([]Standing, error) {
	return t.read(ctx, rank.Range(int(from), int(count)))
}

func (t liveTable) around(ctx context.Context, player id.ID, each int64) ([]Standing, error) {
	return t.read(ctx, rank.Around(player, int(each)))
}

func (t liveTable) of(ctx context.Context, players []id.ID) ([]Standing, error) {
	return t.read(ctx, batch.Column(players, func(player id.ID) rank.Query { return rank.Around(player, 0) })...)
}

func (t liveTable) read(ctx context.Context, queries ...rank.Query) ([]Standing, error) {
	answers, err := t.index.ask(ctx, queries...)
	return t.standings(answers...), err
}

func (t liveTable) standings(answers ...rank.Answer) (standings []Standing) {
	for _, answer := range answers {
		standings = slices.Grow(standings, answer.Keys.Len())
		for i := range answer.Keys.Len() {
			key := answer.Keys.At(i)
			standings = append(standings, Standing{Rank: int64(answer.From + i), Player: key.Player(), Score: key.Field(0, t.descending)})
		}
	}
	return standings
}

type endedTable struct {
	q      *db.Queries
	period int64
}

func (t endedTable) span(ctx context.Context, from, count int64) ([]Standing, error) {
	rows, err := t.q.StandingsRange(ctx, db.StandingsRangeParams{PeriodID: t.period, FromRank: from, Most: count})
	if err != nil {
		return nil, fmt.Errorf("read standings: %w", err)
	}
	return batch.Column(rows, func(row db.StandingsRangeRow) Standing {
		return Standing{Rank: row.Rank, Player: row.PlayerID, Score: row.Score}
	}), nil
}

func (t endedTable) around(ctx context.Context, player id.ID, each int64) ([]Standing, error) {
	own, err := t.q.StandingRank(ctx, db.StandingRankParams{PeriodID: t.period, PlayerID: player})
	if pg.NoRows(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("read a rank: %w", err)
	}
	from := max(own-each, 1)
	standings, err := t.span(ctx, from, own+each-from+1)
	return before(own+each+1, standings), err
}

func (t endedTable) of(ctx context.Context, players []id.ID) ([]Standing, error) {
	rows, err := t.q.StandingsOf(ctx, db.StandingsOfParams{PeriodID: t.period, Players: players})
	return batch.Column(rows, func(row db.StandingsOfRow) Standing {
		return Standing{Rank: row.Rank, Player: row.PlayerID, Score: row.Score}
	}), err
}
