package token

import (
	"sync"
	"time"

	"github.com/guildhall/guildhall/internal/platform/id"
)

// DenyFor is how long an ended session must be remembered: its last token's life, and a margin
// for one that was being issued at that moment by a host whose clock runs ahead.
const DenyFor = Lifetime + 10*time.Minute

// Denylist holds ended sessions. Unlike a cache it never drops one early.
type Denylist struct {
	mu       sync.RWMutex
	sessions map[id.ID]struct{}
	byAge    []denial
}

type denial struct {
	session id.ID
	since   time.Time
}

// NewDenylist returns an empty list.
func NewDenylist() *Denylist { return &Denylist{sessions: make(map[id.ID]struct{})} }

// Add denies the sessions, and forgets those whose tokens have all expired.
func (d *Denylist) Add(sessions []id.ID) {
	now := time.Now()
	d.mu.Lock()
	defer d.mu.Unlock()
	for len(d.byAge) > 0 && now.Sub(d.byAge[0].since) > DenyFor {
		delete(d.sessions, d.byAge[0].session)
		d.byAge = d.byAge[1:]
	}
	for _, session := range sessions {
		if _, known := d.sessions[session]; !known {
			d.sessions[session] = struct{}{}
			d.byAge = append(d.byAge, denial{session, now})
		}
	}
}

// Has reports whether the session has ended.
func (d *Denylist) Has(session id.ID) bool {
	d.mu.RLock()
	defer d.mu.RUnlock()
	_, denied := d.sessions[session]
	return denied
}
