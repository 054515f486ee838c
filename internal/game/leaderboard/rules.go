package leaderboard

import (
	"context"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/game/bot"
	"github.com/guildhall/guildhall/internal/game/prize"
	"github.com/guildhall/guildhall/internal/platform/clock"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

// Keep says what a new score does to a player's old one.
type Keep string

// The ways of keeping scores.
const (
	Best   Keep = "best"
	Latest Keep = "latest"
	Sum    Keep = "sum"
)

// Rules is a setting of the kind leaderboard.
type Rules struct {
	Order      string      `json:"order,omitzero" enum:"desc,asc" default:"desc" doc:"desc ranks the highest score first."`
	Keep       Keep        `json:"keep,omitzero" enum:"best,latest,sum" default:"best"`
	MinScore   *int64      `json:"minScore,omitzero" doc:"The lowest score that can be submitted."`
	MaxScore   *int64      `json:"maxScore,omitzero" doc:"The highest score that can be submitted."`
	ServerOnly bool        `json:"serverOnly,omitzero" doc:"Take scores only through the operator API."`
	Reset      string      `json:"reset,omitzero" maxLength:"100" doc:"When a new period starts, in cron's five fields. Never, unless given."`
	Timezone   string      `json:"timezone,omitzero" maxLength:"64" doc:"The IANA zone in which reset is read. UTC, unless given."`
	Rewards    prize.Tiers `json:"rewards,omitzero" maxItems:"100" doc:"Sent to the winners' inboxes when a period ends."`
	Bots       *bot.Walk   `json:"bots,omitzero" doc:"Bots that take one step on each game day. They hold ranks, and their prizes lapse."`

	schedule clock.Schedule
}

func prepare(_ string, rules *Rules) error {
	if rules.MinScore != nil && rules.MaxScore != nil && *rules.MaxScore < *rules.MinScore {
		return fault.Field("maxScore", "cannot be less than minScore")
	}
	if rules.Bots != nil && rules.Bots.Check() != nil {
		return fault.Under("bots", rules.Bots.Check())
	}
	zone, err := clock.Zone(rules.Timezone)
	if err != nil {
		return fault.Field("timezone", "%v", err)
	}
	if rules.Reset == "" {
		if len(rules.Rewards) > 0 {
			return fault.Field("rewards", "are paid when a period ends, so the board needs a reset")
		}
		return nil
	}
	if rules.schedule, err = clock.ParseSchedule(rules.Reset, zone); err != nil {
		return fault.Field("reset", "%v", err)
	}
	return nil
}

func (r *Rules) descending() bool { return r.Order == "desc" }

// periodAt returns the bounds of the period that holds t. Without a reset it starts then and has no end.
func (r *Rules) periodAt(t time.Time) (start time.Time, end *time.Time) {
	if r.Reset == "" {
		return t, nil
	}
	return r.schedule.Last(t), new(r.schedule.Next(t))
}

// periodsInADay counts the periods that end on a day on which any does. Cron gives all such days the same times.
func (r *Rules) periodsInADay() int64 {
	if r.Reset == "" {
		return 1
	}
	first, periods := r.schedule.Next(time.Unix(0, 0)), int64(1)
	for end := r.schedule.Next(first); end.After(first) && end.Sub(first) < 24*time.Hour; end = r.schedule.Next(end) {
		periods++
	}
	return periods
}

func (r *Rules) checkScore(score int64) error {
	switch {
	case r.MinScore != nil && score < *r.MinScore:
		return fault.New(fault.Invalid, "score_out_of_bounds", "expected at least %d", *r.MinScore).At("score")
	case r.MaxScore != nil && score > *r.MaxScore:
		return fault.New(fault.Invalid, "score_out_of_bounds", "expected at most %d", *r.MaxScore).At("score")
	}
	return nil
}

// changed carries an edit over to the running period. Periods that have ended keep their prizes.
func (s *Service) changed(ctx context.Context, tx *pg.Tx, name string, before, after *Rules) error {
	if before == nil {
		return nil
	}
	q := db.New(tx)
	if err := q.PeriodsHoldScores(ctx, name); err != nil {
		return fmt.Errorf("wait for the scores of %s: %w", name, err)
	}
	now := s.frame.Clock.Now()
	switch {
	case after == nil:
		return q.PeriodsRetire(ctx, db.PeriodsRetireParams{Board: name, Now: now})
	case after.Order != before.Order:
		return fault.Field("order", "cannot change, since scores were kept by it; use a new board, or delete this one first")
	case after.Keep != before.Keep:
		return fault.Field("keep", "cannot change, since scores were kept by it; use a new board, or delete this one first")
	}
	rewards, err := json.Marshal(after.Rewards)
	if err != nil {
		return fmt.Errorf("encode the prizes of %s: %w", name, err)
	}
	_, end := after.periodAt(now)
	return q.PeriodAmend(ctx, db.PeriodAmendParams{Board: name, Now: now, EndsAt: end, Rewards: rewards})
}
