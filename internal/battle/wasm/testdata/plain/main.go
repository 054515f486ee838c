// Command plain is the benchmarks' baseline: the same battle behind encoding/json.
package main

import (
	"encoding/json"

	"github.com/guildhall/guildhall/internal/battle"
	"github.com/guildhall/guildhall/internal/battle/guest/heap"
)

var rules *battle.Rules

//go:wasmexport init
func load(pointer, size uint32) uint64 {
	rules = must(battle.Load(heap.Bytes(pointer, size)))
	return heap.Reply([]byte("{}"))
}

//go:wasmexport calculate_power
func calculatePower(pointer, size uint32) uint64 {
	var request struct{ Lineup battle.Lineup }
	must(0, json.Unmarshal(heap.Bytes(pointer, size), &request))
	return heap.Reply(must(json.Marshal(struct {
		Power int64 `json:"power"`
	}{must(rules.Power(request.Lineup))})))
}

//go:wasmexport calculate_battle
func calculateBattle(pointer, size uint32) uint64 {
	var match battle.Match
	must(0, json.Unmarshal(heap.Bytes(pointer, size), &match))
	return heap.Reply(must(json.Marshal(must(rules.Fight(match)))))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func main() {}
