package idtoken

import (
	"sync/atomic"
	"time"
)

const (
	KeyLifetime   = keyLifetime
	FetchInterval = fetchInterval
)

// StopClock stops the key cache's clock, and returns a function that moves it.
func (v *Verifier) StopClock() (advance func(time.Duration)) {
	var passed atomic.Int64
	start := time.Now()
	v.keys.now = func() time.Time { return start.Add(time.Duration(passed.Load())) }
	return func(by time.Duration) { passed.Add(int64(by)) }
}
