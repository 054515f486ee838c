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
	Name   string  `json:"name"`
	Scores []Score `json:"scores" minItems:"1" doc:"One for each player. Of equal scores, the earlier in the list wins."`
	action.Why
}

type keptScores struct {
	Scores []Score `json:"scores" doc:"What the board now keeps for each player."`
}

type scoreRemoval struct {
	Name   string `json:"name"`
	Player id.ID  `json:"playerId"`
	action.Why
}

func (s *Service) declareActions() {
	action.Declare(s.frame.Actions, action.Spec{
		Name: "leaderboards.submit", Summary: "Submit scores for players", Method: http.MethodPost, Path: "/leaderboards/{name}/scores",
		Roles: []staff.Role{staff.LiveOps}, Keyed: true,
	}, s.submitForPlayers)
	action.Declare(s.frame.Actions, action.Spec{
		Name: "leaderboards.remove-score", Summary: "Remove a player's score from the running period",
		Method: http.MethodDelete, Path: "/leaderboards/{name}/scores/{playerId}", Roles: []staff.Role{staff.Support, staff.LiveOps},
	}, s.removeScore)
}

func (s *Service) submitForPlayers(ctx context.Context, call *action.Call, in *serverScores) (kept keptScores, err error) {
	players := batch.Column(in.Scores, func(score Score) id.ID { return score.Player })
	if len(batch.Distinct(players)) < len(players) {
		return kept, fault.Field("scores", "a player is listed twice")
	}
	if err := s.players.Require(ctx, players); err != nil {
		return kept, fault.Under("scores", err)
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
	return struct{}{}, s.changeIn(ctx, call.Tx, in.Name, func(r *running, c *change) error {
		score, err := db.New(call.Tx).ScoreDelete(ctx, db.ScoreDeleteParams{PeriodID: r.ID, PlayerID: in.Player})
		if pg.NoRows(err) {
			return notRanked()
		} else if err != nil {
			return fmt.Errorf("delete a score: %w", err)
		}
		c.removed = append(c.removed, in.Player)
		call.Changed("leaderboard/"+in.Name, Score{in.Player, score}, nil)
		return nil
	})
}

// changeIn runs write on the running period, as a change that ends with tx.
func (s *Service) changeIn(ctx context.Context, tx *pg.Tx, name string, write func(*running, *change) error) error {
	r, err := s.current(ctx, name)
	if err != nil {
		return err
	}
	c, err := r.live.begin(ctx)
	if err != nil {
		return err
	}
	tx.OnEnd(c.end)
	return write(r, c)
}
