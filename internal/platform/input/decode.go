// Package input turns what callers send into checked Go values: request bodies, settings and
// configuration all pass through it.
//
// Huma would parse a body twice, once into maps that hold every number as a float. This reads it
// once, against the same schema, keeps 64-bit integers exact and leaves Raw values unparsed.
package input

import (
	"bytes"
	"cmp"
	"encoding"
	"errors"
	"io"
	"math/big"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/guildhall/guildhall/internal/platform/fault"
)

// MaxItems is the longest list, unless a maxItems tag allows fewer.
const MaxItems = 2000

// Decoder reads JSON into one Go type, and enforces the schema that its tags declare.
type Decoder struct {
	shape    *shape
	registry huma.Registry
}

// NewDecoder returns the decoder for values of type t. It panics on a type that it could not
// fill, such as a map, so that the mistake shows at start-up and not in a request.
func NewDecoder(t reflect.Type) *Decoder {
	registry := huma.NewMapRegistry("#/$defs/", huma.DefaultSchemaNamer)
	return &Decoder{shape: newShape(registry, t, registry.Schema(t, true, "Value")), registry: registry}
}

// Decode fills the value that target points at. Fields that are absent or null keep what they
// had, unless they have a default tag. Raw fields point into data.
func (d *Decoder) Decode(data []byte, target any) error {
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	// Objects that are decoded check their own names; in Raw values the last one wins, as in jsonb.
	r := reader{jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true)), data, d.registry}
	if err := r.value(d.shape, reflect.ValueOf(target).Elem()); err != nil {
		return err
	}
	if _, err := r.ReadToken(); !errors.Is(err, io.EOF) {
		return fault.New(fault.Malformed, "malformed_json", "unexpected text after the JSON value")
	}
	return nil
}

type reader struct {
	*jsontext.Decoder
	data     []byte
	registry huma.Registry
}

func (r reader) value(s *shape, target reflect.Value) error {
	switch kind := target.Kind(); {
	case s.isRaw:
		return r.raw(target)
	case s.isText:
		return r.scalar(s, target)
	case kind == reflect.Pointer:
		target.Set(reflect.New(target.Type().Elem()))
		return r.value(s.element, target.Elem())
	case kind == reflect.Struct:
		return r.object(s, target)
	case kind == reflect.Slice:
		return r.list(s, target)
	default:
		return r.scalar(s, target)
	}
}

func (r reader) raw(target reflect.Value) error {
	value, err := r.ReadValue()
	if err != nil {
		return malformed(err)
	}
	end := int(r.InputOffset())
	measured, err := Measure(r.data[end-len(value):end:end], MaxRawBytes)
	if whole, ok := reflect.TypeAssert[*Measured](target.Addr()); ok {
		*whole = measured
	} else {
		target.SetBytes(measured.Raw)
	}
	return err
}

func (r reader) object(s *shape, target reflect.Value) error {
	if _, err := r.expect('{', "an object"); err != nil {
		return err
	}
	var seen, given uint64
	for r.PeekKind() != '}' {
		token, err := r.ReadToken()
		if err != nil {
			return malformed(err)
		}
		name := token.String()
		i := slices.IndexFunc(s.members, func(m member) bool { return m.name == name })
		if i < 0 {
			return unknownField(strings.Clone(name), s.memberNames())
		}
		m := &s.members[i]
		if seen&(1<<i) != 0 {
			return fault.Field(m.name, "is given twice")
		}
		seen |= 1 << i
		if !m.isRaw && r.PeekKind() == 'n' {
			err = malformed(r.SkipValue())
		} else {
			given |= 1 << i
			err = r.value(m.shape, target.FieldByIndex(m.index))
		}
		if err != nil {
			return fault.Under(m.name, err)
		}
	}
	for i, m := range s.members {
		switch {
		case given&(1<<i) != 0:
		case m.required:
			return fault.Field(m.name, "is required")
		case m.schema.Default != nil:
			field := target.FieldByIndex(m.index)
			field.Set(reflect.ValueOf(m.schema.Default).Convert(field.Type()))
		}
	}
	_, err := r.ReadToken()
	return malformed(err)
}

func (r reader) list(s *shape, target reflect.Value) error {
	if _, err := r.expect('[', "a list"); err != nil {
		return err
	}
	most := MaxItems
	if s.schema.MaxItems != nil {
		most = *s.schema.MaxItems
	}
	target.SetZero()
	for i := 0; r.PeekKind() != ']'; i++ {
		if i == most {
			return cmp.Or[error](malformed(r.SkipValue()), TooManyItems(most))
		}
		target.Grow(1)
		target.SetLen(i + 1)
		if err := r.value(s.element, target.Index(i)); err != nil {
			return fault.Under(fault.Item("", i), err)
		}
	}
	if least := s.schema.MinItems; least != nil && target.Len() < *least {
		return fault.Field("", "expected at least %d in the list", *least)
	}
	_, err := r.ReadToken()
	return malformed(err)
}

