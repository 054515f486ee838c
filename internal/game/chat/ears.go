package chat

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/game"
	"github.com/guildhall/guildhall/internal/game/social"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/bus"
	"github.com/guildhall/guildhall/internal/platform/id"
)

// ear is whom a listening player has blocked.
type ear struct {
	player id.ID
	// blocked is sorted, and nil until it has been read.
	blocked atomic.Pointer[[]id.ID]
	// The lock of the ears guards the rest.
	listeners, changes int
}

// sift leaves out the messages of blocked players.
func (e *ear) sift(entries []Entry, bodies []jsontext.Value) (kept []jsontext.Value) {
	blocked := *e.blocked.Load()
	if len(blocked) == 0 {
		return bodies
	}
	for i, entry := range entries {
		if _, found := slices.BinarySearchFunc(blocked, entry.Player, id.Compare); !found || entry.Type != Said {
			kept = append(kept, bodies[i])
		}
	}
	return kept
}

// ears has the ear of each player who listens on this process.
type ears struct {
	frame      game.Frame
	topic      *bus.Topic[social.BlockChange]
	loads      batch.Group[*ear, struct{}]
	refreshing atomic.Bool
	outdated   atomic.Bool

	mu       sync.Mutex
	byPlayer map[id.ID]*ear
}

func newEars(frame game.Frame) *ears {
	all := &ears{frame: frame, byPlayer: map[id.ID]*ear{}}
	all.topic = bus.Declare(frame.Bus, "blocks", all.apply)
	all.loads = batch.New(batch.Config[*ear, struct{}]{Run: func(ctx context.Context, some []*ear) ([]batch.Result[struct{}], error) {
		return make([]batch.Result[struct{}], len(some)), all.load(ctx, some)
	}})
	frame.Bus.Watch(func(bus.Lapse) {
		if all.outdated.Store(true); !all.refreshing.Swap(true) {
			go all.refresh()
		}
	})
	return all
}

func (all *ears) open(player id.ID) *ear {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byPlayer[player] == nil {
		all.byPlayer[player] = &ear{player: player}
	}
	all.byPlayer[player].listeners++
	return all.byPlayer[player]
}

func (all *ears) close(e *ear) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if e.listeners--; e.listeners == 0 {
		delete(all.byPlayer, e.player)
	}
}

func (all *ears) prime(ctx context.Context, e *ear) (err error) {
	if e.blocked.Load() == nil {
		_, err = all.loads.Do(ctx, e)
	}
	return err
}

func (all *ears) announce(change social.BlockChange) { all.topic.Publish(change) }

func (all *ears) apply(change social.BlockChange) {
	all.mu.Lock()
	defer all.mu.Unlock()
	e := all.byPlayer[change.Player]
	if e == nil {
		return
	}
	if e.changes++; e.blocked.Load() == nil {
		return
	}
	blocked := slices.Clone(*e.blocked.Load())
	if at, found := slices.BinarySearchFunc(blocked, change.Other, id.Compare); found && !change.Blocked {
		blocked = slices.Delete(blocked, at, at+1)
	} else if !found && change.Blocked {
		blocked = slices.Insert(blocked, at, change.Other)
	}
	e.blocked.Store(&blocked)
}

// load reads again for an ear that changed while it was being read.
func (all *ears) load(ctx context.Context, some []*ear) error {
	for len(some) > 0 {
		all.mu.Lock()
		changes := batch.Column(some, func(e *ear) int { return e.changes })
		all.mu.Unlock()
		rows, err := db.New(all.frame.DB.Batch).BlockedBy(ctx, batch.Column(some, func(e *ear) id.ID { return e.player }))
		if err != nil {
			return fmt.Errorf("read blocks: %w", err)
		}
		blocked := map[id.ID][]id.ID{}
		for _, row := range rows {
			blocked[row.PlayerID] = append(blocked[row.PlayerID], row.BlockedID)
		}
		var changed []*ear
		all.mu.Lock()
		for i, e := range some {
			if e.changes == changes[i] {
				e.blocked.Store(new(blocked[e.player]))
			} else {
				changed = append(changed, e)
			}
		}
		all.mu.Unlock()
		some = changed
	}
	return nil
}

// refresh reads every ear, after a lapse of the bus, until that has succeeded since the last.
func (all *ears) refresh() {
	for all.outdated.Swap(false) {
		all.mu.Lock()
		every := slices.Collect(maps.Values(all.byPlayer))
		all.mu.Unlock()
		for some := range slices.Chunk(every, roomsAtOnce) {
			ctx, cancel := context.WithTimeout(context.Background(), readTimeout)
			if all.load(ctx, some) != nil {
				all.outdated.Store(true)
			}
			cancel()
		}
		time.Sleep(retryAfter)
	}
	if all.refreshing.Store(false); all.outdated.Load() && !all.refreshing.Swap(true) {
		go all.refresh()
	}
}
