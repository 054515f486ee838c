package activity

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

// Window is one cycle of an activity.
type Window struct {
	Activity string    `json:"activity"`
	Cycle    int64     `json:"cycle"`
	StartsAt time.Time `json:"startsAt"`
	EndsAt   time.Time `json:"endsAt"`

	round int64
}

// started is the last cycle of an activity that has started, and when the next could.
type started struct {
	Window
	freeFrom time.Time
}

// planner works out cycles from the templates and the last ones alone, so that any process can at any time.
type planner struct {
	templates map[string]*Template
	last      map[string]started
	starts    []start
}

// start is a cycle that may come, and the activity whose last cycle it would follow.
type start struct {
	Window
	after string
}

// plan returns the cycles after the last ones that have not ended, in order of time.
func plan(templates map[string]*Template, last map[string]started, now time.Time) (windows []Window, _ error) {
	p := planner{templates: templates, last: maps.Clone(last)}
	for name, t := range templates {
		former, ran := last[name]
		if t.startsAnew(former) {
			p.starts = append(p.starts, start{Window: Window{Activity: name, StartsAt: t.StartsAt.UTC().Truncate(time.Microsecond), round: 1}})
		}
		if ran {
			p.follow(former)
		}
	}
	planned := map[string]int{}
	for steps := 0; len(p.starts) > 0; steps++ {
		w, free := p.takeFirst()
		if steps > mostSkipped {
			return nil, fault.Field("startsAt", "%s would have had over %d cycles by now; choose a later start", w.Activity, mostSkipped)
		} else if !free || planned[w.Activity] == cyclesAhead {
			continue
		}
		if p.last[w.Activity] = (started{w, w.EndsAt}); w.EndsAt.After(now) {
			windows = append(windows, w)
			planned[w.Activity]++
		}
		// An activity that another chain starts again within its gap no longer hands over.
		p.starts = slices.DeleteFunc(p.starts, func(other start) bool { return other.after == w.Activity && other.StartsAt.After(w.StartsAt) })
		p.follow(p.last[w.Activity])
	}
	return windows, nil
}

// takeFirst reports false for a start that finds its activity running, or gone.
func (p *planner) takeFirst() (_ Window, free bool) {
	first := slices.MinFunc(p.starts, func(a, b start) int {
		return cmp.Or(a.StartsAt.Compare(b.StartsAt), cmp.Compare(b.round, a.round), cmp.Compare(a.Activity, b.Activity))
	})
	p.starts = slices.DeleteFunc(p.starts, func(other start) bool { return other == first })
	w := first.Window
	t, former := p.templates[w.Activity], p.last[w.Activity]
	if t == nil || w.StartsAt.Before(former.freeFrom) || !w.StartsAt.After(former.StartsAt) && former.Cycle > 0 {
		return w, false
	}
	w.Cycle, w.EndsAt = former.Cycle+1, w.StartsAt.Add(t.length()).Truncate(time.Microsecond)
	return w, true
}

// startsAnew reports whether the template's own start lies after its last cycle.
func (t *Template) startsAnew(last started) bool {
	return t.StartsAt != nil && (last.Cycle == 0 || t.StartsAt.Truncate(time.Microsecond).After(last.StartsAt) && !t.StartsAt.Before(last.freeFrom))
}

// follow adds the start of what comes after a cycle. An activity with a new start of its own waits for that.
func (p *planner) follow(last started) {
	t := p.templates[last.Activity]
	next := Window{Activity: t.Next, StartsAt: last.EndsAt.Add(time.Duration(t.Gap)).Truncate(time.Microsecond), round: 1}
	if t.MaxCycles == 0 || last.round < t.MaxCycles {
		next.Activity, next.round = last.Activity, last.round+1
	}
	if next.Activity != "" && (next.Activity != last.Activity || !t.startsAnew(last)) {
		p.starts = append(p.starts, start{next, last.Activity})
	}
}
