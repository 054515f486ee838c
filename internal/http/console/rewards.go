package console

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/guildhall/guildhall/internal/game/reward"
	"github.com/guildhall/guildhall/internal/game/wallet"
	"github.com/guildhall/guildhall/internal/http/console/chart"
	"github.com/guildhall/guildhall/internal/ops/stats"
	"github.com/guildhall/guildhall/internal/platform/batch"
)

const (
	replayDays = 7
	hoursShown = 24
)

// rewardsView is the page of the reward engine.
type rewardsView struct {
	reward.Dashboard
	now  time.Time
	days []string
	// use is the one that the page has chosen to chart.
	use reward.BudgetUse
}

func (v *visit) rewards() error {
	report, err := run(v, v.Rewards.Overview, stats.Span{Days: v.days()})
	if err != nil {
		return err
	}
	r := &rewardsView{Dashboard: report, now: v.Clock.Now(), days: daysUpTo(v.Calendar.Day(v.Clock.Now()), v.days())}
	if len(r.Budgets) > 0 {
		r.use = r.Budgets[max(0, slices.IndexFunc(r.Budgets, func(use reward.BudgetUse) bool { return useName(use) == v.r.URL.Query().Get("use") }))]
	}
	return v.show("Rewards", rewardsPage(v, r))
}

func useName(use reward.BudgetUse) string {
	if use.Shadow {
		return use.Rule + ": " + use.Resource + " (shadow)"
	}
	return use.Rule + ": " + use.Resource
}

func dayOfUse(use reward.BudgetUse, day string) (found reward.BudgetDay) {
	if i := slices.IndexFunc(use.Days, func(d reward.BudgetDay) bool { return d.Day == day }); i >= 0 {
		found = use.Days[i]
	}
	return found
}

func (r *rewardsView) today(use reward.BudgetUse) reward.BudgetDay {
	return dayOfUse(use, r.days[len(r.days)-1])
}

// useChart keeps the last budget for a day without grants, of which there is no row.
func (r *rewardsView) useChart() chart.Chart {
	var budget int64
	return chart.Of(chart.Lines, r.days, func(date string) (string, []float64) {
		day := dayOfUse(r.use, date)
		if day.Day != "" {
			budget = day.Budget
		}
		return shortDay(date), []float64{day.Amount, float64(budget), day.Fallback}
	}, "Granted", "Budget", "Fallback")
}

func (r *rewardsView) healthChart(zone *time.Location) chart.Chart {
	hours := make([]reward.HourHealth, hoursShown)
	for i := range hours {
		hours[i].Hour = r.now.Truncate(time.Hour).Add(time.Duration(i+1-hoursShown) * time.Hour)
		if known := slices.IndexFunc(r.Hours, func(h reward.HourHealth) bool { return h.Hour.Equal(hours[i].Hour) }); known >= 0 {
			hours[i] = r.Hours[known]
		}
	}
	c := chart.Of(chart.Stacks, hours, func(h reward.HourHealth) (string, []float64) {
		return h.Hour.In(zone).Format("15:04"), []float64{float64(h.Published - h.Incomplete - h.Failed), float64(h.Incomplete), float64(h.Failed)}
	}, "Judged", "Incomplete", "Failed")
	c.Verdicts = true
	return c
}

func (r *rewardsView) funnelChart() chart.Chart {
	return chart.Of(chart.Lines, r.Funnel, func(day reward.SigninFunnel) (string, []float64) {
		return shortDay(day.Day), []float64{float64(day.SignedIn), float64(day.Granted), float64(day.Spent)}
	}, "Signed in", "Granted", "Spent")
}

// funnelSteps sums the days, so a player counts once for each.
func (r *rewardsView) funnelSteps() []step {
	steps := []step{{name: "Signed in"}, {name: "Were granted"}, {name: "Spent that day"}}
	for _, day := range r.Funnel {
		steps[0].players += day.SignedIn
		steps[1].players += day.Granted
		steps[2].players += day.Spent
	}
	return steps
}

func lagText(health reward.EventHealth) string {
	switch lag := time.Duration(health.LagP99) * time.Millisecond; {
	case lag == 0:
		return "–"
	case lag < time.Second:
		return fmt.Sprint("< ", lag)
	case lag < time.Hour:
		return fmt.Sprintf("< %.0fs", math.Ceil(lag.Seconds()))
	default:
		return fmt.Sprintf("< %.0fh", math.Ceil(lag.Hours()))
	}
}

func (v *visit) mayReplay(e *editor) bool {
	return e.kind.Name == reward.RuleKind && v.Rewards.Replay.Allows(v.actor)
}

func (v *visit) replay(e *editor) error {
	replayed, err := run(v, v.Rewards.Replay, reward.Draft{Name: e.name, Value: e.value, Days: replayDays})
	if err == nil {
		e.replayed = &replayed
	}
	return err
}

func amountsOf(balances wallet.Balances) []wallet.Amount {
	return batch.Column(slices.Sorted(maps.Keys(balances)), func(resource string) wallet.Amount {
		return wallet.Amount{Resource: resource, Amount: balances[resource]}
	})
}
