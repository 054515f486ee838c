package profile

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/guildhall/guildhall/internal/platform/clock"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/input"
)

// Type is the form in which a field is kept.
type Type string

// The types.
const (
	Number Type = "number"
	Text   Type = "text"
	Time   Type = "time"
	Counts Type = "counts"
	JSON   Type = "json"
)

// The fields that the server acts on.
const (
	levelField = "level"
	vipField   = "vipExpiresAt"
)

const maxFieldBytes = 64 << 10

// Extraction is the setting extraction/default.
type Extraction struct {
	Fields []Field `json:"fields,omitzero" maxItems:"64"`

	byKey map[string]*node
}

// Field says where in a player's saves one field of the profile is.
type Field struct {
	Name      string `json:"name" maxLength:"64" doc:"A change of level is an event, and a vipExpiresAt in the future makes a VIP."`
	Key       string `json:"key" minLength:"1" maxLength:"128" doc:"The save that holds it."`
	Path      string `json:"path,omitzero" maxLength:"256" doc:"Such as hero.level or slots[0].gold. It leads into strings that hold JSON too. Empty for the whole value."`
	Type      Type   `json:"type,omitzero" enum:"number,text,time,counts,json" doc:"number unless set. counts is an amount for each item."`
	ItemKey   string `json:"itemKey,omitzero" maxLength:"64" doc:"For counts that are saved as objects: the member that names the item, id unless set."`
	AmountKey string `json:"amountKey,omitzero" maxLength:"64" doc:"And the one that holds its amount, count unless set."`
	Announce  bool   `json:"announce,omitzero" doc:"Whether each change is an event."`
}

var namePattern = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*$`)

func prepare(_ string, e *Extraction) error {
	e.byKey = map[string]*node{}
	for i := range e.Fields {
		field, at := &e.Fields[i], fault.Item("fields", i)
		required := map[string]Type{levelField: Number, vipField: Time}[field.Name]
		field.Type = cmp.Or(field.Type, required, Number)
		steps, err := parsePath(field.Path)
		switch {
		case err != nil:
			return fault.Field(at+".path", "%v", err)
		case !namePattern.MatchString(field.Name):
			return fault.Field(at+".name", "expected a letter, and then letters, digits or underscores")
		case e.Field(field.Name) != field:
			return fault.Field(at+".name", "%s is listed twice", field.Name)
		case required != "" && field.Type != required:
			return fault.Field(at+".type", "%s must be a %s", field.Name, required)
		}
		if e.byKey[field.Key] == nil {
			e.byKey[field.Key] = new(node)
		}
		e.byKey[field.Key].add(steps, field)
	}
	return nil
}

// Field returns the named field, or nil.
func (e *Extraction) Field(name string) *Field {
	if i := slices.IndexFunc(e.Fields, func(field Field) bool { return field.Name == name }); i >= 0 {
		return &e.Fields[i]
	}
	return nil
}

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
		if inner := unwrap(value); inner.Type == gjson.JSON {
			value = inner
		}
		read = input.Raw(value.Raw)
	}
	if read == nil || input.CheckValue(read, maxFieldBytes) != nil {
		return nil
	}
	return read
}

// number also takes digits in a string, which is how many engines save a large one.
func number(value gjson.Result) input.Raw {
	if value = unwrap(value); value.Type != gjson.Number {
		return nil
	}
	return input.Raw(value.Raw)
}

// instant reads Unix seconds or milliseconds, told apart by size, or a time as text.
func instant(value gjson.Result, zone *time.Location) input.Raw {
	const mostSeconds, mostMillis = 1e11, 253402300799999 // The second is the end of the year 9999.
	var at time.Time
	switch value = unwrap(value); {
	case value.Type == gjson.Number && value.Num < mostSeconds:
		at = time.Unix(int64(max(value.Num, 0)), 0)
	case value.Type == gjson.Number:
		at = time.UnixMilli(int64(min(value.Num, mostMillis)))
	default:
		var err error
		if at, err = clock.ParseTime(value.Str, zone); err != nil {
			return nil
		}
	}
	return input.Raw(strconv.Quote(at.UTC().Format(time.RFC3339)))
}

// counts reads {"gem":5}, {"gem":{"count":5}} or [{"id":"gem","count":5}]. An entry without an
// amount is left out, so that it cannot hide the others from a ceiling.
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
		if amount != nil && list && amounts[item] != nil {
			amount = addStacks(amounts[item], amount)
		}
		if amount != nil {
			amounts[item] = amount
		}
		return true
	})
	encoded, _ := json.Marshal(amounts, json.Deterministic(true))
	return encoded
}

func addStacks(a, b input.Raw) input.Raw {
	finite := func(x float64) float64 { return min(max(x, -math.MaxFloat64), math.MaxFloat64) }
	x, _ := strconv.ParseFloat(string(a), 64)
	y, _ := strconv.ParseFloat(string(b), 64)
	return strconv.AppendFloat(nil, finite(finite(x)+finite(y)), 'f', -1, 64)
}
