package leaderboard

import (
	"context"

	"github.com/guildhall/guildhall/internal/ops/privacy"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg"
	"github.com/guildhall/guildhall/internal/platform/rank"
)

// Review hides or shows the scores of players whose bans have changed.
func (s *Service) Review(players []id.ID) {
	s.eachLive(func(l *live) {
		l.amend(func(index *rank.Index) {
			var keys []rank.Key
			for _, player := range players {
				if key := l.keyOf(index, player); key != nil {
					keys = append(keys, key)
				}
			}
			l.place(index, keys)
		})
	})
}

func (s *Service) eachLive(visit func(*live)) {
	s.running.Range(func(_ string, r *running) bool {
		visit(r.live)
		return true
	})
}

func (s *Service) declarePrivacy() {
	const board = "(SELECT p.board FROM leaderboard_periods p WHERE p.id = period_id) AS board"
	final := []string{board, "period_id::text AS period", "rank", "score"}
	// Scores go first, so that those which are being ranked at that moment are found among the standings.
	s.frame.Personal.Declare(
		privacy.Rule{Table: "leaderboard_withheld", Section: "withheldScores", Order: "period_id", Columns: final},
		privacy.Rule{
			Table: "leaderboard_standings", Match: "period_id = ANY(array(SELECT id FROM leaderboard_periods)) AND player_id = $1",
			Section: "standings", Order: "period_id", Columns: final,
		},
		privacy.Rule{Table: "leaderboard_scores", Section: "scores", Order: "period_id", Columns: []string{board, "period_id::text AS period", "score"}, Before: s.dropAfter},
	)
}

// dropAfter waits for the end of the transaction, because a batch that holds an index's lock may be waiting for it.
func (s *Service) dropAfter(_ context.Context, tx *pg.Tx, player id.ID) error {
	tx.OnEnd(func(outcome pg.Outcome) {
		s.eachLive(func(l *live) {
			l.amend(func(index *rank.Index) { (&change{live: l, index: index, removed: []id.ID{player}}).apply(outcome) })
		})
	})
	return nil
}
