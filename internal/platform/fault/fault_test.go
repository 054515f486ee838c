package fault_test

import (
	"fmt"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/platform/fault"
)

func TestUnderBuildsAPathWithoutChangingTheOriginal(t *testing.T) {
	t.Parallel()
	original := fault.Field("amount", "is required")
	require.EqualError(t, fault.Under("rewards", fault.Under(fault.Item("", 2), original)), "rewards[2].amount: is required")
	assert.Equal(t, "amount", original.Field)
	require.NoError(t, fault.Under("rewards", nil))
	assert.Equal(t, io.EOF, fault.Under("rewards", io.EOF))
}

func TestACauseIsLoggedButNotShown(t *testing.T) {
	t.Parallel()
	err := fault.Retry(io.EOF)
	require.ErrorIs(t, err, io.EOF)
	assert.Contains(t, err.Error(), "EOF")
	assert.NotContains(t, err.Detail(), "EOF")
	assert.True(t, fault.Is(fmt.Errorf("save: %w", err), "unavailable"))
	assert.False(t, fault.Is(err, "invalid_field"))
}
