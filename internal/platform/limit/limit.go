// Package limit keeps callers to a rate.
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

// Rule admits Requests at once, and then one more each Per/Requests.
type Rule struct {
	Requests int
	Per      time.Duration
}

// Key names who is limited in doing what.
type Key struct {
	Action string
	Caller [16]byte
}

// Limiter keeps one instant for each key, the time at which its allowance is whole again (the
// generic cell rate algorithm). A key with a whole allowance takes no memory.
type Limiter struct {
	factor  float64
	elapsed func() time.Duration
	seed    maphash.Seed
	shards  [shardCount]shard
}

type shard struct {
	mu      sync.Mutex
	wholeAt map[uint64]time.Duration
	sweptAt time.Duration
}

// New returns a limiter that multiplies every rule's requests by factor.
func New(factor float64) *Limiter {
	start := time.Now()
	l := &Limiter{factor: factor, seed: maphash.MakeSeed(), elapsed: func() time.Duration { return time.Since(start) }}
	for i := range l.shards {
		l.shards[i].wholeAt = make(map[uint64]time.Duration)
	}
	return l
}

// Take counts one request. If that is over the rule it counts nothing and returns how long to wait.
func (l *Limiter) Take(key Key, rule Rule) (wait time.Duration) {
	cost := time.Duration(float64(rule.Per) / max(float64(rule.Requests)*l.factor, 1))
	hash := maphash.Comparable(l.seed, key)
	now := l.elapsed()

	s := &l.shards[hash%shardCount]
	s.mu.Lock()
	defer s.mu.Unlock()
	if now-s.sweptAt > sweepEvery {
		s.sweptAt = now
		maps.DeleteFunc(s.wholeAt, func(_ uint64, at time.Duration) bool { return at <= now })
	}
	// The debt is capped so that a rule that was shortened takes effect at once.
	wholeAt := min(max(s.wholeAt[hash], now), now+rule.Per) + cost
	if wait = wholeAt - now - rule.Per; wait > 0 {
		s.wholeAt[hash] = wholeAt - cost
		return wait
	}
	s.wholeAt[hash] = wholeAt
	return 0
}
