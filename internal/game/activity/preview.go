package activity

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/game/activity/plan"
	"github.com/guildhall/guildhall/internal/game/bot"
	"github.com/guildhall/guildhall/internal/ops/action"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/input"
)

const curvePoints = 24

// Proposal is a template that need not have been published.
type Proposal struct {
	Name  string    `json:"name" maxLength:"64"`
	Value input.Raw `json:"value" doc:"An activity."`
}

// Outlook is what a proposal would do.
type Outlook struct {
	Schedule []plan.Window `json:"schedule" doc:"Its next cycles, with those of the activities that it leads to. A cycle that is running stays as it is."`
	Groups   []string      `json:"groups" doc:"The names that the first groups would have."`
	Bots     []Curves      `json:"bots"`
	Short    int           `json:"short" doc:"How many more bots it asks for than there are."`
}

// Curves is a simulated run of the bots of one field: a cycle, or a day if only daily boards have it.
type Curves struct {
	Field  string      `json:"field"`
	Times  []time.Time `json:"times"`
	Values [][]int64   `json:"values" doc:"For each bot, its value at each of the times. The one that ends best comes first."`
}

// Timetable is the cycles that are not settled.
type Timetable struct {
	Cycles []Slot `json:"cycles"`
}

// Slot is one cycle in a timetable.
type Slot struct {
	ID int64 `json:"id,string"`
	plan.Window
	Title string `json:"title"`
	State string `json:"state" enum:"planned,running,ending,cancelled"`
}

func (s *Service) declarePreview() {
	s.Preview = action.Declare(s.frame.Actions, action.Spec{
		Name: "activities.preview", Summary: "Show the schedule, groups and bots of a draft activity", Method: http.MethodPost, Path: "/activities/preview",
		Roles: staff.Readers(), Preview: true,
	}, s.preview)
	s.Calendar = action.Declare(s.frame.Actions, action.Spec{
		Name: "activities.calendar", Summary: "List the cycles that are running and planned", Method: http.MethodGet, Path: "/activities", Roles: staff.Readers(),
	}, func(ctx context.Context, call *action.Call, _ *struct{}) (Timetable, error) {
		live, err := s.live(ctx, db.New(call.Tx), wholeCycle)
		return Timetable{batch.Column(live, func(in *Instance) Slot { return Slot{in.ID, in.Window, in.Title, in.state(call.Now)} })}, err
	})
}

func (in *Instance) state(now time.Time) string {
	switch {
	case in.cancelled:
		return string(Cancelled)
	case now.Before(in.Window.StartsAt):
		return planned
	case now.Before(in.lastEnd(in.EndsAt)):
		return string(Running)
	default:
		return ending
	}
}

func (s *Service) preview(ctx context.Context, call *action.Call, p *Proposal) (outlook Outlook, _ error) {
	t, err := s.templates.Parse(p.Name, p.Value)
	if err != nil {
		return outlook, fault.Under("value", err)
	}
	q, templates := db.New(call.Tx), s.templatesIn(s.frame.Settings.Snapshot())
	templates[p.Name] = t
	last, err := lastCycles(ctx, q, templates, call.Now)
	if err != nil {
		return outlook, err
	}
	windows, err := plan.Cycles(timings(templates), last, call.Now)
	if err != nil {
		return outlook, fault.Under("value", err)
	}
	chain := map[string]bool{}
	for name := p.Name; templates[name] != nil && !chain[name]; name = templates[name].Next {
		chain[name] = true
	}
	outlook.Schedule = slices.DeleteFunc(windows, func(w plan.Window) bool { return !chain[w.Activity] })
	first := plan.Window{Activity: p.Name, Cycle: last[p.Name].Cycle + 1, StartsAt: call.Now, EndsAt: call.Now.Add(t.length())}
	if i := slices.IndexFunc(outlook.Schedule, func(w plan.Window) bool { return w.Activity == p.Name }); i >= 0 {
		first = outlook.Schedule[i]
	}
	in := s.newInstance(t, first)
	outlook.Groups = in.sampleGroups()
	pool, err := bot.Read(ctx, q)
	for _, f := range t.numbers {
		if f.Bots != nil {
			outlook.Bots = append(outlook.Bots, in.simulate(f))
		}
	}
	outlook.Short = max(0, t.mostBots()-len(pool.All()))
	return outlook, err
}

func (in *Instance) sampleGroups() (names []string) {
	for n := range 3 {
		date, number := in.dayOf(in.Window.StartsAt), int64(1)
		switch in.Grouping {
		case byJoinDate:
			date = date.AddDate(0, 0, -n)
		case byStartDate:
			date = date.AddDate(0, 0, n)
		case inCohorts:
			number += int64(n)
		}
		names = append(names, in.groupName(in.Activity, in.Cycle, number, date))
	}
	return batch.Distinct(names)
}

func (in *Instance) simulate(f SortField) Curves {
	from, to := in.span(in.Window.StartsAt)
	curves, shown := Curves{Field: f.Field}, to.Sub(from)
	if !slices.ContainsFunc(in.Boards, func(b Board) bool { return !b.daily() && slices.Contains(b.fields(), f.Field) }) {
		shown = min(shown, day)
	}
	for i := range curvePoints + 1 {
		curves.Times = append(curves.Times, from.Add(shown/curvePoints*time.Duration(i)))
	}
	for n := range f.Bots.Count {
		w := walk{ruleOf(f), fmt.Sprint(f.Field, n), from, to}
		value, steps := w.start(wholeCycle), int64(0)
		curves.Values = append(curves.Values, batch.Column(curves.Times, func(at time.Time) int64 {
			for ; steps < w.Updates && !w.dueAt(steps+1).After(at); steps++ {
				value = w.step(value, steps+1)
			}
			return value
		}))
	}
	slices.SortFunc(curves.Values, func(a, b []int64) int { return cmp.Compare(a[curvePoints], b[curvePoints]) })
	if f.descending() {
		slices.Reverse(curves.Values)
	}
	return curves
}
