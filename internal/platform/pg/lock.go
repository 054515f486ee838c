package pg

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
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

// The first halves of the advisory locks that have two.
const (
	valueLocks int32 = 0x67696c76 // "gilv"
	turnLocks  int32 = 0x67696c74 // "gilt"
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
	conn, err := connectForLocks(ctx, url)
	if err != nil {
		return nil, err
	}
	try := "SELECT pg_try_advisory_lock($1)"
	if sharing == Shared {
		try = "SELECT pg_try_advisory_lock_shared($1)"
	}
	lock := &Lock{conn}
	if err := lock.poll(ctx, patience, try, int64(key)); err != nil {
		lock.Release(ctx)
		return nil, err
	}
	return lock, nil
}

func connectForLocks(ctx context.Context, url string) (*pgx.Conn, error) {
	conn, err := connect(ctx, url)
	if err != nil {
		return nil, err
	}
	// Without these, the lock of a host that lost power would outlive it by two hours.
	const keepAlive = "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3"
	if _, err := conn.Exec(ctx, keepAlive); err != nil {
		hangUp(ctx, conn)
		return nil, fmt.Errorf("set up the lock's connection: %w", err)
	}
	return conn, nil
}

// Agree holds a value for as long as the lock. It waits up to patience for the holders of any other
// value to go, and then returns ErrLockHeld.
func (l *Lock) Agree(ctx context.Context, value string, patience time.Duration) error {
	// It locks before it looks, so of two that come at once, at least one sees the other.
	const try = `SELECT CASE
		WHEN NOT pg_try_advisory_lock_shared($1, $2) THEN false
		WHEN NOT EXISTS (SELECT FROM pg_locks WHERE locktype = 'advisory' AND objsubid = 2 AND classid = $1::int::oid AND objid <> $2::int::oid
			AND database = (SELECT oid FROM pg_database WHERE datname = current_database())) THEN true
		ELSE NOT pg_advisory_unlock_shared($1, $2) END`
	return l.poll(ctx, patience, try, valueLocks, int32(crc32.ChecksumIEEE([]byte(value))>>1))
}

func (l *Lock) poll(ctx context.Context, patience time.Duration, try string, arguments ...any) error {
	for deadline := time.Now().Add(patience); ; {
		var taken bool
		if err := l.conn.QueryRow(ctx, try, arguments...).Scan(&taken); err != nil {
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
func (l *Lock) Release(ctx context.Context) { hangUp(ctx, l.conn) }
