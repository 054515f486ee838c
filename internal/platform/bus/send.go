package bus

import (
	"context"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/redis/go-redis/v9"

	"github.com/guildhall/guildhall/internal/platform/rds"
)

func (l *link) enqueue(next letter, unfit error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case unfit != nil:
		l.log.Error("a message cannot be put on the bus", "topic", next.Topic, "error", unfit)
		l.skip()
	case l.queuedBytes > maxQueuedBytes:
		l.skip()
	default:
		l.queue, l.queuedBytes = append(l.queue, next), l.queuedBytes+len(next.Payload)
	}
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

// skip leaves a gap in the numbers, for something that was not sent. The caller holds the mutex.
func (l *link) skip() { l.number, l.lostAt = l.number+1, time.Now() }

// post sends whatever has gathered during the last send, and an empty parcel as a sign of life.
func (l *link) post(ctx context.Context) {
	beat := time.NewTicker(beatEvery)
	defer beat.Stop()
	for {
		for more := true; more; {
			stopping := ctx.Err() != nil // Read first, or what is published during pack would be left behind.
			var next parcel
			next, more = l.pack()
			next.Last = stopping && !more
			if l.send(ctx, next); next.Last {
				return
			}
		}
		select {
		case <-l.wake:
		case <-beat.C:
		case <-ctx.Done():
		}
	}
}

func (l *link) send(ctx context.Context, next parcel) {
	encoded, err := json.Marshal(next)
	if err == nil {
		err = rds.Do(ctx, l.redis, "bus", func(ctx context.Context, r *redis.Client) error { return r.Publish(ctx, l.channel, encoded).Err() })
	}
	if err != nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.skip()
	}
}

func (l *link) pack() (next parcel, more bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	count, size := 0, 0
	for ; count < len(l.queue) && size < maxParcelBytes; count++ {
		size += len(l.queue[count].Payload)
	}
	l.number++
	next = parcel{From: l.self, Number: l.number, Letters: l.queue[:count]}
	if !l.lostAt.IsZero() {
		next.LossAge = max(time.Since(l.lostAt).Microseconds(), 1)
	}
	if l.queue, l.queuedBytes = l.queue[count:], l.queuedBytes-size; len(l.queue) == 0 {
		l.queue = nil
	}
	return next, l.queue != nil
}
