package rank

import (
	"context"
	"errors"
	"time"
)

const repairEvery = 250 * time.Millisecond

// Repair brings the index in Redis up to date in the background, unless that has just been tried.
// Its progress is kept with the index, so any process goes on where another has stopped.
func (f *Follower) Repair() {
	if last := f.repairedAt.Load(); last != nil && time.Since(*last) < repairEvery || f.repairing.Swap(true) {
		return
	}
	go func() {
		ctx, cancel := context.WithTimeout(context.Background(), loadTimeout)
		defer cancel()
		if err := f.repair(ctx); err == nil {
			f.unready.Store(false)
		} else if !errors.Is(err, errUnready) {
			f.monitor.log.DebugContext(ctx, "could not repair a rank index", "index", f.shared.keys[0], "error", err)
		}
		f.repairedAt.Store(new(time.Now()))
		f.repairing.Store(false)
	}()
}

func (f *Follower) repair(ctx context.Context) error {
	counted := f.clearsOnce()
	claimed := func(ctx context.Context, update Update) error {
		if ours, err := f.shared.claim(ctx); err != nil {
			return err
		} else if !ours {
			return errUnready
		}
		return counted(ctx, update)
	}
	// The log grows meanwhile, but by less in each round.
	for reached := (Position{}); ; {
		head, err := f.source.Head(ctx)
		if err != nil || reached.Seq > 0 && head.Seq-reached.Seq < nearEntries/2 {
			return err
		}
		if _, err := (pursuit{f.source, f.shared, redisChunk, claimed}).answer(ctx, Request{}, head); err != nil {
			return err
		}
		reached = head
	}
}
