package token

import (
	"sync"
	"time"

	"github.com/guildhall/guildhall/internal/platform/id"
)

// DenyFor is how long a revocation must stay in memory: the life of the last access token that it
// covers, and a margin for one that was being issued at that moment by a host whose clock runs ahead.
const DenyFor = Lifetime + 10*time.Minute

// Revocation ends one session, all of a device's, or all that a player began in one epoch.
type Revocation struct {
	// ID is the session's, the Device's or the player's.
	ID id.ID
	// Epoch is 0 for a device.
	Epoch  int64
	Reason string
}

// Denylist holds recent revocations. Unlike a cache it never drops one early.
type Denylist struct {
	mu      sync.RWMutex
	reasons map[revoked]string
	byAge   []denial
}

type revoked struct {
	id    id.ID
	epoch int64
}

type denial struct {
	revoked
	since time.Time
}

// NewDenylist returns an empty list.
func NewDenylist() *Denylist { return &Denylist{reasons: map[revoked]string{}} }

// Add takes in revocations, and forgets those whose access tokens have all expired.
func (d *Denylist) Add(revocations ...Revocation) {
	now := time.Now()
	d.mu.Lock()
	defer d.mu.Unlock()
	for len(d.byAge) > 0 && now.Sub(d.byAge[0].since) > DenyFor {
		delete(d.reasons, d.byAge[0].revoked)
		d.byAge = d.byAge[1:]
	}
	for _, revocation := range revocations {
		key := revoked{revocation.ID, revocation.Epoch}
		if _, known := d.reasons[key]; !known {
			d.reasons[key] = revocation.Reason
			d.byAge = append(d.byAge, denial{key, now})
		}
	}
}

// Denies reports whether the subject's session has ended, and why.
func (d *Denylist) Denies(subject Subject) (reason string, denied bool) {
	d.mu.RLock()
	defer d.mu.RUnlock()
	for _, key := range [...]revoked{{subject.Session, subject.Epoch}, {Device(subject.Session), 0}, {subject.Player, subject.Epoch}} {
		if reason, denied = d.reasons[key]; denied {
			break
		}
	}
	return reason, denied
}
