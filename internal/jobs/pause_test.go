package jobs

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/riverqueue/river"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/platform/pg"
)

func TestAPausedJobStopsAtOnceAndLosesNoAttempt(t *testing.T) {
	t.Parallel()
	var paused, interrupted atomic.Bool
	q, began := newQueue(t), make(chan struct{}, 10)
	q.Paused = func(kind string) bool { return kind == "long" && paused.Load() }
	long := Declare(q, Spec{Name: "long", Timeout: time.Hour}, func(ctx context.Context, _ int) error {
		if began <- struct{}{}; !interrupted.Swap(true) {
			<-ctx.Done()
		}
		return ctx.Err()
	})
	other := Declare(q, Spec{Name: "other"}, func(context.Context, int) error { return nil })
	snoozed, unsubscribe := River(q).Subscribe(river.EventKindJobSnoozed)
	defer unsubscribe()
	finished := start(t, q)
	commit(t, q, func(tx *pg.Tx) error { return long.Enqueue(t.Context(), tx, 1) })
	receive(t, began)

	paused.Store(true)
	q.Interrupt()
	commit(t, q, func(tx *pg.Tx) error {
		return cmp.Or(long.Enqueue(t.Context(), tx, 2), other.Enqueue(t.Context(), tx, 0))
	})
	receive(t, snoozed)
	receive(t, snoozed)
	assert.Equal(t, "other", finished().Kind)
	assert.Empty(t, began)

	_, err := q.pool.Exec(t.Context(), "UPDATE river_job SET scheduled_at = now() + interval '1 day' WHERE state = 'scheduled'") // Only Release can end the wait.
	require.NoError(t, err)
	paused.Store(false)
	commit(t, q, func(tx *pg.Tx) error { return q.Release(t.Context(), tx, "long") })
	for range 2 {
		job := finished()
		assert.Equal(t, "completed 1 []", fmt.Sprint(job.State, " ", job.Attempt, job.Errors))
	}
}
