package token

import (
	"sync"
	"time"

	"github.com/guildhall/guildhall/internal/platform/id"
)

// DenyFor is how long a revocation must stay in memory: the life of the last access token that it
// covers, and a margin for one that was being issued at that moment by a host whose clock runs ahead.
const DenyFor = Lifetime + 10*time.Minute

// Revocation ends one session, or all that a player began in one epoch.
type Revocation struct {
	// ID is the session's or the player's.
	ID    id.ID
	Epoch int64
}

// Denylist holds recent revocations. Unlike a cache it never drops one early.
type Denylist struct {
	mu      sync.RWMutex
	revoked map[Revocation]bool
	byAge   []denial
}

type denial struct {
	Revocation
	since time.Time
}

// NewDenylist returns an empty list.
func NewDenylist() *Denylist { return &Denylist{revoked: map[Revocation]bool{}} }

// Add takes in revocations, and forgets those whose access tokens have all expired.
func (d *Denylist) Add(revocations ...Revocation) {
	now := time.Now()
	d.mu.Lock()
	defer d.mu.Unlock()
	for len(d.byAge) > 0 && now.Sub(d.byAge[0].since) > DenyFor {
		delete(d.revoked, d.byAge[0].Revocation)
		d.byAge = d.byAge[1:]
	}
	for _, revocation := range revocations {
		if !d.revoked[revocation] {
			d.revoked[revocation] = true
			d.byAge = append(d.byAge, denial{revocation, now})
		}
	}
}

// Denies reports whether the subject's session has ended.
func (d *Denylist) Denies(subject Subject) bool {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return d.revoked[Revocation{subject.Session, subject.Epoch}] || d.revoked[Revocation{subject.Player, subject.Epoch}]
}