func (r reader) scalar(s *shape, target reflect.Value) error {
	switch {
	case s.isText || target.Kind() == reflect.String:
		token, err := r.expect('"', "a string")
		if err != nil {
			return err
		}
		return r.text(s, token.String(), target)
	case target.Kind() == reflect.Bool:
		token, err := r.expect('t', "true or false")
		if err == nil {
			target.SetBool(token.Bool())
		}
		return err
	case target.CanFloat():
		token, err := r.expect('0', "a number")
		if err != nil {
			return err
		}
		number, err := strconv.ParseFloat(token.String(), 64)
		if err != nil {
			return fault.Field("", "the number is out of range")
		}
		target.SetFloat(number)
		return r.validate(s, number)
	default:
		token, err := r.expect('0', "a whole number")
		if err != nil {
			return err
		}
		number, ok := WholeNumber(token.String())
		if !ok || target.OverflowInt(number) {
			return fault.Field("", "expected a whole number that fits in %d bits", target.Type().Bits())
		}
		target.SetInt(number)
		return r.validate(s, number)
	}
}

func (r reader) text(s *shape, text string, target reflect.Value) error {
	if err := CheckText(text); err != nil {
		return err
	}
	if !s.isText {
		target.SetString(text)
		return r.validate(s, text)
	}
	unmarshaler, _ := reflect.TypeAssert[encoding.TextUnmarshaler](target.Addr())
	if _, isTime := unmarshaler.(*time.Time); isTime {
		text = strings.Replace(text, " ", "T", 1) // RFC 3339 allows a space, and people type one.
	}
	err := unmarshaler.UnmarshalText([]byte(text))
	if _, isTime := errors.AsType[*time.ParseError](err); isTime {
		return fault.Field("", "expected a time with its zone, such as 2027-01-02T15:04:05Z")
	}
	if err != nil {
		return fault.Field("", "%v", err)
	}
	// Past these years a time could be stored but not written as JSON again.
	if t, ok := unmarshaler.(*time.Time); ok && (t.UTC().Year() < 1 || t.UTC().Year() > 9999) {
		return fault.Field("", "expected a time in the years 1 to 9999, in UTC")
	}
	return nil
}

func (r reader) validate(s *shape, value any) error {
	var result huma.ValidateResult
	huma.Validate(r.registry, s.schema, &huma.PathBuffer{}, huma.ModeWriteToServer, value, &result)
	for _, err := range result.Errors {
		if detail, ok := errors.AsType[*huma.ErrorDetail](err); ok {
			return fault.Field("", "%s", detail.Message) // The rest would repeat the value, which may be a secret.
		}
	}
	return nil
}

// expect reads a token of the given kind; 't' stands for both booleans.
func (r reader) expect(kind jsontext.Kind, what string) (jsontext.Token, error) {
	token, err := r.ReadToken()
	if err != nil {
		return token, malformed(err)
	}
	if got := token.Kind(); got != kind && (kind != 't' || got != 'f') {
		if got == '"' {
			what += ", not text"
		} else if got == '0' && kind == '"' {
			what += ", not a number; put it in quotes"
		}
		return token, fault.Field("", "expected %s", what)
	}
	return token, nil
}

// WholeNumber reads a JSON number exactly, so that 100.0 and 1e2 are whole and 100.5 is not.
func WholeNumber(literal string) (int64, bool) {
	if number, err := strconv.ParseInt(literal, 10, 64); err == nil {
		return number, true
	}
	if !jsontext.Value(literal).IsValid() || CheckValue([]byte(literal), maxDigits) != nil {
		return 0, false
	}
	exact, ok := new(big.Rat).SetString(literal)
	if !ok || !exact.IsInt() || !exact.Num().IsInt64() {
		return 0, false
	}
	return exact.Num().Int64(), true
}

// TooManyItems is the error for a list that is longer than most.
func TooManyItems(most int) *fault.Error {
	return fault.New(fault.Malformed, "batch_size_exceeded", "expected at most %d in the list", most)
}

func unknownField(name string, known []string) error {
	const longestEcho = 64
	message := "unknown field; expected one of " + strings.Join(known, ", ")
	if len(known) == 0 {
		message = "unknown field; expected none"
	} else if meant, ok := Nearest(name, known); ok {
		message = "unknown field; did you mean " + meant + "?"
	}
	return fault.New(fault.Invalid, "unknown_field", "%s", message).At(strings.ToValidUTF8(name[:min(len(name), longestEcho)], ""))
}

func malformed(err error) error {
	if err == nil {
		return nil
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fault.New(fault.Malformed, "malformed_json", "not valid JSON at byte %d: %v", syntax.ByteOffset, syntax.Err)
	}
	return fault.New(fault.Malformed, "malformed_json", "the JSON ends too early")
}
