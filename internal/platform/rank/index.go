// Package rank answers "who is at rank n" and "what is this player's rank" from memory.
package rank

import (
	"sort"
	"sync"
	"sync/atomic"

	"github.com/tidwall/btree"

	"github.com/guildhall/guildhall/internal/platform/id"
)

// TopSize is how many leading ranks TopVersion watches.
const TopSize = 100

// Index holds at most one key for each player, in order. Ranks start at 1.
type Index struct {
	mu         sync.RWMutex
	order      *btree.BTreeG[Key]
	keys       map[id.ID]Key
	topVersion atomic.Uint64
}

// NewIndex returns an empty index.
func NewIndex() *Index {
	less := func(a, b Key) bool { return a < b }
	return &Index{order: btree.NewBTreeGOptions(less, btree.Options{NoLocks: true}), keys: make(map[id.ID]Key)}
}

// Put adds the keys, each in place of its player's former one.
func (x *Index) Put(keys ...Key) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, key := range keys {
		x.remove(key.Player())
		x.touch(key)
		x.order.Set(key)
		x.keys[key.Player()] = key
	}
}

// Remove takes a player out.
func (x *Index) Remove(player id.ID) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.remove(player)
}

// Get returns a player's key.
func (x *Index) Get(player id.ID) (Key, bool) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	key, ok := x.keys[player]
	return key, ok
}

// Range returns up to count keys from the given rank on.
func (x *Index) Range(from, count int) []Key {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.span(from, count)
}

// Rank returns a player's rank, or 0 for none.
func (x *Index) Rank(player id.ID) int {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.rank(player)
}

// Around returns a player's rank, or 0 for none, and the keys from each ranks above to each below.
func (x *Index) Around(player id.ID, each int) (rank int, keys []Key) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	if rank = x.rank(player); rank == 0 {
		return 0, nil
	}
	from := max(rank-each, 1)
	return rank, x.span(from, rank+each-from+1)
}

// TopVersion changes whenever the first TopSize ranks, or whether there are more, may have changed.
func (x *Index) TopVersion() uint64 { return x.topVersion.Load() }

func (x *Index) rank(player id.ID) int {
	key, ok := x.keys[player]
	if !ok {
		return 0
	}
	return 1 + sort.Search(x.order.Len(), func(i int) bool {
		at, _ := x.order.GetAt(i)
		return at >= key
	})
}

func (x *Index) span(from, count int) []Key {
	first, ok := x.order.GetAt(from - 1)
	if !ok {
		return nil
	}
	keys := make([]Key, 0, min(count, x.order.Len()))
	x.order.Ascend(first, func(key Key) bool {
		keys = append(keys, key)
		return len(keys) < count
	})
	return keys
}

func (x *Index) remove(player id.ID) {
	if former, ok := x.keys[player]; ok {
		x.touch(former)
		x.order.Delete(former)
		delete(x.keys, player)
	}
}

func (x *Index) touch(key Key) {
	if beyond, ok := x.order.GetAt(TopSize); !ok || key <= beyond {
		x.topVersion.Add(1)
	}
}
