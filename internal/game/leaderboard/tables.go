package leaderboard

import (
	"github.com/guildhall/guildhall/internal/ops/staff"
	operator "github.com/guildhall/guildhall/internal/ops/table"
)

func declareTables(tables *operator.Registry) {
	name, period := operator.Text("name").SQL("p.board"), operator.Serial("period").SQL("s.period_id")
	reachedAt := operator.Time("reachedAt").SQL("timestamptz 'epoch' + reached_us * interval '1 microsecond'")
	tables.Declare(operator.Spec{
		Name: "scores", Summary: "Scores on leaderboards whose period has not been ranked yet", Section: operator.Players, Roles: staff.Readers(),
		From: "leaderboard_scores s JOIN leaderboard_periods p ON p.id = s.period_id", Where: "p.state IN ('open', 'closed') AND NOT p.retired",
		Key: []string{"period", operator.PlayerColumn}, Sort: "-period",
		// No index orders scores, since every write would pay for it. Sorting by them reads the board.
		Columns: []operator.Column{name, period, operator.Player(), operator.Integer("score").Sorted(), reachedAt},
	})
	tables.Declare(operator.Spec{
		Name: "withheld-scores", Summary: "Scores that a ban kept out of the final ranks, with the rank that each would have had", Roles: staff.Readers(),
		From: "leaderboard_withheld s JOIN leaderboard_periods p ON p.id = s.period_id", Key: []string{"period", operator.PlayerColumn}, Sort: "-period",
		Columns: []operator.Column{name, period, operator.Time("endedAt").SQL("p.ends_at"), operator.Integer("rank"), operator.Player(), operator.Integer("score")},
	})
	tables.Declare(operator.Spec{
		Name: "standings", Summary: "The final ranks of leaderboard periods that have ended", Section: operator.Players, Roles: staff.Readers(),
		From: "leaderboard_standings s JOIN leaderboard_periods p ON p.id = s.period_id", Key: []string{"period", "rank"}, Sort: "period",
		Columns: []operator.Column{
			name, period, operator.Time("endedAt").SQL("p.ends_at"), operator.Integer("rank"), operator.Player(), operator.Integer("score"), reachedAt.Detail(),
			operator.State("unpaid", "paid").SQL("CASE WHEN p.state = 'ranked' AND p.paid_through = 0 THEN 'unpaid' ELSE 'paid' END"),
		},
	})
}
