package web

import "sync/atomic"

// Readiness says whether this process may serve a game.
type Readiness struct {
	open atomic.Bool
	// takeOver runs before each opening, since another process may have served the game meanwhile.
	takeOver func()
}

// Load reports whether the game may be served.
func (r *Readiness) Load() bool { return r.open.Load() }

// Store opens or shuts the gate.
func (r *Readiness) Store(open bool) {
	if open {
		r.takeOver()
	}
	r.open.Store(open)
}
