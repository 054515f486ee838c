//go:build wasip1

// Command guest is the battle engine as a WebAssembly module. `make module` builds it.
package main

import (
	"errors"

	"github.com/guildhall/guildhall/internal/battle"
	"github.com/guildhall/guildhall/internal/battle/guest/heap"
)

var (
	rules *battle.Rules
	// reply is reused, since the host frees one reply before it asks for the next.
	reply []byte
)

//go:wasmexport init
func load(pointer, size uint32) uint64 {
	var err error
	if rules, err = battle.Load(heap.Bytes(pointer, size)); err != nil {
		return heap.Reply(battle.AppendError(nil, err))
	}
	return heap.Reply([]byte("{}"))
}

//go:wasmexport calculate_power
func calculatePower(pointer, size uint32) uint64 {
	return answer((*battle.Rules).CalculatePower, heap.Bytes(pointer, size))
}

//go:wasmexport calculate_battle
func calculateBattle(pointer, size uint32) uint64 {
	return answer((*battle.Rules).CalculateBattle, heap.Bytes(pointer, size))
}

func answer(calculate func(rules *battle.Rules, reply, request []byte) []byte, request []byte) uint64 {
	if rules == nil {
		return heap.Reply(battle.AppendError(nil, errors.New("init has not succeeded")))
	}
	reply = calculate(rules, reply[:0], request)
	return heap.Reply(reply)
}

func main() {}
