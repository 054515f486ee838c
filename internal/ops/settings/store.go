package settings

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/jobs"
	"github.com/guildhall/guildhall/internal/ops"
	"github.com/guildhall/guildhall/internal/ops/notify"
	"github.com/guildhall/guildhall/internal/platform/cache"
	"github.com/guildhall/guildhall/internal/platform/input"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

const maxFallbacks = 100

// Store holds one game's settings.
type Store struct {
	Actions
	// Resumptions has an event for each pause that ends.
	Resumptions *jobs.Topic[Resumed]

	base       ops.Base
	channels   *notify.Service
	publishing *jobs.Schedule
	kinds      map[string]anyKind
	current    atomic.Pointer[Snapshot]
	past       *cache.Cache[int64, *Snapshot]
	versions   *cache.Cache[versionKey, any]
}

// NewStore returns a store that is empty until its first Poll, and declares its actions.
func NewStore(base ops.Base, channels *notify.Service) *Store {
	s := &Store{base: base, channels: channels, kinds: map[string]anyKind{}, Resumptions: jobs.NewTopic[Resumed](base.Jobs, "pause.ended", 1).Impersonal()}
	s.current.Store(&Snapshot{revision: -1})
	s.past, s.versions = cache.New[int64, *Snapshot](revisionsKept, time.Hour), cache.New[versionKey, any](versionsKept, time.Hour)
	s.declareActions(base.Actions)
	declareTables(base.Tables)
	s.publishing = base.Jobs.Sweep("settings.publish", "Publishes scheduled changes to settings", s.publishDue)
	base.Jobs.Paused = func(kind string) bool { return s.Snapshot().Paused(Key{JobKind, kind}) }

	metrics := base.Metrics
	metrics.NewGaugeFunc(prometheus.GaugeOpts{Name: "settings_revision", Help: "The revision of the settings that this process runs."},
		func() float64 { return float64(s.Snapshot().revision) })
	metrics.NewGaugeFunc(prometheus.GaugeOpts{Name: "settings_unreadable", Help: "Stored settings that this process cannot read."},
		func() float64 { return float64(s.Snapshot().Unreadable()) })
	metrics.NewGaugeFunc(prometheus.GaugeOpts{Name: "pauses", Help: "Settings and kinds of job that are paused."},
		func() float64 { return float64(len(s.Snapshot().paused)) })
	return s
}

// Snapshot returns the settings in force.
func (s *Store) Snapshot() *Snapshot { return s.current.Load() }

// Poll reloads the settings if they have changed.
func (s *Store) Poll(ctx context.Context) error { return s.PollOn(ctx, s.base.DB.Main) }

// PollOn is Poll for a caller that holds a connection.
func (s *Store) PollOn(ctx context.Context, conn db.DBTX) error {
	q := db.New(conn)
	revision, err := q.SettingsRevision(ctx)
	if err != nil {
		return fmt.Errorf("read the settings' revision: %w", err)
	}
	return s.catchUp(ctx, q, revision)
}

// Hold brings the settings up to date and keeps anyone from changing them until tx ends.
func (s *Store) Hold(ctx context.Context, tx *pg.Tx) error {
	q := db.New(tx)
	revision, err := q.SettingsLock(ctx)
	if err != nil {
		return fmt.Errorf("lock the settings: %w", err)
	}
	return s.catchUp(ctx, q, revision)
}

// Reset makes the next Poll read everything again, whatever revision it finds: after a restore
// or a failover that may be an older one.
func (s *Store) Reset() {
	stale := s.Snapshot().next()
	stale.revision = -1
	s.current.Store(stale)
	s.past.Clear()
	s.versions.Clear()
}

// Unreadable is the invariant that every stored setting can be read.
func (s *Store) Unreadable(q *db.Queries, ctx context.Context, most int32) ([]string, error) { //nolint:revive // The order of an invariant.Query.
	snapshot, err := s.load(ctx, q, &Snapshot{})
	if err != nil {
		return nil, err
	}
	problems := snapshot.problems()
	return problems[:min(len(problems), int(most))], nil
}

func (s *Store) catchUp(ctx context.Context, q *db.Queries, revision int64) error {
	known := s.Snapshot()
	if revision <= known.revision {
		return nil
	}
	snapshot, err := s.load(ctx, q, known)
	if err != nil {
		return err
	}
	snapshot.revision = revision
	for _, problem := range snapshot.problems() {
		s.base.Log.ErrorContext(ctx, "a stored setting cannot be read; its last good version stays in force", "problem", problem)
	}
	s.adopt(snapshot)
	return nil
}

func (s *Store) adopt(snapshot *Snapshot) {
	for {
		known := s.Snapshot()
		if snapshot.revision <= known.revision || s.current.CompareAndSwap(known, snapshot) {
			s.base.Jobs.Interrupt()
			return
		}
	}
}

// load reads every setting. Those that known has at the same version keep their values.
func (s *Store) load(ctx context.Context, q *db.Queries, known *Snapshot) (*Snapshot, error) {
	rows, err := q.SettingsLatest(ctx)
	if err != nil {
		return nil, fmt.Errorf("read the settings: %w", err)
	}
	pauses, err := q.Pauses(ctx)
	if err != nil {
		return nil, fmt.Errorf("read the pauses: %w", err)
	}
	snapshot, err := s.build(ctx, q, rows, known)
	if err != nil {
		return nil, err
	}
	for _, pause := range pauses {
		snapshot.paused[Key(pause)] = true
	}
	return snapshot, nil
}

func (s *Store) build(ctx context.Context, q *db.Queries, rows []db.SettingsLatestRow, known *Snapshot) (_ *Snapshot, err error) {
	snapshot := &Snapshot{entries: make(map[Key]entry, len(rows)), paused: map[Key]bool{}}
	for _, row := range rows {
		key := Key{row.Kind, row.Name}
		if s.kinds[key.Kind] == nil {
			continue // A later release wrote it.
		}
		e := known.entries[key]
		if e.version != row.Version || known.revision < 0 {
			if e, err = s.parse(key, row.Value); err != nil {
				problem := fmt.Sprintf("%s, version %d: %v", key, row.Version, err)
				if e, err = s.lastGood(ctx, q, key, row.Version); err != nil {
					return nil, err
				}
				e.problem = problem
			}
			e.version = row.Version
		}
		snapshot.entries[key] = e
	}
	return snapshot, nil
}

func (s *Store) lastGood(ctx context.Context, q *db.Queries, key Key, before int64) (entry, error) {
	history, err := q.SettingHistory(ctx, db.SettingHistoryParams{Kind: key.Kind, Name: key.Name, Before: before, Most: maxFallbacks})
	if err != nil {
		return entry{}, fmt.Errorf("read the history of %s: %w", key, err)
	}
	for _, row := range history {
		if e, err := s.parse(key, row.Value); err == nil {
			return e, nil
		}
	}
	return entry{}, nil
}

// parse reads a value, where nil is a deletion.
func (s *Store) parse(key Key, encoded input.Raw) (e entry, err error) {
	if encoded == nil {
		return e, nil
	}
	if e.value, err = s.kinds[key.Kind].parse(key.Name, encoded); err != nil {
		return entry{}, err
	}
	e.encoded, err = json.Marshal(e.value, jsontext.ReorderRawObjects(true)) // jsonb does not keep the order of keys.
	return e, err
}
