package limit

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestACallerWaitsForItselfAndNobodyElse(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		turnstile, busy, other := NewTurnstile(1), [16]byte{1}, [16]byte{2}
		require.NoError(t, turnstile.Enter(t.Context(), busy))
		require.NoError(t, turnstile.Enter(t.Context(), other))
		impatient, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		require.ErrorIs(t, turnstile.Enter(impatient, busy), context.DeadlineExceeded)

		entered := make(chan error, 1)
		go func() { entered <- turnstile.Enter(t.Context(), busy) }()
		synctest.Wait()
		assert.Empty(t, entered)
		turnstile.Leave(busy)
		require.NoError(t, <-entered)

		turnstile.Leave(busy)
		turnstile.Leave(other)
		assert.Empty(t, turnstile.lanes)
	})
}
