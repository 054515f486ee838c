package activity

import (
	"context"
	"fmt"
	"reflect"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/game/activity/plan"
	"github.com/guildhall/guildhall/internal/game/target"
	"github.com/guildhall/guildhall/internal/ops/settings"
	"github.com/guildhall/guildhall/internal/platform/clock"
	"github.com/guildhall/guildhall/internal/platform/expr"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

// Instance is one cycle, at one revision. It is shared: never change one.
type Instance struct {
	*Template
	plan.Window
	ID int64

	zone              *time.Location
	cancelled, purged bool
	// conditions is compiled on first use, against the settings of that time.
	conditions func() (conditions, error)
}

type version struct{ id, revision int64 }

// conditions has a template's entry condition, and for each board those of its unlock rules.
type conditions struct {
	entry   expr.Condition
	unlocks map[string][]expr.Condition
}

// entryVariable is what conditions know of a player's part in the activity.
type entryVariable struct {
	Cycle  int64 `json:"cycle"`
	Number int64 `json:"number"`
	Rank   int64 `json:"rank"`
	Hours  int64 `json:"hours"`
}

func (s *Service) compile(all *settings.Snapshot, t *Template) (compiled conditions, err error) {
	entry, data := expr.Field{Name: "entry", Shape: expr.ShapeOf(reflect.TypeFor[entryVariable]())}, expr.Shape{Kind: expr.Object}
	if compiled.entry, err = s.with.Targets.Scope(all, entry).Condition(t.Condition); err != nil {
		return compiled, fault.Under("condition", err)
	}
	for _, f := range t.numbers {
		data.Fields = append(data.Fields, expr.Field{Name: f.Field, Shape: expr.Shape{Kind: map[bool]expr.Kind{false: expr.Int, true: expr.Double}[f.Type == fractional]}})
	}
	scope := s.with.Targets.Scope(all, entry, expr.Field{Name: "data", Shape: data})
	compiled.unlocks = map[string][]expr.Condition{}
	for i, b := range t.Boards {
		for j, u := range b.Unlock {
			condition, err := scope.Condition(u.Condition)
			if err != nil {
				return compiled, fault.Under(fault.Item("boards", i)+"."+fault.Item("unlock", j)+".condition", err)
			}
			compiled.unlocks[b.Name] = append(compiled.unlocks[b.Name], condition)
		}
	}
	return compiled, nil
}

// holds takes a condition without a result as not met.
func holds(condition expr.Condition, subject *target.Subject, entry entryVariable, data []byte) bool {
	met, _ := condition.Holds(func(variable string) string {
		switch variable {
		case "entry":
			encoded, _ := json.Marshal(entry)
			return string(encoded)
		case "data":
			return string(data)
		}
		return subject.Value(variable)
	})
	return met
}

// instance returns a revision, or a later one.
func (s *Service) instance(ctx context.Context, q *db.Queries, wanted version) (*Instance, error) {
	if known := s.instances.Get(wanted); known != nil {
		return known, nil
	}
	row, err := q.InstanceGet(ctx, wanted.id)
	if err != nil {
		return nil, fmt.Errorf("read instance %d: %w", wanted.id, err)
	}
	return s.instanceOf(row)
}

func (s *Service) lock(ctx context.Context, q *db.Queries, instance int64) (*Instance, error) {
	row, err := q.InstanceLock(ctx, instance)
	if pg.NoRows(err) {
		return nil, notFound()
	} else if err != nil {
		return nil, fmt.Errorf("lock instance %d: %w", instance, err)
	}
	return s.instanceOf(row)
}

func (s *Service) instanceOf(row db.ActivityInstance) (*Instance, error) {
	key, generation := version{row.ID, row.Revision}, s.instances.Version()
	if known := s.instances.Get(key); known != nil {
		return known, nil
	}
	t, err := s.templates.Parse(row.Activity, row.Template)
	if err != nil {
		return nil, fmt.Errorf("read the template of instance %d: %v", row.ID, err) //nolint:errorlint // It is no caller's fault.
	}
	in := s.newInstance(t, plan.Window{row.Activity, row.Cycle, row.StartsAt, row.EndsAt, row.Round})
	in.ID, in.cancelled, in.purged = row.ID, row.CancelledAt != nil, row.Purged
	s.instances.Set(key, in, generation)
	return in, nil
}

func (s *Service) newInstance(t *Template, w plan.Window) *Instance {
	in := &Instance{Template: t, Window: w, zone: s.frame.Calendar.Zone()}
	if t.Timezone != "" {
		in.zone, _ = clock.Zone(t.Timezone) // prepare has loaded it.
	}
	in.conditions = sync.OnceValues(func() (conditions, error) { return s.compile(s.frame.Settings.Snapshot(), t) })
	return in
}

// Reset forgets what was cached, after a time in which the database may have been restored.
func (s *Service) Reset() { s.instances.Clear() }

// live returns the instances that are not settled, and start by a time.
func (s *Service) live(ctx context.Context, q *db.Queries, through time.Time) (live []*Instance, _ error) {
	rows, err := q.InstancesLive(ctx, through)
	if err != nil {
		return nil, fmt.Errorf("read live instances: %w", err)
	}
	for _, row := range rows {
		in, err := s.instance(ctx, q, version{row.ID, row.Revision})
		if pg.NoRows(err) {
			continue // It had not started, and has just been replaced.
		} else if err != nil {
			return nil, err
		}
		live = append(live, in)
	}
	return live, nil
}

func (in *Instance) takesEntries(now time.Time) bool {
	return !in.cancelled && !now.Before(in.Window.StartsAt) && now.Before(in.EndsAt)
}

func (in *Instance) dayOf(t time.Time) time.Time { return clock.Day(t, in.zone) }

func (in *Instance) dayStart(day time.Time) time.Time { return clock.DayStart(day, in.zone) }

func (in *Instance) dayEnd(day time.Time) time.Time { return in.dayStart(day.AddDate(0, 0, 1)) }

// logged groups can be of any size, and so have a rank index. A cohort is read whole.
func (in *Instance) logged() bool { return in.Grouping != inCohorts }
