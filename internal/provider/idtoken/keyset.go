package idtoken

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/go-jose/go-jose/v4"
	"golang.org/x/sync/singleflight"

	"github.com/guildhall/guildhall/internal/provider"
)

const (
	// keyLifetime bounds how long a key works after its issuer has withdrawn it.
	keyLifetime = time.Hour
	// fetchInterval keeps tokens with invented key ids from becoming as many calls.
	fetchInterval = 10 * time.Second
	// patience is how long a token with a known key waits for a newer set.
	patience = time.Second
)

// keySet caches an issuer's keys, and keeps them for as long as it can get no others.
type keySet struct {
	source keySource
	now    func() time.Time
	flight singleflight.Group
	latest atomic.Pointer[snapshot]
}

// snapshot holds the keys of the last fetch that worked, and the outcome of the last one tried.
type snapshot struct {
	keys      []jose.JSONWebKey
	staleAt   time.Time
	nextFetch time.Time
	failure   error
}

func newKeySet(source keySource) *keySet {
	s := &keySet{source: source, now: time.Now}
	s.latest.Store(&snapshot{})
	return s
}

// find returns the keys with the id, or none if the issuer has none. It fails if it cannot tell.
func (s *keySet) find(ctx context.Context, id string) ([]jose.JSONWebKey, error) {
	cached := s.latest.Load()
	known := cached.withID(id)
	// Without an id, nothing shows that the issuer has changed its key, so the cache is never fresh.
	if len(known) > 0 && id != "" && s.now().Before(cached.staleAt) {
		return known, nil
	}
	if len(known) > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, patience)
		defer cancel()
	}
	// Others share the fetch, so it outlives this caller; the client's timeout ends it.
	refreshed := s.flight.DoChan("", func() (any, error) { return nil, s.refresh(context.WithoutCancel(ctx)) })
	var failure error
	select {
	case result := <-refreshed:
		failure = result.Err
	case <-ctx.Done():
		failure = provider.Unavailable(ctx.Err())
	}
	if known = s.latest.Load().withID(id); len(known) > 0 {
		return known, nil
	}
	return nil, failure
}

// refresh fetches the keys unless it is too soon, when the last outcome stands.
func (s *keySet) refresh(ctx context.Context) error {
	next := *s.latest.Load()
	if s.now().Before(next.nextFetch) {
		return next.failure
	}
	if keys, err := s.source.fetch(ctx); err != nil {
		failure := provider.Unavailable(err)
		failure.RetryAfter = max(failure.RetryAfter, fetchInterval)
		next.failure = failure
	} else {
		next = snapshot{keys: keys, staleAt: s.now().Add(keyLifetime)}
	}
	next.nextFetch = s.now().Add(fetchInterval)
	s.latest.Store(&next)
	return next.failure
}

// withID returns every key for an empty id, as an issuer with one key need not name it.
func (s *snapshot) withID(id string) (keys []jose.JSONWebKey) {
	for _, key := range s.keys {
		if id == "" || key.KeyID == id {
			keys = append(keys, key)
		}
	}
	return keys
}
