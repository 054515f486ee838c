//go:build wasip1

// Package heap exports malloc and free for a module written in Go.
package heap

import "unsafe"

// lent keeps the buffers that the host holds from the collector. There are two at most.
var lent [][]byte

// Bytes returns the start of a buffer that malloc gave.
func Bytes(pointer, size uint32) []byte { return lent[find(pointer)][:size] }

// Reply lends b to the host, and packs its address and length.
func Reply(b []byte) uint64 { return uint64(lend(b))<<32 | uint64(len(b)) }

//go:wasmexport malloc
func malloc(size uint32) uint32 { return lend(make([]byte, max(size, 1))) }

//go:wasmexport free
func free(pointer uint32) {
	last := len(lent) - 1
	lent[find(pointer)] = lent[last]
	lent[last], lent = nil, lent[:last]
}

func lend(b []byte) uint32 {
	lent = append(lent, b)
	return address(b)
}

func find(pointer uint32) int {
	for i, b := range lent {
		if address(b) == pointer {
			return i
		}
	}
	panic("the pointer is not one that the module gave")
}

func address(b []byte) uint32 { return uint32(uintptr(unsafe.Pointer(unsafe.SliceData(b)))) } //nolint:gosec // The ABI passes addresses.
