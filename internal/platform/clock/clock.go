// Package clock tells a game's time.
package clock

import (
	"sync/atomic"
	"time"
)

// Clock is real time plus an offset that rehearsals add to.
type Clock struct {
	source            func() time.Time
	offset, lastStamp atomic.Int64
}

// New returns a clock that reads source, which is time.Now outside tests.
func New(source func() time.Time) *Clock { return &Clock{source: source} }

// Now returns the game's time in UTC, at PostgreSQL's precision.
func (c *Clock) Now() time.Time { return c.At(c.Offset()) }

// Stamp returns the time in Unix microseconds, and never the same one twice.
func (c *Clock) Stamp() int64 {
	now := c.Now().UnixMicro()
	for {
		last := c.lastStamp.Load()
		if next := max(now, last+1); c.lastStamp.CompareAndSwap(last, next) {
			return next
		}
	}
}

// At returns what the time would be with the given offset.
func (c *Clock) At(offset time.Duration) time.Time {
	return c.source().Add(offset).UTC().Truncate(time.Microsecond)
}

// Offset returns how far the game is ahead of real time.
func (c *Clock) Offset() time.Duration { return time.Duration(c.offset.Load()) }

// RaiseOffset adopts a stored offset. A smaller one is an old reading, and is ignored.
func (c *Clock) RaiseOffset(offset time.Duration) {
	for {
		known := c.offset.Load()
		if int64(offset) <= known || c.offset.CompareAndSwap(known, int64(offset)) {
			return
		}
	}
}
