package leaderboard

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/ops/action"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

type serverScores struct {
	Name   string  `json:"name" format:"leaderboard"`
	Scores []Score `json:"scores" minItems:"1" doc:"One for each player. Of equal scores, the earlier in the list wins."`
	action.Why
}

type keptScores struct {
	Scores []Score `json:"scores" doc:"What the board now keeps for each player."`
}

type scoreRemoval struct {
	Name   string `json:"name" format:"leaderboard"`
	Player id.ID  `json:"playerId"`
	Period string `json:"period,omitzero" doc:"The running one, unless previous or the id of an ended period that has paid nobody yet."`
	action.Why
}

func (s *Service) declareActions() {
	action.Declare(s.frame.Actions, action.Spec{
		Name: "leaderboards.submit", Summary: "Submit scores for players", Method: http.MethodPost, Path: "/leaderboards/{name}/scores",
		Roles: []staff.Role{staff.LiveOps}, Keyed: true,
	}, s.submitForPlayers)
	action.Declare(s.frame.Actions, action.Spec{
		Name: "leaderboards.remove-score", Summary: "Remove a player's score",
		Method: http.MethodDelete, Path: "/leaderboards/{name}/scores/{playerId}", Roles: []staff.Role{staff.Support, staff.LiveOps}, On: "scores",
	}, s.removeScore)
	action.Declare(s.frame.Actions, action.Spec{
		Name: "leaderboards.disqualify", Summary: "Rank an ended, unpaid period again without one player",
		Method: http.MethodDelete, Path: "/leaderboards/{name}/periods/{period}/scores/{playerId}", Roles: []staff.Role{staff.Support, staff.LiveOps},
		On: "standings", While: []string{"unpaid"},
	}, s.removeScore)
	action.Declare(s.frame.Actions, action.Spec{
		Name: "leaderboards.rebuild-index", Summary: "Build a board's rank index again from its scores",
		Method: http.MethodPost, Path: "/leaderboards/{name}/rebuild-index", Roles: []staff.Role{staff.LiveOps},
	}, s.rebuildIndex)
}

func (s *Service) submitForPlayers(ctx context.Context, call *action.Call, in *serverScores) (kept keptScores, err error) {
	players := batch.Column(in.Scores, func(score Score) id.ID { return score.Player })
	if len(batch.Distinct(players)) < len(players) {
		return kept, fault.Field("scores", "a player is listed twice")
	}
	if err := s.players.Require(ctx, players); err != nil {
		return kept, fault.Under("scores", err)
	}
	if err := s.rules.Running(in.Name); err != nil {
		return kept, err
	}
	err = s.changeIn(ctx, call.Tx, in.Name, func(r *running, c *change) error {
		for i, score := range in.Scores {
			if err := r.rules.checkScore(score.Score); err != nil {
				return fault.Under(fault.Item("scores", i), err)
			}
		}
		results, err := c.write(ctx, db.New(call.Tx), batch.Column(in.Scores, func(score Score) submission {
			return submission{Score: score, reachedUs: r.live.stamp()}
		}))
		if err != nil {
			return err
		}
		for i, result := range results {
			if errors.Is(result.Err, errPeriodOver) {
				return fault.Retry(result.Err)
			} else if result.Err != nil {
				return fault.Under(fault.Item("scores", i), result.Err)
			}
			kept.Scores = append(kept.Scores, Score{players[i], result.Value.Score})
		}
		call.Changed("leaderboard/"+in.Name, nil, in.Scores)
		return nil
	})
	return kept, err
}

func (s *Service) removeScore(ctx context.Context, call *action.Call, in *scoreRemoval) (struct{}, error) {
	r, err := s.current(ctx, in.Name)
	if err != nil {
		return struct{}{}, err
	}
	if !r.isNamed(in.Period) {
		return struct{}{}, s.disqualify(ctx, call, r, in)
	}
	return struct{}{}, s.changeIn(ctx, call.Tx, in.Name, func(_ *running, c *change) error {
		score, err := c.remove(ctx, db.New(call.Tx), in.Player)
		if err != nil {
			return err
		}
		call.Changed("leaderboard/"+in.Name, Score{in.Player, score}, nil)
		return nil
	})
}

// disqualify ranks an ended period again without one player, while a pause keeps it from being paid.
func (s *Service) disqualify(ctx context.Context, call *action.Call, r *running, in *scoreRemoval) error {
	q := db.New(call.Tx)
	period, err := s.ended(ctx, in.Name, r, in.Period)
	if err == nil {
		period, err = q.PeriodLock(ctx, period.ID)
	}
	if err != nil {
		return err
	}
	if period.PaidThrough > 0 || period.State == db.PeriodStateSettled {
		return fault.New(fault.Conflict, "period_paid", "the prizes of that period have gone out; correct the player's wallet instead").At("period")
	}
	if err := q.PeriodUnrank(ctx, period.ID); err != nil {
		return fmt.Errorf("undo the standings: %w", err)
	}
	score, err := q.ClosedScoreDelete(ctx, db.ClosedScoreDeleteParams{PeriodID: period.ID, PlayerID: in.Player})
	if pg.NoRows(err) {
		return notRanked()
	} else if err != nil {
		return fmt.Errorf("delete a score: %w", err)
	}
	call.Changed(fmt.Sprintf("leaderboard/%s/%d", in.Name, period.ID), Score{in.Player, score}, nil)
	return q.PeriodRank(ctx, db.PeriodRankParams{ID: period.ID, Descending: period.Descending, Now: call.Now})
}

// changeIn runs write on the running period, as a change that ends with tx.
func (s *Service) changeIn(ctx context.Context, tx *pg.Tx, name string, write func(*running, *change) error) error {
	r, err := s.current(ctx, name)
	if err != nil {
		return err
	}
	if err := r.live.index.begin(ctx); err != nil {
		return err
	}
	c := &change{live: r.live}
	tx.OnEnd(func(outcome pg.Outcome) { r.live.index.end(c, outcome) })
	return write(r, c)
}
