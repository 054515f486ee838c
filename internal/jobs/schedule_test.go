package jobs

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/riverqueue/river"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/platform/pg"
)

func TestSweepsArePromptedAtStartAndByTheClockDespiteAnOrphan(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	q.Sweep("sweep", "", func(context.Context) error { return nil })
	q.Every("daily", "", 24*time.Hour, func(context.Context) error { return nil })
	commit(t, q, func(tx *pg.Tx) error { return q.BringForward(t.Context(), tx, time.Hour) })
	require.Equal(t, 1, count(t, q, "river_job"))
	_, err := q.pool.Exec(t.Context(), "UPDATE river_job SET state = 'running', attempt = 1, attempted_at = now()")
	require.NoError(t, err)

	finished := start(t, q)
	require.GreaterOrEqual(t, count(t, q, "river_job WHERE kind = 'sweep'"), 2, "Start does not wait for a leader")
	for job := finished(); job.Kind != "sweep"; job = finished() {
		assert.Equal(t, "daily", job.Kind)
	}
}

func TestASweepWaitsForTheOneBeforeIt(t *testing.T) {
	t.Parallel()
	q, began, gate := newQueue(t), make(chan struct{}, 10), make(chan struct{})
	q.Sweep("sweep", "", func(context.Context) error {
		began <- struct{}{}
		<-gate
		return nil
	})
	snoozed, unsubscribe := River(q).Subscribe(river.EventKindJobSnoozed)
	defer unsubscribe()
	start(t, q)
	receive(t, began)

	done := make(chan error, 1)
	go func() { done <- q.Run(t.Context(), "sweep") }()
	receive(t, snoozed)
	assert.Empty(t, began, "sweeps do not overlap")
	assert.Empty(t, done)
	close(gate)
	require.NoError(t, receive(t, done))
	assert.NotEmpty(t, began)
}

func TestASweepWaitsForAnotherProcessUntilThatDies(t *testing.T) {
	t.Parallel()
	q, began := newQueue(t), make(chan struct{}, 100)
	sweep := q.Sweep("sweep", "", func(context.Context) error {
		began <- struct{}{}
		return nil
	})
	other := pg.NewTurns(q.pool)
	_, err := other.Try(t.Context(), "sweep")
	require.NoError(t, err)
	for range 3 {
		commit(t, q, func(tx *pg.Tx) error { return sweep.promptUnlessWaiting(t.Context(), tx) })
	}
	require.Equal(t, 1, count(t, q, "river_job"), "nudges do not pile up")

	snoozed, unsubscribe := River(q).Subscribe(river.EventKindJobSnoozed)
	defer unsubscribe()
	start(t, q)
	receive(t, snoozed)
	assert.Empty(t, began)
	other.Close(t.Context())
	receive(t, began)
}

func TestRunReportsTheOutcome(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	q.Every("good", "", 24*time.Hour, func(context.Context) error { return nil })
	q.Every("bad", "", 24*time.Hour, func(context.Context) error { return errors.New("out of ink") })
	start(t, q)
	require.NoError(t, q.Run(t.Context(), "good"))
	require.ErrorContains(t, q.Run(t.Context(), "bad"), "out of ink")
	require.ErrorContains(t, q.Run(t.Context(), "other"), "there are: good, bad")
}
