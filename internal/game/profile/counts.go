package profile

import (
	"cmp"
	"math"
	"math/big"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/guildhall/guildhall/internal/platform/input"
)

// typicalEntryBytes sizes a bag before it is read.
const typicalEntryBytes = 32

// stack is an amount of one item. The amount is empty if it cannot be read or stored.
type stack struct{ item, amount string }

// counts reads {"gem":5}, {"gem":{"count":5}} or [{"id":"gem","count":5}]. An entry that cannot
// be read or stored is left out, so that it cannot hide the others from a ceiling.
func (f *Field) counts(value gjson.Result) input.Raw {
	list := value.IsArray()
	if !list && !value.IsObject() {
		return nil
	}
	expected := min(len(value.Raw), maxFieldBytes) / typicalEntryBytes
	stacks, positions := make([]stack, 0, expected), make(map[string]int, expected)
	value.ForEach(func(key, entry gjson.Result) bool {
		next := f.stackOf(key, entry, list)
		switch i, known := positions[next.item]; {
		case !known:
			positions[next.item], stacks = len(stacks), append(stacks, next)
		case !list || stacks[i].amount == "":
			stacks[i] = next // Of two equal keys the last counts.
		case next.amount != "":
			stacks[i].amount = addStacks(stacks[i].amount, next.amount)
		}
		return true
	})
	encoded := append(make([]byte, 0, min(len(value.Raw), maxFieldBytes)), '{')
	for _, s := range stacks {
		if s.amount == "" {
			continue
		} else if len(encoded) > 1 {
			encoded = append(encoded, ',')
		}
		encoded, _ = jsontext.AppendQuote(encoded, s.item)
		encoded = append(append(encoded, ':'), s.amount...)
	}
	return append(encoded, '}')
}

func (f *Field) stackOf(key, entry gjson.Result, listed bool) stack {
	amount := number(entry)
	if entry.IsObject() {
		itemKey, amountKey := cmp.Or(f.ItemKey, "id"), cmp.Or(f.AmountKey, "count")
		entry.ForEach(func(name, member gjson.Result) bool {
			if name.Str == amountKey {
				amount = number(member)
			} else if name.Str == itemKey && listed {
				key = member
			}
			return true
		})
	}
	item := key.String()
	if input.CheckValue([]byte(amount), maxFieldBytes) != nil || input.CheckText(item) != nil {
		amount = ""
	}
	return stack{item, amount}
}

// addStacks is exact for whole numbers of 64 bits. Beyond them it rounds, which bounds its cost.
func addStacks(a, b string) string {
	m, errA := strconv.ParseInt(a, 10, 64)
	n, errB := strconv.ParseInt(b, 10, 64)
	if errA == nil && errB == nil {
		return new(big.Int).Add(big.NewInt(m), big.NewInt(n)).String()
	}
	finite := func(x float64) float64 { return min(max(x, -math.MaxFloat64), math.MaxFloat64) }
	x, _ := strconv.ParseFloat(a, 64)
	y, _ := strconv.ParseFloat(b, 64)
	return strconv.FormatFloat(finite(finite(x)+finite(y)), 'f', -1, 64)
}
