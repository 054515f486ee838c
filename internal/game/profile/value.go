package profile

import (
	"cmp"
	"maps"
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
		read = append(read, number(value)...)
	case Text:
		if value.Type == gjson.String || value.Type == gjson.Number {
			read, _ = jsontext.AppendQuote(nil, cmp.Or(value.Str, number(value)))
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
func number(value gjson.Result) string {
	if value.Type == gjson.String {
		value = unwrap(value)
	}
	if value.Type != gjson.Number {
		return ""
	}
	return value.Raw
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

// same looks past a value's spacing, its order of keys and how a number is written.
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
