package chat

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/game"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/bus"
)

const (
	// gapPatience is how long a passage that another process has overtaken may take to arrive.
	gapPatience  = 50 * time.Millisecond
	retryAfter   = time.Second
	readTimeout  = 10 * time.Second
	roomsAtOnce  = 2000
	stretchLimit = 200
)

// rooms is those that have listeners on this process. It fills their gaps from PostgreSQL.
type rooms struct {
	frame   game.Frame
	entries func(context.Context, []db.ChatEntry) ([]Entry, error)
	heads   batch.Group[string, int64]

	mu         sync.Mutex
	byName     map[string]*room
	behind     map[*room]struct{}
	catchingUp bool
}

func newRooms(frame game.Frame, entries func(context.Context, []db.ChatEntry) ([]Entry, error)) *rooms {
	all := &rooms{frame: frame, entries: entries, byName: map[string]*room{}, behind: map[*room]struct{}{}}
	all.heads = batch.New(batch.Config[string, int64]{Run: func(ctx context.Context, names []string) ([]batch.Result[int64], error) {
		heads, err := all.readHeads(ctx, names)
		return batch.Column(names, func(name string) batch.Result[int64] { return batch.Result[int64]{Value: heads[name]} }), err
	}})
	frame.Bus.Watch(func(bus.Lapse) {
		all.mu.Lock()
		doubted := slices.Collect(maps.Values(all.byName))
		all.mu.Unlock()
		all.doubt(doubted...)
	})
	return all
}

// join returns once the listener will hear every entry from some point on. Leave must follow, whatever it returns.
func (all *rooms) join(ctx context.Context, name string, listener *Listener) error {
	all.mu.Lock()
	r := all.byName[name]
	if r == nil {
		r = &room{name: name, log: all.frame.Log, head: unknownHead}
		all.byName[name] = r
	}
	r.mu.Lock()
	listener.room, listener.place, r.listeners = r, len(r.listeners), append(r.listeners, listener)
	begun := r.head != unknownHead
	r.mu.Unlock()
	all.mu.Unlock()
	if begun {
		return nil
	}
	head, err := all.heads.Do(ctx, name)
	if err == nil && r.begin(head) {
		all.doubt(r)
	}
	return err
}

func (all *rooms) leave(listener *Listener) {
	all.mu.Lock()
	defer all.mu.Unlock()
	r := listener.room
	r.mu.Lock()
	defer r.mu.Unlock()
	end := len(r.listeners) - 1
	last := r.listeners[end]
	r.listeners[listener.place], last.place = last, listener.place
	if r.listeners = slices.Delete(r.listeners, end, end+1); end == 0 {
		delete(all.byName, r.name)
		delete(all.behind, r)
	}
}

func (all *rooms) receive(passages []passage) {
	for _, p := range passages {
		all.mu.Lock()
		r := all.byName[p.Room]
		all.mu.Unlock()
		if r != nil && (p.Unknown || r.accept(p)) {
			all.doubt(r)
		}
	}
}

// doubt has rooms compared with PostgreSQL shortly.
func (all *rooms) doubt(doubted ...*room) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, r := range doubted {
		if all.byName[r.name] == r {
			all.behind[r] = struct{}{}
		}
	}
	if !all.catchingUp && len(all.behind) > 0 {
		all.catchingUp = true
		go all.catchUp()
	}
}

func (all *rooms) catchUp() {
	for wait := gapPatience; ; {
		time.Sleep(wait)
		all.mu.Lock()
		doubted := slices.Collect(maps.Keys(all.behind))
		clear(all.behind)
		all.catchingUp = len(doubted) > 0
		all.mu.Unlock()
		if len(doubted) == 0 {
			return
		}
		wait = gapPatience
		for some := range slices.Chunk(doubted, roomsAtOnce) {
			if err := all.fill(some); err != nil {
				all.frame.Log.Warn("could not read the chat entries that this process has missed", "error", err)
				all.doubt(some...)
				wait = retryAfter
			}
		}
	}
}

func (all *rooms) fill(doubted []*room) error {
	ctx, cancel := context.WithTimeout(context.Background(), readTimeout)
	defer cancel()
	heads, err := all.readHeads(ctx, batch.Column(doubted, func(r *room) string { return r.name }))
	if err != nil {
		return err
	}
	var wanted db.ChatStretchesParams
	for _, r := range doubted {
		at, head := r.position(), heads[r.name]
		if at != unknownHead && at < head {
			wanted.Rooms, wanted.Afters, wanted.Throughs = append(wanted.Rooms, r.name), append(wanted.Afters, at), append(wanted.Throughs, min(head, at+stretchLimit))
		}
		if at == unknownHead || at+stretchLimit < head {
			all.doubt(r)
		}
	}
	if len(wanted.Rooms) == 0 {
		return nil
	}
	rows, err := db.New(all.frame.DB.Batch).ChatStretches(ctx, wanted)
	if err != nil {
		return fmt.Errorf("read chat entries: %w", err)
	}
	entries, err := all.entries(ctx, rows)
	if err != nil {
		return err
	}
	byRoom := map[string][]Entry{}
	for i, row := range rows {
		byRoom[row.Room] = append(byRoom[row.Room], entries[i])
	}
	for i, name := range wanted.Rooms {
		all.receive([]passage{{Room: name, After: wanted.Afters[i], Through: wanted.Throughs[i], Entries: byRoom[name]}})
	}
	return nil
}

func (all *rooms) readHeads(ctx context.Context, names []string) (map[string]int64, error) {
	rows, err := db.New(all.frame.DB.Batch).ChatHeads(ctx, names)
	if err != nil {
		return nil, fmt.Errorf("read the heads of chat rooms: %w", err)
	}
	heads := make(map[string]int64, len(rows))
	for _, row := range rows {
		heads[row.Room] = row.Head
	}
	return heads, nil
}
