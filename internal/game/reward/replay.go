package reward

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/game/event"
	"github.com/guildhall/guildhall/internal/game/wallet"
	"github.com/guildhall/guildhall/internal/ops/action"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/platform/clock"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/input"
)

const (
	replayPage = 5000
	// mostReplayed bounds the memory that caps take.
	mostReplayed = 1_000_000
)

// Draft is a rule that need not have been published.
type Draft struct {
	Name  string    `json:"name" maxLength:"64" doc:"The name that it would have, by which its percentage is drawn."`
	Value input.Raw `json:"value" doc:"A reward-rule. Its startsAt and endsAt are left aside, and its caps start from nothing."`
	Days  int       `json:"days,omitzero" default:"7" minimum:"1" maximum:"90" doc:"How many game days to go back, besides today."`
}

// Estimate is what a draft would have paid.
type Estimate struct {
	ReplayFigures
	Players  int64       `json:"players" doc:"How many would have been paid."`
	Days     []ReplayDay `json:"days"`
	Complete bool        `json:"complete" doc:"False if it stopped at 1,000,000 events, in the last day that it lists."`
}

// ReplayDay is one game day of a replay.
type ReplayDay struct {
	Day string `json:"day" format:"date"`
	ReplayFigures
}

// ReplayFigures counts events by what would have become of them.
type ReplayFigures struct {
	Events   int64           `json:"events"`
	Grants   int64           `json:"grants"`
	Degraded int64           `json:"degraded" doc:"Grants that got a fallback."`
	Capped   int64           `json:"capped"`
	Failed   int64           `json:"failed" doc:"The condition or a formula had no result."`
	Cost     wallet.Balances `json:"cost"`
}

type replay struct {
	Estimate
	rule  *rule
	tally tally
	paid  map[id.ID]bool
}

func (s *Service) declareReplay() {
	s.Replay = action.Declare(s.frame.Actions, action.Spec{
		Name: "rewards.replay", Summary: "Price a draft rule on the last days' events", Method: http.MethodPost, Path: "/rewards/replay",
		Roles: []staff.Role{staff.LiveOps, staff.Finance}, Preview: true, Timeout: 5 * time.Minute,
	}, s.replay)
}

func (s *Service) replay(ctx context.Context, call *action.Call, in *Draft) (Estimate, error) {
	all, r := s.frame.Settings.Snapshot(), replay{tally: newTally(), paid: map[id.ID]bool{}}
	draft, err := s.rules.Parse(in.Name, in.Value)
	if err == nil {
		draft.StartsAt, draft.EndsAt = nil, nil
		r.rule, err = s.compile(all, in.Name, draft)
	}
	if err != nil {
		return Estimate{}, fault.Under("value", err)
	}
	first := clock.DayStart(s.frame.Calendar.Day(call.Now).AddDate(0, 0, -in.Days), s.frame.Calendar.Zone())
	next := db.EventsAfterParams{Type: draft.Event, AfterTime: first.Add(-time.Microsecond), AfterID: id.Last(), Through: call.Now, Most: replayPage}
	for !r.Complete && r.Events < mostReplayed {
		rows, err := db.New(call.Tx).EventsAfter(ctx, next)
		if err != nil {
			return Estimate{}, fmt.Errorf("read events: %w", err)
		}
		// Under today's settings, since those are what the draft is written against.
		for _, row := range rows {
			r.judge(s.occurrence(all, db.EventsUnjudgedRow(row)))
			next.AfterTime, next.AfterID = row.OccurredAt, row.ID
		}
		r.Complete = len(rows) < replayPage
	}
	r.Players = int64(len(r.paid))
	return r.Estimate, nil
}

func (r *replay) judge(o *event.Occurrence) {
	c, date := &claim{Occurrence: o, rule: r.rule, day: o.Day()}, o.Day().Format(time.DateOnly)
	if len(r.Days) == 0 || r.Days[len(r.Days)-1].Day != date {
		r.Days = append(r.Days, ReplayDay{Day: date})
	}
	var err error
	if c.rewards, err = r.rule.earns(o); c.rewards != nil {
		r.tally.settle(c)
	}
	if c.rewards != nil {
		r.paid[o.Player] = true
	}
	r.count(c, err)
	r.Days[len(r.Days)-1].count(c, err)
}

func (f *ReplayFigures) count(c *claim, failure error) {
	switch f.Events++; {
	case failure != nil:
		f.Failed++
	case c.capped != "":
		f.Capped++
	case c.rewards != nil:
		if f.Grants++; c.degraded() {
			f.Degraded++
		}
	}
	if f.Cost == nil {
		f.Cost = wallet.Balances{}
	}
	for _, reward := range c.rewards {
		f.Cost.Add(reward)
	}
}
