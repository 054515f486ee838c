package batch

import "slices"

// Column picks one value from each item, to pass to SQL as an array.
func Column[Item, Value any](items []Item, pick func(Item) Value) []Value {
	values := make([]Value, len(items))
	for i, item := range items {
		values[i] = pick(item)
	}
	return values
}

// Distinct returns the values in order of first appearance, each once.
func Distinct[Value comparable](values []Value) []Value {
	if len(values) < 2 {
		return values
	}
	seen := make(map[Value]bool, len(values))
	return slices.DeleteFunc(slices.Clone(values), func(value Value) bool {
		twice := seen[value]
		seen[value] = true
		return twice
	})
}
