package rank

import (
	"bytes"
	"math/bits"
	"slices"
	"sort"
)

const blockKeys = 128

// sorted is a set of keys that knows each one's position. Keys are packed into blocks, so a search
// touches few cache lines and the garbage collector none. A B-tree library, which had to find a
// position by bisection, spent more on that than the rest of a request for a player's rank.
type sorted struct {
	width  int
	blocks [][]byte
	// bounds holds, for each block but the first, a key at or below its own and above those before.
	bounds []byte
	// sizes is a Fenwick tree of the blocks' lengths, indexed from 1.
	sizes []int
}

func newSorted(width int) *sorted {
	return &sorted{width: width, blocks: make([][]byte, 1), sizes: make([]int, 2)}
}

// find returns the block of a key, and where in it the key is or would be.
func (s *sorted) find(key Key) (block, at int) {
	bounds := Keys{s.bounds, s.width}
	block = sort.Search(bounds.Len(), func(i int) bool { return bytes.Compare(bounds.At(i), key) > 0 })
	keys := Keys{s.blocks[block], s.width}
	return block, sort.Search(keys.Len(), func(i int) bool { return bytes.Compare(keys.At(i), key) >= 0 })
}

// position returns how many keys come before a place that find gave.
func (s *sorted) position(block, at int) int {
	for i := block; i > 0; i -= i & -i {
		at += s.sizes[i]
	}
	return at
}

// insert adds a key that is not in the set, and returns its position.
func (s *sorted) insert(key Key) (position int) {
	block, at := s.find(key)
	position = s.position(block, at)
	s.blocks[block] = slices.Insert(s.blocks[block], at*s.width, key...)
	s.resize(block, 1)
	if full := s.blocks[block]; len(full) >= blockKeys*s.width {
		lower, upper := full[:len(full)/2], full[len(full)/2:]
		s.blocks = slices.Replace(s.blocks, block, block+1, lower, append(make([]byte, 0, len(full)), upper...))
		s.bounds = slices.Insert(s.bounds, block*s.width, upper[:s.width]...)
		s.recount()
	}
	return position
}

// delete takes out a key that is in the set, and returns the position that it had.
func (s *sorted) delete(key Key) (position int) {
	block, at := s.find(key)
	position = s.position(block, at)
	s.blocks[block] = slices.Delete(s.blocks[block], at*s.width, (at+1)*s.width)
	s.resize(block, -1)
	if len(s.blocks) == 1 {
		return position
	}
	// Scores drift one way, which would leave a trail of nearly empty blocks.
	left := min(block, len(s.blocks)-2)
	if len(s.blocks[block]) == 0 || len(s.blocks[left])+len(s.blocks[left+1]) < blockKeys/2*s.width {
		s.blocks = slices.Replace(s.blocks, left, left+2, append(s.blocks[left], s.blocks[left+1]...))
		s.bounds = slices.Delete(s.bounds, left*s.width, (left+1)*s.width)
		s.recount()
	}
	return position
}

// span returns a copy of up to count keys, from a position on.
func (s *sorted) span(position, count int) Keys {
	block := 0
	for step := 1 << bits.Len(uint(len(s.blocks))); step > 0; step >>= 1 {
		if next := block + step; next < len(s.sizes) && s.sizes[next] <= position {
			block, position = next, position-s.sizes[next]
		}
	}
	packed := make([]byte, 0, count*s.width)
	for ; block < len(s.blocks) && len(packed) < cap(packed); block, position = block+1, 0 {
		rest := s.blocks[block][position*s.width:]
		packed = append(packed, rest[:min(len(rest), cap(packed)-len(packed))]...)
	}
	return Keys{packed, s.width}
}

func (s *sorted) resize(block, by int) {
	for i := block + 1; i < len(s.sizes); i += i & -i {
		s.sizes[i] += by
	}
}

func (s *sorted) recount() {
	s.sizes = s.sizes[:1]
	for _, block := range s.blocks {
		s.sizes = append(s.sizes, len(block)/s.width)
	}
	for i := 1; i < len(s.sizes); i++ {
		if parent := i + i&-i; parent < len(s.sizes) {
			s.sizes[parent] += s.sizes[i]
		}
	}
}
