package profile

import (
	"cmp"
	"maps"
	"math"
	"math/big"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/clock"
	"github.com/guildhall/guildhall/internal/platform/input"
)

const maxFieldBytes = 64 << 10

// read returns a value in the field's form, or nil if it has another. What it returns can be stored.
func (f *Field) read(value gjson.Result, zone *time.Location) (read input.Raw) {
	switch f.Type {
	case Number:
		read = number(value)
	case Text:
		if value.Type == gjson.String || value.Type == gjson.Number {
			read, _ = jsontext.AppendQuote(nil, cmp.Or(value.Str, string(number(value))))
		}
	case Time:
		read = instant(value, zone)
	case Counts:
		read = f.counts(unwrap(value))
	case JSON:
		read = whole(value)
	}
	if read == nil || input.CheckValue(read, maxFieldBytes) != nil {
		return nil
	}
	return read
}

// whole returns any value as strict JSON, which events and alerts need.
func whole(value gjson.Result) input.Raw {
	if inner := unwrap(value); inner.Type == gjson.JSON {
		value = inner
	}
	read := input.Raw(value.Raw)
	if input.CheckValue(read, maxFieldBytes) != nil {
		return nil
	}
	if !jsontext.Value(read).IsValid() {
		read, _ = json.Marshal(mended(value), json.Deterministic(true))
	}
	return read
}

// mended keeps the last of two equal keys, and has U+FFFD for half a surrogate pair.
func mended(value gjson.Result) any {
	switch {
	case value.IsObject():
		members := map[string]any{}
		value.ForEach(func(name, member gjson.Result) bool {
			members[name.Str] = mended(member)
			return true
		})
		return members
	case value.IsArray():
		return batch.Column(value.Array(), mended)
	case value.Type == gjson.String:
		return value.Str
	default:
		return input.Raw(value.Raw)
	}
}

// number also takes digits in a string, which is how many engines save a large one.
func number(value gjson.Result) input.Raw {
	if value = unwrap(value); value.Type != gjson.Number {
		return nil
	}
	return input.Raw(value.Raw)
}

// instant reads Unix seconds or milliseconds, told apart by size, or a time or a date as text.
func instant(value gjson.Result, zone *time.Location) input.Raw {
	const mostSeconds, mostMillis = 1e11, 253402300799999 // The second is the end of the year 9999.
	var at time.Time
	switch value = unwrap(value); {
	case value.Type == gjson.Number && value.Num < mostSeconds:
		at = time.Unix(int64(max(value.Num, 0)), 0)
	case value.Type == gjson.Number:
		at = time.UnixMilli(int64(min(value.Num, mostMillis)))
	default:
		if len(value.Str) == len(time.DateOnly) {
			value.Str += " 00:00"
		}
		var err error
		if at, err = clock.ParseTime(value.Str, zone); err != nil {
			return nil
		}
	}
	return input.Raw(strconv.Quote(at.UTC().Format(time.RFC3339)))
}

// counts reads {"gem":5}, {"gem":{"count":5}} or [{"id":"gem","count":5}]. An entry that cannot
// be read or stored is left out, so that it cannot hide the others from a ceiling.
func (f *Field) counts(value gjson.Result) input.Raw {
	list, amounts := value.IsArray(), map[string]input.Raw{}
	if !list && !value.IsObject() {
		return nil
	}
	itemKey, amountKey := cmp.Or(f.ItemKey, "id"), cmp.Or(f.AmountKey, "count")
	value.ForEach(func(key, entry gjson.Result) bool {
		item, amount := key.String(), number(entry)
		if entry.IsObject() {
			entry.ForEach(func(name, member gjson.Result) bool {
				if name.Str == amountKey {
					amount = number(member)
				} else if name.Str == itemKey && list {
					item = member.String()
				}
				return true
			})
		}
		readable := amount != nil && input.CheckValue(amount, maxFieldBytes) == nil && input.CheckText(item) == nil
		switch {
		case readable && list && amounts[item] != nil:
			amounts[item] = addStacks(amounts[item], amount)
		case readable:
			amounts[item] = amount
		case !list:
			delete(amounts, item) // Of two equal keys the last counts.
		}
		return true
	})
	encoded, _ := json.Marshal(amounts, json.Deterministic(true))
	return encoded
}

// addStacks is exact for whole numbers of 64 bits. Beyond them it rounds, which bounds its cost.
func addStacks(a, b input.Raw) input.Raw {
	m, errA := strconv.ParseInt(string(a), 10, 64)
	n, errB := strconv.ParseInt(string(b), 10, 64)
	if errA == nil && errB == nil {
		return new(big.Int).Add(big.NewInt(m), big.NewInt(n)).Append(nil, 10)
	}
	finite := func(x float64) float64 { return min(max(x, -math.MaxFloat64), math.MaxFloat64) }
	x, _ := strconv.ParseFloat(string(a), 64)
	y, _ := strconv.ParseFloat(string(b), 64)
	return strconv.AppendFloat(nil, finite(finite(x)+finite(y)), 'f', -1, 64)
}

// same looks past what jsonb changes in a value: its spacing, its order of keys and how a number is written.
func same(a, b gjson.Result) bool {
	switch {
	case a.Raw == b.Raw:
		return true
	case a.IsObject() && b.IsObject():
		return maps.EqualFunc(a.Map(), b.Map(), same)
	case a.IsArray() && b.IsArray():
		return slices.EqualFunc(a.Array(), b.Array(), same)
	case a.Type == gjson.Number && b.Type == gjson.Number:
		x, _ := new(big.Rat).SetString(a.Raw)
		y, _ := new(big.Rat).SetString(b.Raw)
		return x.Cmp(y) == 0
	default:
		return a.Type == gjson.String && b.Type == gjson.String && a.Str == b.Str
	}
}
