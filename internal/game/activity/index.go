package activity

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/guildhall/guildhall/internal/db"
)

// tendIndexes builds the indexes that templates and live instances need, and drops the others. None of it blocks a write.
func (s *Service) tendIndexes(ctx context.Context) error {
	wanted, all := map[string]string{}, s.frame.Settings.Snapshot()
	want := func(activity string, t *Template) {
		for i := range t.Boards {
			name, definition := t.Boards[i].index(activity)
			wanted[name] = definition
		}
	}
	for _, name := range all.Names(Kind) {
		want(name, s.templates.In(all, name))
	}
	pool := s.frame.DB.Main
	live, err := s.live(ctx, db.New(pool), s.frame.Clock.Now())
	if err != nil {
		return err
	}
	for _, in := range live {
		want(in.Activity, in.Template)
	}
	present, err := db.New(pool).BoardIndexes(ctx, indexPrefix)
	if err != nil {
		return fmt.Errorf("list the boards' indexes: %w", err)
	}
	for _, index := range present {
		if index.Valid && wanted[index.Name] != "" {
			delete(wanted, index.Name)
		} else if _, err := pool.Exec(ctx, "DROP INDEX CONCURRENTLY IF EXISTS "+pgx.Identifier{index.Name}.Sanitize()); err != nil {
			return fmt.Errorf("drop %s: %w", index.Name, err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		if _, err := pool.Exec(ctx, "CREATE INDEX CONCURRENTLY IF NOT EXISTS "+name+" "+wanted[name]); err != nil {
			return fmt.Errorf("build %s: %w", name, err)
		}
	}
	return nil
}
