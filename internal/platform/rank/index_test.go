package rank_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/rank"
)

type entry struct {
	player id.ID
	score  int64
}

// board applies each change to an index and to a sorted slice, and compares the two.
type board struct {
	t          *testing.T
	index      *rank.Index
	model      []entry
	descending bool
}

func player(n int) id.ID { return id.ID{14: byte(n >> 8), 15: byte(n)} }

func (b *board) compare(x, y entry) int {
	if b.descending {
		x.score, y.score = y.score, x.score
	}
	return cmp.Or(cmp.Compare(x.score, y.score), id.Compare(x.player, y.player))
}

func (b *board) put(e entry) {
	b.forget(e.player)
	at, _ := slices.BinarySearchFunc(b.model, e, b.compare)
	b.model = slices.Insert(b.model, at, e)
	b.index.Put(rank.NewKey(e.player, rank.Field{Value: e.score, Descending: b.descending}))
	require.Equal(b.t, at+1, b.index.Rank(e.player))
}

func (b *board) remove(player id.ID) {
	b.forget(player)
	b.index.Remove(player)
	require.Zero(b.t, b.index.Rank(player))
	require.Nil(b.t, b.index.Get(player))
}

func (b *board) forget(player id.ID) {
	b.model = slices.DeleteFunc(b.model, func(e entry) bool { return e.player == player })
}

func (b *board) expect(keys rank.Keys, start, end int) {
	want := b.model[min(start, len(b.model)):min(end, len(b.model))]
	require.Equal(b.t, len(want), keys.Len())
	for i, e := range want {
		if got := (entry{keys.At(i).Player(), keys.At(i).Field(0, b.descending)}); got != e {
			b.t.Fatalf("rank %d is %v, want %v", start+i+1, got, e)
		}
	}
}

func (b *board) check(random *rand.Rand) {
	b.expect(b.index.Range(1, math.MaxInt), 0, len(b.model))
	start, count := random.IntN(len(b.model)+5), random.IntN(300)
	b.expect(b.index.Range(start+1, count), start, start+count)
	if start < len(b.model) {
		from, keys := b.index.Around(b.model[start].player, count)
		require.Equal(b.t, max(start-count, 0)+1, from)
		b.expect(keys, from-1, start+count+1)
		require.Equal(b.t, b.model[start].score, b.index.Get(b.model[start].player).Field(0, b.descending))
	}
}

func TestIndexMatchesASortedSlice(t *testing.T) {
	t.Parallel()
	extremes := []int64{math.MinInt64, -1, 0, 1, math.MaxInt64}
	for name, score := range map[string]func(random *rand.Rand, step int) int64{
		"random":   func(random *rand.Rand, _ int) int64 { return int64(random.Uint64()) },
		"rising":   func(_ *rand.Rand, step int) int64 { return int64(step) },
		"extremes": func(random *rand.Rand, _ int) int64 { return extremes[random.IntN(len(extremes))] },
	} {
		for _, descending := range []bool{false, true} {
			t.Run(fmt.Sprint(name, " descending=", descending), func(t *testing.T) {
				t.Parallel()
				random, b := rand.New(rand.NewPCG(1, 1)), &board{t: t, index: rank.NewIndex(1), descending: descending}
				for range 2 {
					for step := range 2500 {
						if who := player(random.IntN(800)); random.IntN(5) == 0 {
							b.remove(who)
						} else {
							b.put(entry{who, score(random, step)})
						}
						if step%25 == 0 {
							b.check(random)
						}
					}
					for len(b.model) > 0 {
						// Removing near one place empties a block between full ones.
						if b.remove(b.model[len(b.model)/2].player); len(b.model)%10 == 0 {
							b.check(random)
						}
					}
				}
			})
		}
	}
}

func TestLaterFieldsBreakTies(t *testing.T) {
	t.Parallel()
	index := rank.NewIndex(2)
	key := func(n int, score, at int64) rank.Key {
		return rank.NewKey(player(n), rank.Field{Value: score, Descending: true}, rank.Field{Value: at})
	}
	index.Put(key(1, 5, 20), key(2, 5, 10), key(3, 6, 30))
	assert.Equal(t, []int{3, 2, 1}, []int{index.Rank(player(1)), index.Rank(player(2)), index.Rank(player(3))})
	assert.Equal(t, int64(20), index.Get(player(1)).Field(1, false))
}

func TestArgumentsOutOfRangeAreClamped(t *testing.T) {
	t.Parallel()
	index := rank.NewIndex(0)
	index.Put(rank.NewKey(player(1)))
	assert.Equal(t, 1, index.Range(0, 5).Len())
	assert.Zero(t, index.Range(1, -1).Len())
	assert.Zero(t, index.Range(math.MaxInt, 5).Len())
	_, keys := index.Around(player(1), math.MaxInt)
	assert.Equal(t, 1, keys.Len())
	from, keys := index.Around(player(2), 5)
	assert.Zero(t, from+keys.Len())
}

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
