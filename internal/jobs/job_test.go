package jobs

import (
	"context"
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/riverqueue/river"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

func TestAJobRunsOnlyIfItsTransactionCommits(t *testing.T) {
	t.Parallel()
	q, steps := newQueue(t), make(chan string, 4)
	q.Refresh = func(context.Context) error { steps <- "refresh"; return nil }
	job := Declare(q, Spec{Name: "note"}, func(_ context.Context, text string) error { steps <- text; return nil })
	rollBack(t, q, func(tx *pg.Tx) error { return job.Enqueue(t.Context(), tx, "rolled back") })
	commit(t, q, func(tx *pg.Tx) error { return job.Enqueue(t.Context(), tx, "committed") })
	require.Equal(t, 1, count(t, q, "river_job"))

	assert.EqualValues(t, "completed", start(t, q)().State)
	assert.Equal(t, []string{"refresh", "committed"}, []string{receive(t, steps), receive(t, steps)})
}

func TestRetryDelays(t *testing.T) {
	t.Parallel()
	for attempt, seconds := range map[int]float64{1: 30, 2: 60, 3: 120, 4: 240, 5: 300, 30: 300} {
		for jitter, share := range map[float64]float64{0: 0.9, 0.5: 1, 1: 1.1} {
			assert.InDelta(t, seconds*share, retryDelay(attempt, jitter).Seconds(), 0.001)
		}
	}
}

func TestOnlyTransientFailuresAreRetried(t *testing.T) {
	t.Parallel()
	cases := map[string]struct {
		work           func() error
		attempts       int
		state, outcome string
	}{
		"error":       {func() error { return io.EOF }, 6, "retryable", "retried"},
		"panic":       {func() error { panic("broken") }, 6, "retryable", "retried"},
		"unavailable": {func() error { return fault.Retry(io.EOF) }, 30, "retryable", "retried"},
		"refused":     {func() error { return fmt.Errorf("pay: %w", fault.Field("a", "is bad")) }, 30, "cancelled", "abandoned"},
	}
	q := newQueue(t)
	for name, c := range cases {
		job := Declare(q, Spec{Name: name, DeliversValue: c.attempts == 30}, func(context.Context, int) error { return c.work() })
		commit(t, q, func(tx *pg.Tx) error { return job.Enqueue(t.Context(), tx, 0) })
	}
	finished := start(t, q)
	for range cases {
		job := finished()
		c := cases[job.Kind]
		assert.EqualValues(t, c.state, job.State, job.Kind)
		assert.Equal(t, c.attempts, job.MaxAttempts, job.Kind)
		assert.InDelta(t, 1, counted(t, q.outcomes.WithLabelValues(job.Kind, c.outcome)), 0, job.Kind)
		if c.state == "retryable" {
			assert.GreaterOrEqual(t, job.ScheduledAt.Sub(job.Errors[0].At), 27*time.Second)
		}
	}
}

func TestAnInterruptedJobLosesNoAttempt(t *testing.T) {
	t.Parallel()
	q, running := newQueue(t), make(chan struct{})
	job := Declare(q, Spec{Name: "slow"}, func(ctx context.Context, _ int) error {
		close(running)
		<-ctx.Done()
		return ctx.Err()
	})
	commit(t, q, func(tx *pg.Tx) error { return job.Enqueue(t.Context(), tx, 0) })
	start(t, q)
	receive(t, running)
	require.NoError(t, River(q).StopAndCancel(t.Context()))
	assert.Equal(t, 1, count(t, q, "river_job WHERE state = 'available' AND attempt = 0"))
}

func TestDelayedJobsFollowTheGamesClock(t *testing.T) {
	t.Parallel()
	q, ran := newQueue(t), make(chan int, 3)
	job := Declare(q, Spec{Name: "later"}, func(_ context.Context, hours int) error { ran <- hours; return nil })
	for _, hours := range []int{-1, 1, 5} {
		commit(t, q, func(tx *pg.Tx) error {
			return job.EnqueueAt(t.Context(), tx, hours, gameTime.Add(time.Duration(hours)*time.Hour))
		})
	}
	require.Equal(t, 2, count(t, q, "river_job WHERE state = 'scheduled'"))
	start(t, q)
	assert.Equal(t, -1, receive(t, ran))

	commit(t, q, func(tx *pg.Tx) error { return q.BringForward(t.Context(), tx, 2*time.Hour) })
	assert.Equal(t, 1, receive(t, ran))
	assert.Equal(t, 1, count(t, q, "river_job WHERE state = 'scheduled' AND round(extract(epoch FROM scheduled_at - now()) / 3600) = 3"))
}

func counted(t *testing.T, counter prometheus.Counter) float64 {
	t.Helper()
	registry := prometheus.NewRegistry()
	registry.MustRegister(counter)
	families, err := registry.Gather()
	require.NoError(t, err)
	return families[0].GetMetric()[0].GetCounter().GetValue()
}

func TestAJobWaitsAsLongAsAServiceAsks(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	job := Declare(q, Spec{Name: "card"}, func(context.Context, int) error {
		return &fault.Error{Kind: fault.RateLimited, RetryAfter: time.Hour}
	})
	commit(t, q, func(tx *pg.Tx) error { return job.Enqueue(t.Context(), tx, 0) })
	snoozed, unsubscribe := River(q).Subscribe(river.EventKindJobSnoozed)
	defer unsubscribe()
	start(t, q)
	receive(t, snoozed)
	assert.Equal(t, 1, count(t, q, "river_job WHERE attempt = 0 AND scheduled_at >= created_at + interval '1 hour'"))
}
