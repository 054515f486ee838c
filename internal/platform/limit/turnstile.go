package limit

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"
)

// Turnstile lets each caller do only so much at once. The rest wait their turn.
type Turnstile struct {
	width int64
	mu    sync.Mutex
	lanes map[[16]byte]*lane
}

type lane struct {
	*semaphore.Weighted
	users int
}

// NewTurnstile returns a turnstile that admits width requests of each caller.
func NewTurnstile(width int64) *Turnstile {
	return &Turnstile{width: width, lanes: map[[16]byte]*lane{}}
}

// Enter waits for a turn. Unless it fails, Leave must follow.
func (t *Turnstile) Enter(ctx context.Context, caller [16]byte) error {
	l := t.count(caller, 1)
	if l.TryAcquire(1) {
		return nil
	}
	err := l.Acquire(ctx, 1)
	if err != nil {
		t.count(caller, -1)
	}
	return err
}

// Leave ends a turn.
func (t *Turnstile) Leave(caller [16]byte) { t.count(caller, -1).Release(1) }

func (t *Turnstile) count(caller [16]byte, change int) *lane {
	t.mu.Lock()
	defer t.mu.Unlock()
	l := t.lanes[caller]
	if l == nil {
		l = &lane{Weighted: semaphore.NewWeighted(t.width)}
		t.lanes[caller] = l
	}
	if l.users += change; l.users == 0 {
		delete(t.lanes, caller)
	}
	return l
}
