// Package plan works out when the cycles of activities run.
package plan

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/guildhall/guildhall/internal/platform/fault"
)

const (
	cyclesAhead = 12
	// mostSkipped bounds the cycles that a plan walks through to reach the present.
	mostSkipped = 1_000_000
)

// Timing is what a plan needs of an activity.
type Timing struct {
	StartsAt    *time.Time
	Length, Gap time.Duration
	MaxCycles   int64
	Next        string
}

// Window is one cycle of an activity.
type Window struct {
	Activity string    `json:"activity"`
	Cycle    int64     `json:"cycle"`
	StartsAt time.Time `json:"startsAt"`
	EndsAt   time.Time `json:"endsAt"`
	// Round counts towards MaxCycles.
	Round int64 `json:"-"`
}

// Started is the last cycle of an activity that has started, and when the next could.
type Started struct {
	Window
	FreeFrom time.Time
}

// planner works out cycles from the timings and the last ones alone, so that any process can at any time.
type planner struct {
	timings map[string]*Timing
	last    map[string]Started
	starts  []start
}

// start is a cycle that may come, and the one that it would follow.
type start struct {
	Window
	after Window
}

// Cycles returns the cycles after the last ones that have not ended, in order of time. With an error it still returns
// those of the other activities.
func Cycles(timings map[string]*Timing, last map[string]Started, now time.Time) (windows []Window, err error) {
	p := planner{timings: timings, last: maps.Clone(last)}
	for name, t := range timings {
		former, ran := last[name]
		if t.startsAnew(former) {
			p.starts = append(p.starts, start{Window: Window{Activity: name, StartsAt: t.StartsAt.UTC().Truncate(time.Microsecond), Round: 1}})
		}
		if ran {
			p.follow(former)
		}
	}
	planned, walked := map[string]int{}, map[string]int{}
	for len(p.starts) > 0 {
		w, free := p.takeFirst()
		if walked[w.Activity]++; walked[w.Activity] > mostSkipped {
			err = fault.Field("startsAt", "%s would have had over %d cycles by now; choose a later start", w.Activity, mostSkipped)
			continue
		} else if !free || planned[w.Activity] == cyclesAhead {
			continue
		}
		if w.EndsAt.After(now) { // One that has passed unprepared takes no number.
			w.Cycle++
			windows = append(windows, w)
			planned[w.Activity]++
		}
		p.last[w.Activity] = Started{w, w.EndsAt}
		// An activity that another chain starts again within its gap no longer hands over.
		p.starts = slices.DeleteFunc(p.starts, func(other start) bool { return other.after.Activity == w.Activity && other.StartsAt.After(w.StartsAt) })
		p.follow(p.last[w.Activity])
	}
	return windows, err
}

// takeFirst reports false for a start that finds its activity running, or gone.
func (p *planner) takeFirst() (_ Window, free bool) {
	first := slices.MinFunc(p.starts, func(a, b start) int {
		return cmp.Or(a.StartsAt.Compare(b.StartsAt), cmp.Compare(b.Round, a.Round), cmp.Compare(a.Activity, b.Activity))
	})
	p.starts = slices.DeleteFunc(p.starts, func(other start) bool { return other == first })
	w := first.Window
	t, former := p.timings[w.Activity], p.last[w.Activity]
	// A cycle hands over once, even if its gap is changed afterwards.
	handedOver := first.after.Round > 0 && !former.StartsAt.Before(first.after.EndsAt)
	if t == nil || w.StartsAt.Before(former.FreeFrom) || former.Round > 0 && (handedOver || !w.StartsAt.After(former.StartsAt)) {
		return w, false
	}
	w.Cycle, w.EndsAt = former.Cycle, w.StartsAt.Add(t.Length).Truncate(time.Microsecond)
	return w, true
}

// startsAnew reports whether the activity's own start lies after its last cycle.
func (t *Timing) startsAnew(last Started) bool {
	return t.StartsAt != nil && (last.Round == 0 || t.StartsAt.Truncate(time.Microsecond).After(last.StartsAt) && !t.StartsAt.Before(last.FreeFrom))
}

// follow adds the start of what comes after a cycle. An activity with a new start of its own waits for that.
func (p *planner) follow(last Started) {
	t := p.timings[last.Activity]
	next := Window{Activity: t.Next, StartsAt: last.EndsAt.Add(t.Gap).Truncate(time.Microsecond), Round: 1}
	if t.MaxCycles == 0 || last.Round < t.MaxCycles {
		next.Activity, next.Round = last.Activity, last.Round+1
	}
	if next.Activity != "" && (next.Activity != last.Activity || !t.startsAnew(last)) {
		p.starts = append(p.starts, start{next, last.Window})
	}
}
