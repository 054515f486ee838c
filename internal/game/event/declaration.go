package event

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/guildhall/guildhall/internal/jobs"
	"github.com/guildhall/guildhall/internal/platform/expr"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/input"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

const (
	// Kind is the kind of the setting that declares a type of event.
	Kind = "event-type"

	maxPayload = 2 << 10
	maxText    = 200
)

// Declaration is a setting of the kind event-type.
type Declaration struct {
	Source  string         `json:"source,omitzero" enum:"server,client" default:"server" doc:"Who posts it. A client can claim anything, so a rule must opt in to its events."`
	Version int32          `json:"version,omitzero" default:"1" minimum:"1" maximum:"1000000" doc:"Raise it with any change but a new optional field."`
	PerHour int            `json:"perHour,omitzero" default:"1000" minimum:"50" maximum:"1000000" doc:"How many of them one player's client may report in an hour."`
	Fields  []PayloadField `json:"fields,omitzero" maxItems:"32"`

	of jobs.Type
}

// PayloadField is one field of a declared event.
type PayloadField struct {
	Name     string `json:"name" maxLength:"64"`
	Type     string `json:"type,omitzero" enum:"integer,number,text,boolean" default:"integer"`
	Min      *int64 `json:"min,omitzero" doc:"With max, it lets a formula use the number as it is."`
	Max      *int64 `json:"max,omitzero"`
	Optional bool   `json:"optional,omitzero" doc:"A condition reads it as 0, empty or false where it is left out."`
}

func (s *Service) prepare(name string, d *Declaration) error {
	if strings.Contains(name, ".") || s.builtIn(name) != nil {
		return fault.New(fault.Invalid, "reserved_name", "the name signin, and those with a dot, are kept for the server's own events")
	}
	d.of = jobs.Type{Name: name, Version: d.Version, ByClient: d.Source == "client", Payload: expr.Shape{Kind: expr.Object}}
	for i, field := range d.Fields {
		at, shape := fault.Item("fields", i), field.shape()
		switch err := d.of.Payload.Add(field.Name, shape); {
		case err != nil:
			return fault.Under(at+".name", err)
		case cmp.Or(field.Min, field.Max) != nil && shape.Kind != expr.Int && shape.Kind != expr.Double:
			return fault.Field(at+".type", "expected integer or number, since it has a min or a max")
		case field.low() > field.high():
			return fault.Field(at+".max", "cannot be less than min")
		}
	}
	return nil
}

func (f PayloadField) low() int64  { return *cmp.Or(f.Min, new(int64(math.MinInt64))) }
func (f PayloadField) high() int64 { return *cmp.Or(f.Max, new(int64(math.MaxInt64))) }

func (f PayloadField) shape() expr.Shape {
	kinds := map[string]expr.Kind{"integer": expr.Int, "number": expr.Double, "text": expr.Text, "boolean": expr.Bool}
	if f.Optional {
		return expr.Shape{Kind: kinds[f.Type], Min: new(min(f.low(), 0)), Max: new(max(f.high(), 0))}
	}
	return expr.Shape{Kind: kinds[f.Type], Min: new(f.low()), Max: new(f.high())}
}

// keepMeaning lets those who read stored events rely on the version.
func keepMeaning(_ context.Context, _ *pg.Tx, _ string, before, after *Declaration) error {
	if before == nil || after == nil || after.Version > before.Version {
		return nil
	}
	kept := slices.DeleteFunc(slices.Clone(after.Fields), func(f PayloadField) bool { return f.Optional && before.of.Payload.Field(f.Name) == nil })
	same := func(a, b PayloadField) bool {
		return a.Name == b.Name && a.Type == b.Type && a.Optional == b.Optional && a.low() == b.low() && a.high() == b.high()
	}
	if after.Version < before.Version || after.Source != before.Source || !slices.EqualFunc(before.Fields, kept, same) {
		return fault.Field("version", "must be above %d, since this changes what the event means", before.Version)
	}
	return nil
}

// read returns a payload with its numbers written plainly, or what is wrong with it.
func (d *Declaration) read(payload input.Raw) (input.Raw, error) {
	if err := input.CheckValue(payload, maxPayload); err != nil {
		return nil, err
	}
	given := map[string]jsontext.Value{}
	if len(payload) > 0 && json.Unmarshal(payload, &given) != nil {
		return nil, fault.Field("", "expected an object that has each field once")
	}
	for name := range given {
		if d.of.Payload.Field(name) == nil {
			return nil, fault.New(fault.Invalid, "unknown_field", "version %d of %s has no such field", d.Version, d.of.Name).At(name)
		}
	}
	for _, field := range d.Fields {
		value := gjson.ParseBytes(given[field.Name])
		if value.Type == gjson.Null && field.Optional {
			delete(given, field.Name)
			continue
		}
		plain, err := field.read(value)
		if err != nil {
			return nil, fault.Under(field.Name, err)
		}
		given[field.Name] = jsontext.Value(plain)
	}
	return json.Marshal(given)
}

func (f PayloadField) read(value gjson.Result) (string, error) {
	switch number, whole := input.WholeNumber(value.Raw); {
	case value.Type == gjson.Null:
		return "", fault.Field("", "is required")
	case f.Type == "text" && (value.Type != gjson.String || utf8.RuneCountInString(value.Str) > maxText):
		return "", fault.Field("", "expected a text of up to %d characters", maxText)
	case f.Type == "boolean" && !value.IsBool():
		return "", fault.Field("", "expected true or false")
	case f.Type == "number" && (value.Type != gjson.Number || value.Num < float64(f.low()) || value.Num > float64(f.high())):
		return "", fault.Field("", "expected a number from %d to %d", f.low(), f.high())
	case f.Type != "integer":
		return value.Raw, nil
	case value.Type != gjson.Number || !whole || number < f.low() || number > f.high():
		return "", fault.Field("", "expected a whole number from %d to %d", f.low(), f.high())
	default:
		return strconv.FormatInt(number, 10), nil
	}
}
