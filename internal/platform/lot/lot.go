// Package lot draws from the operating system's cryptographic source.
package lot

import (
	cryptorand "crypto/rand"
	"encoding/binary"
	"math/rand/v2"
)

type source struct{}

func (source) Uint64() uint64 {
	var bytes [8]byte
	cryptorand.Read(bytes[:])
	return binary.LittleEndian.Uint64(bytes[:])
}

// Secret returns numbers that nobody can foresee.
func Secret() *rand.Rand { return rand.New(source{}) }

// Weighted returns a position, each with the share of its weight. The weights' sum must be positive.
func Weighted(random *rand.Rand, weights []int64) (position int) {
	var total int64
	for _, weight := range weights {
		total += weight
	}
	for point := random.Int64N(total); point >= weights[position]; position++ {
		point -= weights[position]
	}
	return position
}

// Split divides a total of under 2^62 into parts, of which there may be no more than it has units. Each is drawn
// between 1 and twice the mean of what remains, and then they are shuffled.
func Split(random *rand.Rand, total, parts int64) []int64 {
	amounts := make([]int64, parts)
	for i := range parts - 1 {
		left := parts - i
		amounts[i] = 1 + random.Int64N(min(2*total/left-1, total-(left-1)))
		total -= amounts[i]
	}
	amounts[parts-1] = total
	random.Shuffle(len(amounts), func(i, j int) { amounts[i], amounts[j] = amounts[j], amounts[i] })
	return amounts
}
