package rank

import (
	"context"
	"sync/atomic"
	"time"
)

const (
	standbyChunk = 50_000
	standbyFor   = 30 * time.Second
	loadTimeout  = 10 * time.Minute
)

// standby answers while Redis cannot. It reads the source whole once and then follows its log,
// where counting the better scores would read it whole for every batch of requests.
type standby struct {
	source Source
	fields int
	keep   time.Duration
	store  atomic.Pointer[Memory]
	// release frees the store once it has gone unused for a while.
	release *time.Timer
}

func (s *standby) isHeld() bool { return s.store.Load() != nil }

func (s *standby) free() { s.store.Store(nil) }

// answer takes one caller at a time.
func (s *standby) answer(ctx context.Context, request Request, want Position) ([]Answer, error) {
	if s.release != nil {
		s.release.Stop()
	}
	defer func() { s.release = time.AfterFunc(s.keep, s.free) }()
	store := s.store.Load()
	if store == nil {
		store = NewMemory(s.fields)
		s.store.Store(store)
	}
	// A large source may take longer than the requests that happen to need it first.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), loadTimeout)
	defer cancel()
	return pursuit{source: s.source, store: store, chunk: standbyChunk}.answer(ctx, request, want)
}
