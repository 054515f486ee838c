package pg

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
)

// LockKey names an advisory lock, which is private to one database.
type LockKey int64

// The advisory locks. Their first four bytes spell "gild".
const (
	ServerLock    LockKey = 0x67696c64_00000001
	migrationLock LockKey = 0x67696c64_00000002
)

const lockRetryEvery = 100 * time.Millisecond

// ErrLockHeld means that another process kept the lock for the whole wait.
var ErrLockHeld = errors.New("another process holds the lock")

// Sharing says whether others may hold a lock too, if they also share it.
type Sharing bool

// The ways to hold a lock.
const (
	Exclusive Sharing = false
	Shared    Sharing = true
)

// Lock is an advisory lock, held on a connection of its own.
type Lock struct{ conn *pgx.Conn }

// TakeLock waits up to patience for the lock. It polls, because a statement that blocked would
// hold a snapshot and so stall concurrent index builds.
func TakeLock(ctx context.Context, url string, key LockKey, sharing Sharing, patience time.Duration) (*Lock, error) {
	config, err := parse(url)
	if err != nil {
		return nil, err
	}
	conn, err := pgx.ConnectConfig(ctx, config.ConnConfig)
	if err != nil {
		return nil, fmt.Errorf("reach PostgreSQL: %w", err)
	}
	lock := &Lock{conn}
	if err := lock.take(ctx, key, sharing, patience); err != nil {
		lock.Release(ctx)
		return nil, err
	}
	return lock, nil
}

func (l *Lock) take(ctx context.Context, key LockKey, sharing Sharing, patience time.Duration) error {
	// Without these, the lock of a host that lost power would outlive it by two hours.
	const keepAlive = "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3"
	if _, err := l.conn.Exec(ctx, keepAlive); err != nil {
		return fmt.Errorf("set up the lock's connection: %w", err)
	}
	try := "SELECT pg_try_advisory_lock($1)"
	if sharing == Shared {
		try = "SELECT pg_try_advisory_lock_shared($1)"
	}
	for deadline := time.Now().Add(patience); ; {
		var taken bool
		if err := l.conn.QueryRow(ctx, try, int64(key)).Scan(&taken); err != nil {
			return fmt.Errorf("take an advisory lock: %w", err)
		}
		if taken {
			return nil
		}
		if time.Now().After(deadline) {
			return ErrLockHeld
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(lockRetryEvery):
		}
	}
}

// Check returns an error if the lock may have been lost.
func (l *Lock) Check(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	return l.conn.Ping(ctx)
}

// Release gives up the lock by closing its connection.
func (l *Lock) Release(ctx context.Context) { _ = end(ctx, l.conn.Close) }
