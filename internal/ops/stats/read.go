package stats

import (
	"context"
	"errors"
	"time"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/ops/action"
	"github.com/guildhall/guildhall/internal/platform/batch"
)

const (
	recentWindow = 30 * time.Minute
	mostListed   = 8
)

// Span asks for the figures of the last days.
type Span struct {
	Days int `json:"days,omitzero" default:"30" minimum:"1" maximum:"366"`
}

// Overview is the dashboard. It reads only rollups.
type Overview struct {
	Players   []PlayerDay `json:"players"`
	Retention []Breakdown `json:"retention" doc:"Of those who joined in the span, or in the 30 days before it."`
	Currency  []Currency  `json:"currency"`
	Jobs      []JobDay    `json:"jobs" doc:"Today too, so far."`
}

// PlayerDay counts the players of one game day.
type PlayerDay struct {
	Day    string `json:"day" format:"date"`
	Active int64  `json:"active" doc:"Those who signed in or made an authenticated call."`
	New    int64  `json:"new"`
}

// Breakdown is retention for all players, or by country, platform or build.
type Breakdown struct {
	Dimension string   `json:"dimension" enum:"all,country,platform,build"`
	Cohorts   []Cohort `json:"cohorts" doc:"The eight largest."`
}

// Cohort is the new players who share a value.
type Cohort struct {
	Value   string `json:"value" doc:"Empty where the client did not say."`
	Players int64  `json:"players"`
	D1      Rate   `json:"d1"`
	D7      Rate   `json:"d7"`
	D30     Rate   `json:"d30"`
}

// Rate is how many came back, of those who joined long enough ago to tell.
type Rate struct {
	Returned int64 `json:"returned"`
	Of       int64 `json:"of"`
}

// Currency is the flow of one resource that the server holds.
type Currency struct {
	Resource string `json:"resource"`
	Days     []Flow `json:"days" doc:"Those with any move."`
	Causes   []Flow `json:"causes" doc:"The eight largest sources and sinks."`
}

// Flow is what was granted and spent on one day, or for one cause. Sums can pass 64 bits, so they are approximate.
type Flow struct {
	Name    string  `json:"name"`
	Granted float64 `json:"granted"`
	Spent   float64 `json:"spent"`
}

// JobDay counts the attempts at jobs on one game day.
type JobDay struct {
	Day       string `json:"day" format:"date"`
	Done      int64  `json:"done"`
	Retried   int64  `json:"retried"`
	Abandoned int64  `json:"abandoned"`
}

// Recent is the last 30 minutes, counted from a multiple of five. Only these figures read detail rows.
type Recent struct {
	Active      int64 `json:"active"`
	NewPlayers  int64 `json:"newPlayers"`
	WalletMoves int64 `json:"walletMoves"`
}

func (s *Service) recent(ctx context.Context, call *action.Call, _ *struct{}) (Recent, error) {
	row, err := db.New(call.Tx).StatsRecent(ctx, call.Now.Add(-recentWindow).Truncate(SlotLength))
	return Recent(row), err
}

func (s *Service) overview(ctx context.Context, call *action.Call, in *Span) (Overview, error) {
	q, since := db.New(call.Tx), s.calendar.Day(call.Now).AddDate(0, 0, -in.Days)
	players, playersErr := q.StatsDays(ctx, since)
	attempts, attemptsErr := q.StatsJobs(ctx, since)
	currency, currencyErr := readCurrency(ctx, q, since)
	// Nobody who joined within 30 days has a D30 yet.
	retention, retentionErr := readRetention(ctx, q, since.AddDate(0, 0, -30))
	return Overview{
		Players: batch.Column(players, func(row db.StatsDaysRow) PlayerDay {
			return PlayerDay{row.Day.Format(time.DateOnly), row.Active, row.NewPlayers}
		}),
		Jobs: batch.Column(attempts, func(row db.StatsJobsRow) JobDay {
			return JobDay{row.Day.Format(time.DateOnly), row.Done, row.Retried, row.Abandoned}
		}),
		Currency: currency, Retention: retention,
	}, errors.Join(playersErr, attemptsErr, currencyErr, retentionErr)
}

func readRetention(ctx context.Context, q *db.Queries, since time.Time) (all []Breakdown, err error) {
	for _, dimension := range dimensions() {
		rows, err := q.StatsRetention(ctx, db.StatsRetentionParams{Dimension: dimension, Since: since, Most: mostListed})
		if err != nil {
			return nil, err
		}
		all = append(all, Breakdown{dimension, batch.Column(rows, CohortOf)})
	}
	return all, nil
}

// CohortOf reads a row of retention.
func CohortOf(row db.StatsRetentionRow) Cohort {
	return Cohort{row.Value, row.Players, Rate{row.D1, row.D1Of}, Rate{row.D7, row.D7Of}, Rate{row.D30, row.D30Of}}
}

func readCurrency(ctx context.Context, q *db.Queries, since time.Time) (all []Currency, err error) {
	days, err := q.StatsCurrencyDays(ctx, since)
	if err != nil {
		return nil, err
	}
	causes, err := q.StatsCurrencyCauses(ctx, db.StatsCurrencyCausesParams{Since: since, Most: mostListed})
	byResource := map[string][]Flow{}
	for _, row := range causes {
		byResource[row.Resource] = append(byResource[row.Resource], Flow{row.Cause, row.Granted, row.Spent})
	}
	for _, row := range days {
		if len(all) == 0 || all[len(all)-1].Resource != row.Resource {
			all = append(all, Currency{Resource: row.Resource, Causes: byResource[row.Resource]})
		}
		last := &all[len(all)-1]
		last.Days = append(last.Days, Flow{row.Day.Format(time.DateOnly), row.Granted, row.Spent})
	}
	return all, err
}
