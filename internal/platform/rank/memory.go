package rank

import (
	"context"
	"sync"
)

// Memory is a Store in this process.
type Memory struct {
	fields int

	mu    sync.Mutex
	state State
	index *Index
}

// NewMemory returns a store for keys of the given number of fields.
func NewMemory(fields int) *Memory { return &Memory{fields: fields} }

// Exchange implements Store.
func (m *Memory) Exchange(_ context.Context, request Request) (Reply, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, update := range request.Updates {
		if update.From == m.state && (update.Clear || !m.state.isLost()) {
			m.apply(update)
		}
	}
	if !m.state.reaches(request.Seq) {
		return Reply{State: m.state}, nil
	}
	return Reply{m.state, m.index.Answer(request.Queries...)}, nil
}

func (m *Memory) apply(update Update) {
	if update.Clear {
		m.index = NewIndex(m.fields)
	}
	m.index.Put(update.Put...)
	for _, player := range update.Removed {
		m.index.Remove(player)
	}
	m.state = update.To
}
