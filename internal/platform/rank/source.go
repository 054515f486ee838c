package rank

import (
	"context"
	"slices"

	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/id"
)

// entriesAtOnce is how many entries of the log one update may cover.
const entriesAtOnce = 64

// Source is the truth that an index follows: the present keys, and a log of whose have changed.
// A change and its entry appear together, and entries appear in order, without gaps, from a Seq of 1.
// The log may lose its oldest entries, though never the last.
type Source interface {
	// Head returns the position of the last entry.
	Head(ctx context.Context) (Position, error)
	// Log returns up to most entries, from seq on.
	Log(ctx context.Context, seq int64, most int) ([]Entry, error)
	// KeysOf returns the keys of those of the players who have one.
	KeysOf(ctx context.Context, players []id.ID) ([]Key, error)
	// KeysAfter returns up to most keys, in the order of their players.
	KeysAfter(ctx context.Context, player id.ID, most int) ([]Key, error)
}

// Entry names the players of one change.
type Entry struct {
	Position
	Players []id.ID
}

// next returns an update, of about size keys, that brings a store closer to want. There is none
// for a store that is known to have come so far along this very log.
func next(ctx context.Context, source Source, state State, want Position, size int) ([]Update, error) {
	if state == (State{Position: want}) {
		return nil, nil
	}
	most := 1
	if !state.Loading && state.Seq < want.Seq {
		most += entriesAtOnce
	}
	entries, err := source.Log(ctx, state.Seq, most)
	switch {
	case err != nil:
		return nil, err
	case len(entries) == 0 || entries[0].Position != state.Position:
		head, err := source.Head(ctx)
		return []Update{{From: state, To: State{Position: head, Loading: true}, Clear: true}}, err
	case state.Loading:
		return load(ctx, source, state, size)
	case len(entries) == 1:
		return nil, nil
	}
	return replay(ctx, source, state, entries[1:], size)
}

// load needs no snapshot: whatever changes meanwhile is in the log, after the state's position.
func load(ctx context.Context, source Source, state State, size int) ([]Update, error) {
	keys, err := source.KeysAfter(ctx, state.Through, size)
	update := Update{From: state, To: State{Position: state.Position}, Put: keys}
	if len(keys) == size {
		update.To.Loading, update.To.Through = true, keys[size-1].Player()
	}
	return []Update{update}, err
}

func replay(ctx context.Context, source Source, state State, entries []Entry, size int) ([]Update, error) {
	update := Update{From: state}
	var players []id.ID
	for i, entry := range entries {
		if i > 0 && len(players)+len(entry.Players) > size {
			break
		}
		players, update.To.Position = append(players, entry.Players...), entry.Position
	}
	players = batch.Distinct(players)
	var err error
	update.Put, err = source.KeysOf(ctx, players)
	present := make(map[id.ID]bool, len(update.Put))
	for _, key := range update.Put {
		present[key.Player()] = true
	}
	update.Removed = slices.DeleteFunc(slices.Clone(players), func(player id.ID) bool { return present[player] })
	return []Update{update}, err
}
