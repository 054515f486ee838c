package chat

import (
	"log/slog"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	unknownHead = -1
	// maxEarly bounds the passages that wait for an earlier one. What is dropped is read from PostgreSQL.
	maxEarly = 256
)

// passage is all that is left of a room's entries past After, up to Through.
type passage struct {
	Room    string  `json:"room"`
	After   int64   `json:"after"`
	Through int64   `json:"through"`
	Entries []Entry `json:"entries"`
	// Unknown says only that there may be new entries.
	Unknown bool `json:"unknown,omitzero"`
}

// room puts passages, which come from several processes, in order for this one's listeners.
type room struct {
	name string
	log  *slog.Logger

	mu        sync.Mutex
	head      int64
	early     []passage
	listeners []*Listener
}

func (r *room) position() int64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.head
}

// begin sets where the room starts, unless another listener just has. It reports whether entries are missing.
func (r *room) begin(head int64) (gap bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.head == unknownHead {
		r.head = head
	}
	return r.advance()
}

// accept reports whether entries are missing.
func (r *room) accept(p passage) (gap bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	at, _ := slices.BinarySearchFunc(r.early, p.After, func(each passage, after int64) int { return int(each.After - after) })
	r.early = slices.Insert(r.early, at, p)
	gap = r.advance()
	r.early = r.early[:min(len(r.early), maxEarly)]
	return gap
}

func (r *room) advance() (gap bool) {
	done := 0
	for ; done < len(r.early) && r.early[done].After <= r.head; done++ {
		if p := r.early[done]; p.Through > r.head {
			seen, _ := slices.BinarySearchFunc(p.Entries, r.head+1, func(each Entry, seq int64) int { return int(each.Seq - seq) })
			r.broadcast(p.Entries[seen:])
			r.head = p.Through
		}
	}
	r.early = slices.Delete(r.early, 0, done)
	return len(r.early) > 0
}

// broadcast encodes each entry once, for all listeners.
func (r *room) broadcast(entries []Entry) {
	bodies, start := make([]jsontext.Value, len(entries)), 0
	for i, entry := range entries {
		var err error
		if bodies[i], err = json.Marshal(&entries[i]); err != nil {
			r.log.Error("a chat entry cannot be encoded", "room", r.name, "seq", entry.Seq, "error", err)
		}
		if entry.Type != Left && i < len(entries)-1 {
			continue
		}
		for _, listener := range r.listeners {
			listener.hear(entries[start:i+1], bodies[start:i+1])
		}
		start = i + 1
	}
}
