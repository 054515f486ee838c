package leaderboard

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/ops/idempotency"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

const periodAttempts = 3

// errPeriodOver means that the period ended between finding it and writing to it.
var errPeriodOver = errors.New("the period is over")

// Score is one player's score.
type Score struct {
	Player id.ID `json:"playerId"`
	Score  int64 `json:"score"`
}

type submission struct {
	Score
	reachedUs int64
	key       idempotency.Key
}

// Submit takes a score from a player's client, and returns the score that the board now keeps
// and its rank. A board that sums requires an idempotency key.
func (s *Service) Submit(ctx context.Context, name string, score Score, keyName string) (kept, rank int64, err error) {
	err = s.inCurrentPeriod(ctx, name, func(r *running) error {
		if r.rules.ServerOnly {
			return fault.New(fault.Forbidden, "server_only", "this board takes scores only from the game's servers")
		}
		if err := r.rules.checkScore(score.Score); err != nil {
			return err
		}
		request := submission{Score: score, reachedUs: r.live.stamp()}
		if r.rules.Keep == Sum || keyName != "" {
			if request.key, err = idempotency.NewKey(score.Player, keyName, "leaderboard/"+name, score.Score); err != nil {
				return err
			}
		}
		if kept, err = r.live.submissions.Do(ctx, request); err != nil {
			return err
		}
		index, err := r.live.ranks(ctx)
		if err == nil {
			rank = int64(index.Rank(score.Player))
		}
		return err
	})
	return kept, rank, err
}

// inCurrentPeriod runs write, and again in the next period if this one ended meanwhile.
func (s *Service) inCurrentPeriod(ctx context.Context, name string, write func(*running) error) error {
	r, err := s.current(ctx, name)
	for range periodAttempts {
		if err != nil {
			return err
		}
		if err = write(r); !errors.Is(err, errPeriodOver) {
			return err
		}
		r, err = s.reopen(ctx, name, r)
	}
	return fault.Retry(errPeriodOver)
}

// submitBatch is one statement unless a request has an idempotency key.
func (l *live) submitBatch(ctx context.Context, requests []submission) (results []batch.Result[int64], err error) {
	c, err := l.begin(ctx)
	if err != nil {
		return nil, err
	}
	outcome := pg.InDoubt
	defer func() { c.end(outcome) }()

	pool := l.frame.DB.Batch
	if slices.ContainsFunc(requests, func(s submission) bool { return !s.key.IsZero() }) {
		results, err = pg.InTxValue(ctx, pool, func(tx *pg.Tx) ([]batch.Result[int64], error) {
			c.put = nil
			keyOf := func(s submission) idempotency.Key { return s.key }
			return idempotency.Batch(ctx, tx, requests, keyOf, func(fresh []submission) ([]batch.Result[int64], error) {
				return c.write(ctx, db.New(tx), fresh)
			})
		})
	} else {
		results, err = c.write(ctx, db.New(pool), requests)
	}
	outcome = pg.OutcomeOf(err)
	return results, err
}

// write stores the scores of distinct players, and returns the score that each now has.
func (c *change) write(ctx context.Context, q *db.Queries, requests []submission) ([]batch.Result[int64], error) {
	l := c.live
	fitting := slices.DeleteFunc(slices.Clone(requests), c.overflows)
	changed, err := q.ScoresWrite(ctx, db.ScoresWriteParams{
		PeriodID: l.period, Keep: string(l.keep), Now: l.frame.Clock.Now(),
		Players:   batch.Column(fitting, func(s submission) id.ID { return s.Player }),
		Scores:    batch.Column(fitting, func(s submission) int64 { return s.Score.Score }),
		ReachedUs: batch.Column(fitting, func(s submission) int64 { return s.reachedUs }),
	})
	if err != nil {
		return nil, fmt.Errorf("write scores: %w", err)
	}
	kept := make(map[id.ID]int64, len(changed.Players))
	for i, player := range changed.Players {
		kept[player] = changed.Scores[i]
		c.put = append(c.put, l.key(player, changed.Scores[i], changed.ReachedUs[i]))
	}
	return batch.Column(requests, func(s submission) batch.Result[int64] {
		switch score, written := kept[s.Player]; {
		case !changed.Open:
			return batch.Result[int64]{Err: errPeriodOver}
		case written:
			return batch.Result[int64]{Value: score}
		case c.overflows(s):
			return batch.Result[int64]{Err: fault.New(fault.Conflict, "score_overflow", "the sum would not fit in 64 bits").At("score")}
		default:
			return batch.Result[int64]{Value: c.before(s.Player)}
		}
	}), nil
}

// before returns a player's score before this change, or 0.
func (c *change) before(player id.ID) int64 {
	if key := c.index.Get(player); key != nil {
		return key.Field(0, c.live.descending)
	}
	return 0
}

// overflows keeps a sum that PostgreSQL would refuse from rolling back the others in its batch.
func (c *change) overflows(s submission) bool {
	if c.live.keep != Sum {
		return false
	}
	before := c.before(s.Player)
	return (before+s.Score.Score > before) != (s.Score.Score > 0)
}
