package rank

import (
	"encoding/binary"
	"hash/maphash"

	"github.com/guildhall/guildhall/internal/platform/id"
)

const (
	fieldSize  = 8
	playerSize = len(id.ID{})
	signBit    = 1 << 63
)

// Key is an entry whose byte order is its rank order: its sort fields, then its player.
type Key []byte

// Field is one number that entries are sorted by.
type Field struct {
	Value      int64
	Descending bool
}

// NewKey returns the key of a player's entry.
func NewKey(player id.ID, fields ...Field) Key {
	key := make(Key, 0, keyWidth(len(fields)))
	for _, field := range fields {
		key = binary.BigEndian.AppendUint64(key, uint64(field.Value)^mask(field.Descending))
	}
	return append(key, player[:]...)
}

func keyWidth(fields int) int { return fields*fieldSize + playerSize }

// Player returns whose entry this is.
func (k Key) Player() id.ID { return id.ID(k[len(k)-playerSize:]) }

// Field returns the value of sort field i.
func (k Key) Field(i int, descending bool) int64 {
	return int64(binary.BigEndian.Uint64(k[i*fieldSize:]) ^ mask(descending))
}

// mask maps signed numbers to unsigned ones of the same, or the reverse, order.
func mask(descending bool) uint64 {
	if descending {
		return signBit - 1
	}
	return signBit
}

// Keys is keys of one width, packed end to end.
type Keys struct {
	packed []byte
	width  int
}

// Len returns how many keys there are.
func (k Keys) Len() int { return len(k.packed) / k.width }

// At returns key i.
func (k Keys) At(i int) Key { return k.packed[i*k.width : (i+1)*k.width] }

var digestSeed = maphash.MakeSeed()

// Digest tells runs of keys apart, within one process.
func (k Keys) Digest() uint64 { return maphash.Bytes(digestSeed, k.packed) }
