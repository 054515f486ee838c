package settings

import (
	"context"
	"fmt"
	"time"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/cache"
)

const revisionsKept = 8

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
