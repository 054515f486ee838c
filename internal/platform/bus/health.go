package bus

import (
	"sync"
	"time"

	"github.com/guildhall/guildhall/internal/platform/id"
)

const (
	silentAfter = 4 * beatEvery
	// forgetAfter is when a silent process counts as dead. Should it return, it tells of its losses.
	forgetAfter = time.Minute
)

// health works out whether this process hears all that the others say.
type health struct {
	tell func(Lapse)
	// lapsed belongs to assess.
	lapsed bool

	mu         sync.Mutex
	deaf, lost bool
	peers      map[id.ID]peer
	since      time.Time
}

type peer struct {
	number  uint64
	heardAt time.Time
}

func newHealth(tell func(Lapse)) *health {
	return &health{tell: tell, peers: map[id.ID]peer{}, since: time.Now()}
}

func (h *health) listening(connected bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.deaf, h.lost = !connected, h.lost || !connected
}

func (h *health) missed() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.lost = true
}

// heard reports whether the parcel is in order. One whose sender gave up on it can come after later ones.
func (h *health) heard(received parcel) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	last, known := h.peers[received.From]
	switch {
	case !known:
		// It may be in the middle of its numbers. What it lost before this process listened is no loss here.
		h.lost = h.lost || received.LossAge != 0 && received.LossAge <= time.Since(h.since).Microseconds()
	case received.Number <= last.number:
		return false
	case received.Number > last.number+1:
		h.lost = true
	}
	if h.peers[received.From] = (peer{received.Number, time.Now()}); received.Last {
		delete(h.peers, received.From)
	}
	return true
}

// assess tells the watchers, so at most once a second.
func (h *health) assess(now time.Time) {
	broken, lost := h.state(now)
	switch {
	case broken && !h.lapsed:
		h.tell(Began)
	case broken:
		h.tell(Lasts)
	case h.lapsed || lost:
		h.tell(Ended)
	}
	h.lapsed = broken
}

func (h *health) state(now time.Time) (broken, lost bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for process, last := range h.peers {
		if silence := now.Sub(last.heardAt); silence > forgetAfter {
			delete(h.peers, process)
		} else if silence > silentAfter {
			broken = true
		}
	}
	lost, h.lost = h.lost, false
	return broken || h.deaf, lost
}
