// Package cache is a bounded, expiring map for the hottest reads.
//
// A read takes no clock and writes nothing, so a run of them overlaps its memory accesses. Caches
// that track use for a better hit rate cost several times as much for each entry of a leaderboard.
package cache

import (
	"sync"
	"sync/atomic"
	"time"
)

// Cache keeps two generations of entries. When the young one is full or half a lifetime old, the
// old one is dropped.
type Cache[Key comparable, Value any] struct {
	generationSize int
	generationLife time.Duration
	version        atomic.Uint64

	mu         sync.RWMutex
	young, old map[Key]Value
	ageing     *time.Timer
}

// New returns a cache of at most size entries, none older than lifetime.
func New[Key comparable, Value any](size int, lifetime time.Duration) *Cache[Key, Value] {
	return &Cache[Key, Value]{generationSize: max(size/2, 1), generationLife: lifetime / 2}
}

// Get returns the value of a key, or the zero value.
func (c *Cache[Key, Value]) Get(key Key) Value {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.get(key)
}

// GetAll returns the value of each key, or the zero value.
func (c *Cache[Key, Value]) GetAll(keys []Key) []Value {
	values := make([]Value, len(keys))
	c.mu.RLock()
	defer c.mu.RUnlock()
	for i, key := range keys {
		values[i] = c.get(key)
	}
	return values
}

// Version changes with each invalidation. Read it before loading a value to Set.
func (c *Cache[Key, Value]) Version() uint64 { return c.version.Load() }

// Set stores a value, unless something was invalidated since version and so it may be outdated.
func (c *Cache[Key, Value]) Set(key Key, value Value, version uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if version != c.version.Load() {
		return
	}
	if len(c.young) >= c.generationSize {
		c.age()
	}
	if c.young == nil {
		c.young = map[Key]Value{}
	}
	if c.young[key] = value; c.ageing == nil {
		c.age()
	}
}

// Invalidate drops a key.
func (c *Cache[Key, Value]) Invalidate(key Key) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.version.Add(1)
	delete(c.young, key)
	delete(c.old, key)
}

// Clear drops every key.
func (c *Cache[Key, Value]) Clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.version.Add(1)
	c.young, c.old = nil, nil
}

func (c *Cache[Key, Value]) get(key Key) Value {
	if value, ok := c.young[key]; ok {
		return value
	}
	return c.old[key]
}

// age starts a generation. The timer stops once the cache is empty, so nothing needs closing.
func (c *Cache[Key, Value]) age() {
	if c.ageing != nil {
		c.ageing.Stop()
	}
	c.old, c.young, c.ageing = c.young, nil, nil
	if len(c.old) > 0 {
		c.ageing = time.AfterFunc(c.generationLife, func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.age()
		})
	}
}
