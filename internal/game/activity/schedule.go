package activity

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/game/activity/plan"
	"github.com/guildhall/guildhall/internal/ops/settings"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

// moment is what a plan depends on.
type moment struct {
	all    *settings.Snapshot
	second int64
}

func (s *Service) templatesIn(all *settings.Snapshot) map[string]*Template {
	templates := map[string]*Template{}
	for _, name := range all.Names(Kind) {
		templates[name] = s.templates.In(all, name)
	}
	return templates
}

func timings(templates map[string]*Template) map[string]*plan.Timing {
	all := make(map[string]*plan.Timing, len(templates))
	for name, t := range templates {
		all[name] = &plan.Timing{StartsAt: t.StartsAt, Length: t.length(), Gap: time.Duration(t.Gap), MaxCycles: t.MaxCycles, Next: t.Next}
	}
	return all
}

func lastCycles(ctx context.Context, q *db.Queries, templates map[string]*Template, now time.Time) (map[string]plan.Started, error) {
	rows, err := q.InstancesStarted(ctx, db.InstancesStartedParams{Activities: slices.Collect(maps.Keys(templates)), Now: now})
	if err != nil {
		return nil, fmt.Errorf("read the cycles that have started: %w", err)
	}
	last := make(map[string]plan.Started, len(rows))
	for _, row := range rows {
		last[row.Activity] = plan.Started{plan.Window{row.Activity, row.Cycle, row.StartsAt, row.EndsAt, row.Round}, row.EndsAt}
		if row.CancelledAt != nil && row.CancelledAt.Before(row.EndsAt) {
			last[row.Activity] = plan.Started{last[row.Activity].Window, *row.CancelledAt}
		}
	}
	return last, nil
}

// changed takes back the cycles that were prepared from the former template. The sweep prepares them again.
func (s *Service) changed(ctx context.Context, tx *pg.Tx, name string, before, after *Template) error {
	q, now := db.New(tx), s.frame.Clock.Now()
	if after != nil {
		templates := s.templatesIn(s.frame.Settings.Snapshot())
		templates[name] = after
		last, err := lastCycles(ctx, q, templates, now)
		if err != nil {
			return err
		}
		at, former := after.StartsAt, last[name]
		moved := at != nil && (before == nil || before.StartsAt == nil || !before.StartsAt.Equal(*at))
		if moved && at.After(former.StartsAt) && at.Before(former.FreeFrom) {
			return fault.Field("startsAt", "lies inside cycle %d, which lasts until %s; cancel that, or start later", former.Cycle, former.FreeFrom.Format(time.RFC3339))
		}
		if _, err := plan.Cycles(timings(templates), last, now); err != nil && moved {
			return err
		}
	}
	if err := q.InstancesDrop(ctx, db.InstancesDropParams{Activity: name, Now: now}); err != nil {
		return fmt.Errorf("drop future cycles: %w", err)
	}
	return cmp.Or(s.scheduling.Prompt(ctx, tx), s.indexing.Prompt(ctx, tx))
}

// scheduleSoon spares a request the wait for the sweep. It plans at most once a second.
func (s *Service) scheduleSoon(ctx context.Context) error {
	s.planning.Lock()
	defer s.planning.Unlock()
	at := moment{s.frame.Settings.Snapshot(), s.frame.Clock.Now().Unix()}
	if s.planned == at {
		return nil
	}
	s.planned = at
	return s.Schedule(ctx)
}

// Schedule makes the instances that have not started what the templates say they should be.
func (s *Service) Schedule(ctx context.Context) error {
	if len(s.templates.Names()) == 0 {
		return nil
	}
	return s.frame.DB.Main.InTx(ctx, func(tx *pg.Tx) error {
		if err := s.frame.Settings.Hold(ctx, tx); err != nil {
			return err
		}
		q, now, templates := db.New(tx), s.frame.Clock.Now(), s.templatesIn(s.frame.Settings.Snapshot())
		last, err := lastCycles(ctx, q, templates, now)
		if err != nil {
			return err
		}
		windows, err := plan.Cycles(timings(templates), last, now)
		if err != nil {
			s.frame.Log.ErrorContext(ctx, "an activity cannot be planned", "error", err)
		}
		outdated, err := q.InstancesAhead(ctx, now)
		if err != nil {
			return fmt.Errorf("read future cycles: %w", err)
		}
		var missing db.InstancesInsertParams
		for _, w := range windows {
			copied, err := s.copyOf(templates[w.Activity])
			if err != nil {
				return err
			}
			if i := slices.IndexFunc(outdated, func(row db.ActivityInstance) bool { return prepared(w, row) && bytes.Equal(row.Template, copied) }); i >= 0 {
				outdated = slices.Delete(outdated, i, i+1)
				continue
			}
			missing.Activities, missing.Templates = append(missing.Activities, w.Activity), append(missing.Templates, copied)
			missing.Cycles, missing.Rounds = append(missing.Cycles, w.Cycle), append(missing.Rounds, w.Round)
			missing.Starts, missing.Ends = append(missing.Starts, w.StartsAt), append(missing.Ends, w.EndsAt)
		}
		ids := batch.Column(outdated, func(row db.ActivityInstance) int64 { return row.ID })
		if err := q.InstancesDrop(ctx, db.InstancesDropParams{IDs: ids, Now: now}); err != nil {
			return fmt.Errorf("drop future cycles: %w", err)
		}
		return q.InstancesInsert(ctx, missing)
	})
}

func prepared(w plan.Window, row db.ActivityInstance) bool {
	return row.Activity == w.Activity && row.Cycle == w.Cycle && row.Round == w.Round && row.StartsAt.Equal(w.StartsAt)
}

// copyOf writes out the zone, so that a later change of the game's does not move an instance's days.
func (s *Service) copyOf(t *Template) ([]byte, error) {
	copied := *t
	copied.Timezone = cmp.Or(t.Timezone, s.frame.Calendar.Zone().String())
	return json.Marshal(copied, jsontext.ReorderRawObjects(true))
}
