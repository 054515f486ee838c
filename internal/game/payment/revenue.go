package payment

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/ops/action"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/ops/stats"
	"github.com/guildhall/guildhall/internal/ops/table"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

// Revenue is that of past days, in minor units of the reporting currency, without tests and refunds.
type Revenue struct {
	Currency string       `json:"currency"`
	Days     []RevenueDay `json:"days"`
}

// RevenueDay has the payments that were made on one game day, whenever they were refunded.
type RevenueDay struct {
	Day     string `json:"day" format:"date"`
	Revenue int64  `json:"revenue"`
	Payers  int64  `json:"payers"`
	ARPPU   int64  `json:"arppu"`
	Unrated int64  `json:"unrated" doc:"Payments that are left out, for want of a price or a rate."`
}

func (s *Service) declareRevenue() {
	s.frame.Stats.OnRolled(func(ctx context.Context) (err error) {
		for err == nil {
			err = s.frame.DB.Main.InTx(ctx, func(tx *pg.Tx) error { return recount(ctx, db.New(tx)) })
		}
		if pg.NoRows(err) {
			return nil
		}
		return err
	})
	s.Revenue = action.Declare(s.frame.Actions, action.Spec{
		Name: "stats.revenue", Summary: "Read the revenue of past days", Method: http.MethodGet, Path: "/stats/revenue", Roles: staff.Readers(),
	}, func(ctx context.Context, call *action.Call, in *stats.Span) (Revenue, error) {
		days, err := db.New(call.Tx).RevenueDays(ctx, s.frame.Calendar.Day(call.Now).AddDate(0, 0, -in.Days))
		return Revenue{s.rules.Only().Currency, batch.Column(days, func(d db.RevenueDaysRow) RevenueDay {
			return RevenueDay{d.Day.Format(time.DateOnly), d.Revenue, d.Payers, d.Revenue / max(d.Payers, 1), d.Unrated}
		})}, err
	})
	s.frame.Tables.Declare(table.Spec{
		Name: "daily-revenue", Summary: "Each game day's revenue, in minor units of the reporting currency", Roles: staff.Readers(), From: "stats_revenue", Key: []string{"day"}, Sort: "-day",
		Columns: []table.Column{
			table.Date("day"), table.Integer("revenue"), table.Integer("payers"), table.Integer("arppu").SQL("revenue / greatest(payers, 1)"), table.Integer("purchases"), table.Integer("unrated"),
		},
	})
}

// recount marks before it sums, so that a change in between leaves the day to be counted again.
func recount(ctx context.Context, q *db.Queries) error {
	day, err := q.RevenueDayStale(ctx)
	if err != nil {
		return err
	}
	return cmp.Or(
		q.RevenueMarkCounted(ctx, db.RevenueMarkCountedParams{StartsAt: day.StartsAt, EndsAt: day.EndsAt}),
		q.RevenueRoll(ctx, db.RevenueRollParams(day)),
	)
}
