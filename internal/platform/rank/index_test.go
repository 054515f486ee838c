package rank_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/platform/rank"
)

func TestTopVersionWatchesOnlyTheTop(t *testing.T) {
	t.Parallel()
	index := rank.NewIndex(1)
	changes := func(change func()) bool {
		before := index.TopVersion()
		change()
		return index.TopVersion() != before
	}
	put := func(n, score int) bool {
		return changes(func() { index.Put(rank.NewKey(player(n), rank.Field{Value: int64(score)})) })
	}
	for n := 1; n <= rank.TopSize+1; n++ {
		require.True(t, put(n, n), "the entry after the top shows that there are more")
	}
	assert.False(t, put(500, 500))
	assert.False(t, put(500, 400))
	assert.True(t, put(500, 0), "entering")
	assert.True(t, put(500, 500), "leaving")
	assert.False(t, changes(func() { index.Remove(player(500)) }))
	assert.True(t, changes(func() { index.Remove(player(rank.TopSize + 1)) }))
}
