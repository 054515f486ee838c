package stomp

import (
	"strconv"
	"strings"
	"time"
)

const (
	// ownBeats is the server's side of the agreement: any pace down to a second.
	ownBeats    = "1000,1000"
	fastestBeat = time.Second
	missedBeats = 3
	// A hidden browser tab may run its timers only once a minute, whatever pace it has promised.
	browserBeat     = 10 * time.Second
	browserPatience = 75 * time.Second
)

// heart is a socket's heart-beats. Zero turns a direction off.
type heart struct {
	// patience is for how long the client may be silent.
	patience time.Duration
	// pace and quiet count patrols: those between two beats, and those since the last write.
	pace, quiet int64
}

func agreeOnBeats(offer string) (h heart, _ error) {
	if offer == "" {
		return h, nil
	}
	first, second, _ := strings.Cut(offer, ",")
	sends, sendsErr := strconv.ParseUint(strings.TrimSpace(first), 10, 32)
	wants, wantsErr := strconv.ParseUint(strings.TrimSpace(second), 10, 32)
	if sendsErr != nil || wantsErr != nil {
		return h, malformed("expected heart-beat as two numbers of milliseconds, such as 10000,10000")
	}
	if every := max(time.Duration(sends)*time.Millisecond, fastestBeat); sends > 0 {
		if h.patience = missedBeats * every; every >= browserBeat {
			h.patience = max(h.patience, browserPatience)
		}
	}
	if wants > 0 {
		h.pace = int64(max(time.Duration(wants)*time.Millisecond, fastestBeat) / patrolEvery)
	}
	return h, nil
}

// beatIsDue is asked at each patrol.
func (h *heart) beatIsDue() bool {
	h.quiet++
	return h.pace > 0 && h.quiet >= h.pace
}
