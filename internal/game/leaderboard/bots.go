package leaderboard

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/game/bot"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

// nudgeBots takes one step for each bot of the boards that have some. A bot without a score gets its first.
func (s *Service) nudgeBots(ctx context.Context, tx *pg.Tx, day time.Time, bots bot.Pool) error {
	for _, name := range s.rules.Names() {
		rules := s.rules.Get(name)
		if rules == nil || rules.Bots == nil || s.rules.Paused(name) {
			continue
		}
		err := s.changeIn(ctx, tx, name, func(r *running, c *change) error {
			walk := rules.Bots.Within(rules.MinScore, rules.MaxScore)
			if rules.Keep == Sum {
				walk = *rules.Bots // The board's bounds are those of one submission.
			}
			scores, err := r.live.index.scoresOf(ctx, db.New(tx), bots.All())
			if err != nil {
				return err
			}
			// Those on the board stay, though a top-up changes what is picked.
			players := slices.Collect(maps.Keys(scores))
			players = append(players, bots.Pick("leaderboard/"+name, walk.Count-len(players), walk.FavourVIPs, players...)...)
			_, err = c.write(ctx, db.New(tx), batch.Column(players, func(player id.ID) submission {
				random := bot.Random(name+player.String(), day.Unix())
				former, ranked := scores[player]
				score := walk.Start(random)
				if ranked {
					score = walk.Step(former, random)
				}
				if rules.Keep == Sum {
					score -= former
				}
				return submission{Score: Score{player, score}, reachedUs: r.live.stamp()}
			}))
			return err
		})
		if err != nil {
			return fmt.Errorf("nudge the bots of %s: %w", name, err)
		}
	}
	return nil
}
