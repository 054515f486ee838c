package leaderboard

import (
	"context"
	"fmt"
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

type liveTable struct {
	index      *rank.Index
	descending bool
}

func (t liveTable) span(_ context.Context, from, count int64) ([]Standing, error) {
	return t.standings(from, t.index.Range(int(from), int(count))), nil
}

func (t liveTable) around(_ context.Context, player id.ID, each int64) ([]Standing, error) {
	from, keys := t.index.Around(player, int(each))
	return t.standings(int64(from), keys), nil
}

func (t liveTable) of(_ context.Context, players []id.ID) (found []Standing, _ error) {
	for _, player := range players {
		from, keys := t.index.Around(player, 0)
		found = append(found, t.standings(int64(from), keys)...)
	}
	return found, nil
}

func (t liveTable) standings(from int64, keys rank.Keys) []Standing {
	standings := make([]Standing, keys.Len())
	for i := range standings {
		key := keys.At(i)
		standings[i] = Standing{Rank: from + int64(i), Player: key.Player(), Score: key.Field(0, t.descending)}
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
