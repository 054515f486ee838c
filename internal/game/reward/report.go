package reward

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/ops/action"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/ops/stats"
	"github.com/guildhall/guildhall/internal/ops/table"
	"github.com/guildhall/guildhall/internal/platform/batch"
)

const healthWindow = 48 * time.Hour

// Dashboard is the state of the engine. It reads only rollups and the backlog.
type Dashboard struct {
	Health  EventHealth    `json:"health" doc:"Of the last 48 hours, and of whatever still waits."`
	Hours   []HourHealth   `json:"hours"`
	Types   []TypeHealth   `json:"types"`
	Budgets []BudgetUse    `json:"budgets"`
	Funnel  []SigninFunnel `json:"funnel" doc:"For each game day that is over."`
}

// EventHealth counts events.
type EventHealth struct {
	Published  int64 `json:"published"`
	Granted    int64 `json:"granted"`
	Capped     int64 `json:"capped"`
	Frozen     int64 `json:"frozen"`
	Failed     int64 `json:"failed"`
	Incomplete int64 `json:"incomplete" doc:"Those that wait to be judged."`
	Recovered  int64 `json:"recovered" doc:"Those that reconciliation found without an outcome."`
	LagP99     int64 `json:"lagP99" doc:"Of those that a rule or quest acted on, in milliseconds, rounded up to a power of two."`

	lags [64]int64
}

// HourHealth is the events that happened in one hour.
type HourHealth struct {
	Hour time.Time `json:"hour"`
	EventHealth
}

// TypeHealth is the events of one type.
type TypeHealth struct {
	Type string `json:"type"`
	EventHealth
}

// BudgetUse is what one rule has granted of one resource.
type BudgetUse struct {
	Rule     string      `json:"rule"`
	Resource string      `json:"resource"`
	Shadow   bool        `json:"shadow"`
	Days     []BudgetDay `json:"days" doc:"Those with any grant."`
}

// BudgetDay is one game day of a BudgetUse. Sums can pass 64 bits, so they are approximate.
type BudgetDay struct {
	Day      string  `json:"day" format:"date"`
	Grants   int64   `json:"grants"`
	Degraded int64   `json:"degraded" doc:"Events that came past the budget."`
	Amount   float64 `json:"amount"`
	Fallback float64 `json:"fallback"`
	Budget   int64   `json:"budget" doc:"0 for none."`
}

// SigninFunnel is the players who signed in on a day, those of them who were paid for it, and those who then spent that day.
type SigninFunnel struct {
	Day      string `json:"day" format:"date"`
	SignedIn int64  `json:"signedIn"`
	Granted  int64  `json:"granted"`
	Spent    int64  `json:"spent"`
}

func (s *Service) declareReport() {
	s.Overview = action.Declare(s.frame.Actions, action.Spec{
		Name: "rewards.overview", Summary: "Read event health, budget use and the sign-in funnel", Method: http.MethodGet, Path: "/rewards", Roles: staff.Readers(),
	}, s.report)
	const total = "least(%s, 9223372036854775807)"
	s.frame.Tables.Declare(table.Spec{
		Name: "budget-use", Summary: "What each rule granted in each hour of a game day", Roles: staff.Readers(),
		From: "reward_usage", Key: []string{"day", "rule", "shadow", "resource", "hour"}, Sort: "-day",
		Columns: []table.Column{
			table.Date("day"), table.Integer("hour"), table.Text("rule"), table.Text("resource"), table.Bool("shadow"), table.Integer("grants"),
			table.Integer("amount").SQL(fmt.Sprintf(total, "amount")), table.Integer("allowed"), table.Integer("degraded"), table.Integer("fallback").SQL(fmt.Sprintf(total, "fallback")),
		},
	})
	s.frame.Tables.Declare(table.Spec{
		Name: "daily-signins", Summary: "The players who signed in on each game day, were paid for it, and then spent", Roles: staff.Readers(),
		From: "reward_funnels", Key: []string{"day"}, Sort: "-day",
		Columns: []table.Column{table.Date("day"), table.Integer("signedIn"), table.Integer("granted"), table.Integer("spent")},
	})
}

func (s *Service) report(ctx context.Context, call *action.Call, in *stats.Span) (report Dashboard, _ error) {
	q, since := db.New(call.Tx), s.frame.Calendar.Day(call.Now).AddDate(0, 0, -in.Days)
	hours, hoursErr := q.EventHours(ctx, call.Now.Add(-healthWindow))
	usage, usageErr := q.UsageSince(ctx, since)
	funnel, funnelErr := q.RewardFunnels(ctx, since)
	report.countEvents(hours)
	for _, row := range usage {
		use := BudgetUse{Rule: row.Rule, Resource: row.Resource, Shadow: row.Shadow}
		if n := len(report.Budgets) - 1; n < 0 || report.Budgets[n].Rule != use.Rule || report.Budgets[n].Resource != use.Resource || report.Budgets[n].Shadow != use.Shadow {
			report.Budgets = append(report.Budgets, use)
		}
		last := &report.Budgets[len(report.Budgets)-1]
		last.Days = append(last.Days, BudgetDay{row.Day.Format(time.DateOnly), row.Grants, row.Degraded, row.Amount, row.Fallback, row.Budget})
	}
	report.Funnel = batch.Column(funnel, func(row db.RewardFunnel) SigninFunnel {
		return SigninFunnel{row.Day.Format(time.DateOnly), row.SignedIn, row.Granted, row.Spent}
	})
	return report, errors.Join(hoursErr, usageErr, funnelErr)
}

func (r *Dashboard) countEvents(rows []db.EventHour) {
	byType := map[string]*EventHealth{}
	for _, row := range rows {
		if len(r.Hours) == 0 || !r.Hours[len(r.Hours)-1].Hour.Equal(row.Hour) {
			r.Hours = append(r.Hours, HourHealth{Hour: row.Hour})
		}
		if byType[row.Type] == nil {
			byType[row.Type] = new(EventHealth)
		}
		for _, health := range []*EventHealth{&r.Health, &r.Hours[len(r.Hours)-1].EventHealth, byType[row.Type]} {
			health.add(row)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byType)) {
		r.Types = append(r.Types, TypeHealth{name, *byType[name]})
	}
}

func (h *EventHealth) add(row db.EventHour) {
	switch row.Outcome {
	case "missing":
		h.Recovered += row.Events
		return
	case "waiting":
		h.Incomplete += row.Events
	case Granted.String():
		h.Granted += row.Events
	case Capped.String():
		h.Capped += row.Events
	case Frozen.String():
		h.Frozen += row.Events
	case Failed.String():
		h.Failed += row.Events
	}
	// Nothing hurries for an event that no rule wants.
	if h.Published += row.Events; row.Outcome != "waiting" && row.Outcome != NoRule.String() {
		h.lags[row.Lag] += row.Events
		h.LagP99 = p99(h.lags[:])
	}
}

func p99(lags []int64) int64 {
	var all, slower int64
	for _, count := range lags {
		all += count
	}
	for power, count := range slices.Backward(lags) {
		if slower += count; slower*100 > all {
			return 1 << power
		}
	}
	return 0
}
