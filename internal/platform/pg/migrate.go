package pg

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
)

const migrationPatience = time.Hour

// ErrUnmigrated means that the database lacks tables or columns that this release needs.
var ErrUnmigrated = errors.New("the database is not migrated; run `guildhall migrate` first")

// Migrate applies River's migrations and then the given ones, and returns how many it applied.
// Any number of processes may call it at once.
func Migrate(ctx context.Context, url string, migrations fs.FS) (int, error) {
	if err := checkSessions(ctx, url); err != nil {
		return 0, err
	}
	lock, err := TakeLock(ctx, url, migrationLock, Exclusive, migrationPatience)
	if err != nil {
		return 0, err
	}
	defer lock.Release(ctx)
	pool, err := openPool(ctx, url, 2, "")
	if err != nil {
		return 0, err
	}
	defer pool.Close()
	queue, own, err := migrators(pool, migrations)
	if err != nil {
		return 0, err
	}
	defer own.Close()

	queueSteps, err := queue.Migrate(ctx, rivermigrate.DirectionUp, nil)
	if err != nil {
		return 0, fmt.Errorf("migrate the job queue: %w", err)
	}
	ownSteps, err := own.Up(ctx)
	if err != nil {
		return 0, fmt.Errorf("migrate: %w", err)
	}
	return len(queueSteps.Versions) + len(ownSteps), nil
}

// CheckMigrated returns ErrUnmigrated if a migration is pending. A database that is ahead is
// fine: migrations are written to work under the release before them.
func CheckMigrated(ctx context.Context, pool Pool, migrations fs.FS) error {
	queue, own, err := migrators(pool, migrations)
	if err != nil {
		return err
	}
	defer own.Close()

	queueState, err := queue.Validate(ctx, nil)
	if err != nil {
		return fmt.Errorf("read the job queue's migrations: %w", err)
	}
	if !queueState.OK {
		return ErrUnmigrated
	}
	pending, err := own.HasPending(ctx)
	if err != nil {
		return fmt.Errorf("read the migrations: %w", err)
	}
	if pending {
		return ErrUnmigrated
	}
	return nil
}

func migrators(pool Pool, migrations fs.FS) (*rivermigrate.Migrator[pgx.Tx], *goose.Provider, error) {
	queue, err := rivermigrate.New(riverpgxv5.New(pool.Pool), &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return nil, nil, fmt.Errorf("load the job queue's migrations: %w", err)
	}
	own, err := goose.NewProvider(goose.DialectPostgres, stdlib.OpenDBFromPool(pool.Pool), migrations)
	if err != nil {
		return nil, nil, fmt.Errorf("load the migrations: %w", err)
	}
	return queue, own, nil
}
