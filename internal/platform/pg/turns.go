package pg

import (
	"context"
	"fmt"
	"sync"

	"github.com/jackc/pgx/v5"
)

// Turns lets one process at a time do each named thing. A turn is an advisory lock, so it ends with
// its process. They all share a connection outside the pool, which long turns could otherwise use up.
// If that connection breaks a turn ends early, so correctness must not rest on it.
type Turns struct {
	pool Pool
	mu   sync.Mutex
	conn *pgx.Conn
}

// NewTurns connects when it is first used.
func NewTurns(pool Pool) *Turns { return &Turns{pool: pool} }

// Try returns ErrLockHeld if another process has the turn. It keeps no two callers of this process apart.
func (t *Turns) Try(ctx context.Context, name string) (finish func(), err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	const try = "SELECT pg_try_advisory_lock($1, hashtext($2))"
	taken, err := t.ask(ctx, try, name)
	if err != nil {
		taken, err = t.ask(ctx, try, name) // The connection may have broken while it was idle.
	}
	if err != nil {
		return nil, fmt.Errorf("take a turn at %s: %w", name, err)
	} else if !taken {
		return nil, ErrLockHeld
	}
	holder := t.conn
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.conn == holder {
			_, _ = t.ask(ctx, "SELECT pg_advisory_unlock($1, hashtext($2))", name)
		}
	}, nil
}

// ask disconnects on any failure, so that no lock is left in doubt.
func (t *Turns) ask(ctx context.Context, query, name string) (yes bool, err error) {
	// Cancelling a statement would close the connection, and so end the other turns.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), connectTimeout)
	defer cancel()
	if t.conn == nil {
		if t.conn, err = connectForLocks(ctx, t.pool.Config().ConnString()); err != nil {
			return false, err
		}
	}
	if err = t.conn.QueryRow(ctx, query, turnLocks, name).Scan(&yes); err != nil {
		t.disconnect(ctx)
	}
	return yes, err
}

// Close ends every turn.
func (t *Turns) Close(ctx context.Context) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.disconnect(ctx)
}

func (t *Turns) disconnect(ctx context.Context) {
	if t.conn != nil {
		hangUp(ctx, t.conn)
		t.conn = nil
	}
}
