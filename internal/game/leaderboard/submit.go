package leaderboard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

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

// Submission is a score from a player's client.
type Submission struct {
	Score
	// Period, if set, is the id of the only period that may take the score.
	Period string
	// Key is an idempotency key. A board that sums requires one.
	Key string
}

type submission struct {
	Score
	reachedUs int64
	key       idempotency.Key
	// refusal applies unless the key shows that the score was taken before.
	refusal error
}

// taken is what a period kept of a submission. It is stored with the idempotency key.
type taken struct {
	Period int64 `json:"period"`
	Score  int64 `json:"score"`
}

// Submit returns the score that the board keeps for the player, and the player's rank.
func (s *Service) Submit(ctx context.Context, name string, in Submission) (score, rank int64, err error) {
	var kept taken
	err = s.inCurrentPeriod(ctx, name, func(r *running) (err error) {
		request := submission{Score: in.Score, reachedUs: r.live.stamp(), refusal: cmp.Or(s.rules.Running(name), r.refusal(in))}
		if r.rules.Keep == Sum || in.Key != "" {
			request.key, err = idempotency.NewKey(in.Player, in.Key, "leaderboard/"+name, in.Score.Score)
		} else {
			err = request.refusal
		}
		if err != nil {
			return err
		}
		if kept, err = r.live.submissions.Do(ctx, request); err != nil {
			return err
		}
		rank, err = s.rankIn(ctx, name, r, kept.Period, in.Player)
		return err
	})
	return kept.Score, rank, err
}

func (r *running) refusal(in Submission) error {
	switch {
	case r.rules.ServerOnly:
		return fault.New(fault.Forbidden, "server_only", "this board takes scores only from the game's servers")
	case in.Period != "" && in.Period != strconv.FormatInt(r.ID, 10):
		return fault.New(fault.Conflict, "period_over", "that period is not running").At("period")
	}
	return r.rules.checkScore(in.Score.Score)
}

// rankIn returns 0 if the player is hidden, the score has been removed since, or its board deleted.
func (s *Service) rankIn(ctx context.Context, name string, r *running, period int64, player id.ID) (int64, error) {
	if period == r.ID {
		index, err := r.live.ranks(ctx)
		if err != nil {
			return 0, err
		}
		return int64(index.Rank(player)), nil
	}
	n, err := s.Around(ctx, name, strconv.FormatInt(period, 10), player, 0)
	if refusal, ok := errors.AsType[*fault.Error](err); ok && refusal.Kind == fault.NotFound {
		return 0, nil
	}
	return n.Own.Rank, err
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
func (l *live) submitBatch(ctx context.Context, requests []submission) (results []batch.Result[taken], err error) {
	c, err := l.begin(ctx)
	if err != nil {
		return nil, err
	}
	outcome := pg.InDoubt
	defer func() { c.end(outcome) }()

	pool := l.frame.DB.Batch
	if slices.ContainsFunc(requests, func(s submission) bool { return !s.key.IsZero() }) {
		results, err = pg.InTxValue(ctx, pool, func(tx *pg.Tx) ([]batch.Result[taken], error) {
			c.put = nil
			keyOf := func(s submission) idempotency.Key { return s.key }
			return idempotency.Batch(ctx, tx, requests, keyOf, func(fresh []submission) ([]batch.Result[taken], error) {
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
func (c *change) write(ctx context.Context, q *db.Queries, requests []submission) ([]batch.Result[taken], error) {
	l := c.live
	fitting := slices.DeleteFunc(slices.Clone(requests), func(s submission) bool { return s.refusal != nil || c.overflows(s) })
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
	return batch.Column(requests, func(s submission) batch.Result[taken] {
		switch score, written := kept[s.Player]; {
		case !changed.Open:
			return batch.Result[taken]{Err: errPeriodOver}
		case s.refusal != nil:
			return batch.Result[taken]{Err: s.refusal}
		case written:
			return batch.Result[taken]{Value: taken{l.period, score}}
		case c.overflows(s):
			return batch.Result[taken]{Err: fault.New(fault.Conflict, "score_overflow", "the sum would not fit in 64 bits").At("score")}
		default:
			return batch.Result[taken]{Value: taken{l.period, c.before(s.Player)}}
		}
	}), nil
}

// before returns a player's score before this change, or 0.
func (c *change) before(player id.ID) int64 {
	if key := c.live.keyOf(c.index, player); key != nil {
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
