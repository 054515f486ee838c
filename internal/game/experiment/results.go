package experiment

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/ops/action"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/ops/stats"
	"github.com/guildhall/guildhall/internal/ops/table"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

// followFor is how long after an experiment its last players can still count for D30.
const followFor = 32 * 24 * time.Hour

// Trials is the results of every experiment.
type Trials struct {
	Experiments []Trial `json:"experiments"`
}

// Trial is the retention of each variant, counted from the day on which a player was first active in it.
type Trial struct {
	Name     string         `json:"name"`
	StartsAt time.Time      `json:"startsAt"`
	EndsAt   *time.Time     `json:"endsAt,omitzero"`
	Variants []stats.Cohort `json:"variants"`
}

func (s *Service) declareResults() {
	s.frame.Stats.OnDayEnd(s.rollDay)
	s.Compare = action.Declare(s.frame.Actions, action.Spec{
		Name: "experiments.compare", Summary: "Compare the variants of each experiment", Method: http.MethodGet, Path: "/experiments", Roles: staff.Readers(),
	}, s.compare)
	s.frame.Tables.Declare(table.Spec{
		Name: "experiment-days", Summary: "The players who entered each variant on a game day, and how many came back", Roles: staff.Readers(),
		From: "experiment_days", Key: []string{"day", "experiment", "variant"}, Sort: "-day",
		Columns: []table.Column{
			table.Date("day"), table.Text("experiment"), table.Text("variant"), table.Integer("players"), table.Integer("d1"), table.Integer("d7"), table.Integer("d30"),
		},
	})
}

func (s *Service) rollDay(ctx context.Context, tx *pg.Tx, day stats.Day) error {
	q, all := db.New(tx), s.frame.Settings.Snapshot()
	var followed []string
	for _, name := range s.names(all) {
		e := s.experiments.In(all, name)
		endsAt := *cmp.Or(e.EndsAt, &day.EndsAt)
		if day.StartsAt.Sub(endsAt) > followFor {
			continue
		}
		followed = append(followed, name)
		err := q.ExperimentRollDay(ctx, db.ExperimentRollDayParams{
			Experiment: name, Day: day.Day, StartsAt: day.StartsAt, EndsAt: day.EndsAt, EnrolAfter: e.StartsAt.Add(-stats.SlotLength), EnrolBefore: endsAt,
			Salt: []byte(e.salt), Ends: e.ends, Variants: batch.Column(e.Variants, func(v Variant) string { return v.Name }),
		})
		if err != nil {
			return fmt.Errorf("count the experiment %s: %w", name, err)
		}
	}
	return q.ExperimentPlayersPrune(ctx, followed)
}

func (s *Service) compare(ctx context.Context, call *action.Call, _ *struct{}) (results Trials, _ error) {
	all := s.frame.Settings.Snapshot()
	for _, name := range s.names(all) {
		rows, err := db.New(call.Tx).ExperimentResults(ctx, name)
		if err != nil {
			return results, fmt.Errorf("read the results of %s: %w", name, err)
		}
		e := s.experiments.In(all, name)
		results.Experiments = append(results.Experiments, Trial{name, e.StartsAt, e.EndsAt, batch.Column(e.Variants, func(v Variant) stats.Cohort {
			if i := slices.IndexFunc(rows, func(row db.ExperimentResultsRow) bool { return row.Value == v.Name }); i >= 0 {
				return stats.CohortOf(db.StatsRetentionRow(rows[i]))
			}
			return stats.Cohort{Value: v.Name}
		})})
	}
	return results, nil
}
