package limit

import (
	"hash/maphash"
	"maps"
	"sync"
	"time"
)

const (
	shardCount = 64
	sweepEvery = 10 * time.Second
)

// local counts in this process's memory. Its instants are times since the limiter was made.
type local struct {
	seed   maphash.Seed
	shards [shardCount]shard
}

type shard struct {
	mu      sync.Mutex
	wholeAt map[uint64]time.Duration
	sweptAt time.Duration
}

func newLocal() *local {
	l := &local{seed: maphash.MakeSeed()}
	for i := range l.shards {
		l.shards[i].wholeAt = make(map[uint64]time.Duration)
	}
	return l
}

func (l *local) find(key Key) (s *shard, hash uint64) {
	hash = maphash.Comparable(l.seed, key)
	return &l.shards[hash%shardCount], hash
}

// take also reports whether the key's rule has been shortened since it was last used.
func (l *local) take(c charge, now time.Duration) (wait time.Duration, shortened bool) {
	s, hash := l.find(c.key)
	s.mu.Lock()
	defer s.mu.Unlock()
	if now-s.sweptAt > sweepEvery {
		s.sweptAt = now
		maps.DeleteFunc(s.wholeAt, func(_ uint64, at time.Duration) bool { return at <= now })
	}
	// The debt is capped so that a rule that was shortened takes effect at once.
	debt := max(s.wholeAt[hash]-now, 0)
	wholeAt := now + min(debt, c.per) + c.cost
	if wait = wholeAt - now - c.per; wait > 0 {
		s.wholeAt[hash] = wholeAt - c.cost
		return wait, debt > c.per
	}
	if !c.dry {
		s.wholeAt[hash] = wholeAt
	}
	return 0, false
}

// refuseUntil sets the key's debt to that at which the charge is next admitted at the given instant.
func (l *local) refuseUntil(c charge, until time.Duration) {
	s, hash := l.find(c.key)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.wholeAt[hash] = until + c.per - c.cost
}
