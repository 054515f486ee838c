package rank

import (
	"encoding/binary"

	"github.com/guildhall/guildhall/internal/platform/id"
)

const (
	fieldSize = 8
	signBit   = 1 << 63
)

// Key is an entry whose byte order is its rank order: its sort fields, then its player.
type Key string

// Field is one number that entries are sorted by.
type Field struct {
	Value      int64
	Descending bool
}

// NewKey returns the key of a player's entry.
func NewKey(player id.ID, fields ...Field) Key {
	key := make([]byte, 0, 64)
	for _, field := range fields {
		key = binary.BigEndian.AppendUint64(key, uint64(field.Value)^mask(field.Descending))
	}
	return Key(append(key, player[:]...))
}

// Player returns whose entry this is.
func (k Key) Player() (player id.ID) {
	copy(player[:], k[len(k)-len(player):])
	return player
}

// Field returns the value of sort field i.
func (k Key) Field(i int, descending bool) int64 {
	return int64(binary.BigEndian.Uint64([]byte(k[i*fieldSize:(i+1)*fieldSize])) ^ mask(descending))
}

// mask maps signed numbers to unsigned ones of the same, or the reverse, order.
func mask(descending bool) uint64 {
	if descending {
		return signBit - 1
	}
	return signBit
}
