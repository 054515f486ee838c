package leaderboard

import (
	"cmp"
	"context"
	"errors"
	"strconv"

	"github.com/guildhall/guildhall/internal/ops/idempotency"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
)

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
	ranks  rankLookup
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
		rank, err = s.rankIn(ctx, name, r, kept, in.Player)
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
func (s *Service) rankIn(ctx context.Context, name string, r *running, kept taken, player id.ID) (int64, error) {
	if kept.Period == r.ID {
		// The score is in, so the period's end must not have it submitted again.
		if rank, err := kept.ranks(ctx, player); !errors.Is(err, errPeriodOver) {
			return rank, err
		}
	}
	n, err := s.Around(ctx, name, strconv.FormatInt(kept.Period, 10), player, 0)
	if refusal, ok := errors.AsType[*fault.Error](err); ok && refusal.Kind == fault.NotFound {
		return 0, nil
	}
	return n.Own.Rank, err
}
