package leaderboard

import (
	"context"
	"fmt"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg"
	"github.com/guildhall/guildhall/internal/platform/rank"
)

// scoreLog is the rank.Source of a running period: the scores that no ban hides, and their log.
type scoreLog struct{ live *live }

func (g scoreLog) queries() *db.Queries { return db.New(g.live.frame.DB.Batch) }

func (g scoreLog) Head(ctx context.Context) (rank.Position, error) {
	head, err := g.queries().RankLogHead(ctx, g.live.period)
	if err != nil || head.Seq > 0 {
		return rank.Position(head), overOr(err)
	}
	return appendToLog(ctx, g.queries(), g.live.period)
}

func (g scoreLog) Log(ctx context.Context, seq int64, most int) ([]rank.Entry, error) {
	rows, err := g.queries().RankLogFrom(ctx, db.RankLogFromParams{PeriodID: g.live.period, Seq: seq, Most: int32(most)})
	return batch.Column(rows, func(row db.RankLogFromRow) rank.Entry {
		return rank.Entry{Position: rank.Position{Seq: row.Seq, Mark: row.Mark}, Players: row.Players}
	}), overOr(err)
}

func (g scoreLog) KeysOf(ctx context.Context, players []id.ID) ([]rank.Key, error) {
	found, err := g.queries().ScoresShownOf(ctx, db.ScoresShownOfParams{PeriodID: g.live.period, Players: players})
	return g.live.keys(found.Players, found.Scores, found.ReachedUs), overOr(err)
}

func (g scoreLog) KeysAfter(ctx context.Context, player id.ID, most int) ([]rank.Key, error) {
	found, err := g.queries().ScoresShownAfter(ctx, db.ScoresShownAfterParams{PeriodID: g.live.period, After: player, Most: int32(most)})
	return g.live.keys(found.Players, found.Scores, found.ReachedUs), overOr(err)
}

func overOr(err error) error {
	if pg.NoRows(err) {
		return errPeriodOver
	} else if err != nil {
		return fmt.Errorf("follow the scores: %w", err)
	}
	return nil
}

// appendToLog returns the new end of the log.
func appendToLog(ctx context.Context, q *db.Queries, period int64, players ...id.ID) (rank.Position, error) {
	// A nil slice would be NULL, for which nothing is appended.
	logged, err := q.RankLogAppend(ctx, db.RankLogAppendParams{PeriodID: period, Players: append([]id.ID{}, players...)})
	if err != nil {
		return rank.Position{}, fmt.Errorf("log a change of scores: %w", err)
	}
	_, to := loggedBetween(logged)
	return to, nil
}

// loggedBetween reads what rank_log_append returned, if it was called.
func loggedBetween(logged []int64) (from, to rank.Position) {
	if logged == nil {
		return from, to
	}
	return rank.Position{Seq: logged[0], Mark: logged[1]}, rank.Position{Seq: logged[2], Mark: logged[3]}
}

// cutLog leaves no position at which any index stands, so each is built again before it is read.
func cutLog(ctx context.Context, q *db.Queries, period int64) error {
	head, err := appendToLog(ctx, q, period)
	if err != nil {
		return err
	}
	return q.RankLogCut(ctx, db.RankLogCutParams{PeriodID: period, BeforeSeq: head.Seq})
}
