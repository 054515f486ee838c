package token

import (
	"encoding/binary"
	"math/rand/v2"
	"unique"

	"github.com/guildhall/guildhall/internal/platform/id"
)

// deviceAt is where the half of a session's id begins that stands for its device.
const deviceAt = 8

// Subject is whom a token was issued to.
type Subject struct {
	Player  id.ID
	Session id.ID
	// Epoch counts how often the player had been signed out everywhere when the session began.
	Epoch int64

	// client is interned, since the cache holds many subjects and a game has few builds.
	client unique.Handle[Client]
}

// Client is the build that a session runs on, as it says itself.
type Client struct{ Package, Version string }

// NewSession returns the id of a new session on the device that has this tag.
func NewSession(tag id.ID) id.ID {
	binary.BigEndian.PutUint64(tag[:deviceAt], rand.Uint64()|1)
	return tag
}

// Device returns what a device's tag and the ids of all its sessions have in common.
func Device(tag id.ID) id.ID {
	clear(tag[:deviceAt])
	return tag
}

// CallerID returns the player, by whom requests are limited and logged.
func (s Subject) CallerID() id.ID { return s.Player }

// On returns the subject on another build.
func (s Subject) On(client Client) Subject {
	if s.client = (unique.Handle[Client]{}); client != (Client{}) {
		s.client = unique.Make(client)
	}
	return s
}

// Client returns the session's build.
func (s Subject) Client() Client {
	if s.client == (unique.Handle[Client]{}) {
		return Client{}
	}
	return s.client.Value()
}
