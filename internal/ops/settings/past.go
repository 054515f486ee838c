package settings

import (
	"context"
	"fmt"
	"time"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/cache"
)

const (
	revisionsKept = 8
	versionsKept  = 1000
)

type versionKey struct {
	Key
	version int64
}

// At returns the settings as they were at a revision, without their pauses.
func (s *Store) At(ctx context.Context, q *db.Queries, revision int64) (*Snapshot, error) {
	version := s.past.Version()
	if known := s.past.Get(revision); known != nil {
		return known, nil
	}
	rows, err := q.SettingsAt(ctx, revision)
	if err != nil {
		return nil, fmt.Errorf("read the settings of revision %d: %w", revision, err)
	}
	snapshot, err := s.build(ctx, q, batch.Column(rows, func(row db.SettingsAtRow) db.SettingsLatestRow { return db.SettingsLatestRow(row) }), s.Snapshot())
	if err != nil {
		return nil, err
	}
	snapshot.revision = revision
	s.past.Set(revision, snapshot, version)
	return snapshot, nil
}

// Version returns the version that a setting has in a snapshot.
func (s *Snapshot) Version(key Key) int64 { return s.entries[key].version }

// AtVersion returns a setting as it was at one of its versions, or nil.
func (k *Kind[T]) AtVersion(ctx context.Context, q *db.Queries, name string, version int64) (*T, error) {
	value, err := k.store.atVersion(ctx, q, versionKey{Key{k.spec.Kind, name}, version})
	typed, _ := value.(*T)
	return typed, err
}

func (s *Store) atVersion(ctx context.Context, q *db.Queries, wanted versionKey) (any, error) {
	generation := s.versions.Version()
	if known := s.versions.Get(wanted); known != nil {
		return known, nil
	}
	e, err := s.lastGood(ctx, q, wanted.Key, wanted.version+1)
	s.versions.Set(wanted, e.value, generation)
	return e.value, err
}

// Memo returns derive, with its results kept for the snapshots that were asked about last.
func Memo[T any](derive func(*Snapshot) T) func(*Snapshot) T {
	known := cache.New[*Snapshot, *T](revisionsKept, time.Hour)
	return func(snapshot *Snapshot) T {
		derived := known.Get(snapshot)
		if derived == nil {
			derived = new(derive(snapshot))
			known.Set(snapshot, derived, known.Version())
		}
		return *derived
	}
}
