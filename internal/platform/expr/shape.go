package expr

import (
	"encoding"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/guildhall/guildhall/internal/platform/fault"
)

// Kind is a type of value.
type Kind string

// The kinds. An Any is checked only when it is read.
const (
	Bool   Kind = "bool"
	Int    Kind = "int"
	Double Kind = "double"
	Text   Kind = "string"
	Time   Kind = "timestamp"
	List   Kind = "list"
	Object Kind = "object"
	Any    Kind = "dyn"
)

// Shape is the type of a JSON value.
type Shape struct {
	Kind Kind
	// Min and Max bound a number, where that is known.
	Min, Max *int64
	Item     *Shape
	Fields   []Field
}

// Field is a variable, or a member of an object.
type Field struct {
	Name string
	Shape
}

// Field returns the shape of a member, or nil.
func (s *Shape) Field(name string) *Shape {
	for i := range s.Fields {
		if s.Fields[i].Name == name {
			return &s.Fields[i].Shape
		}
	}
	return nil
}

var identifier = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*$`)

// CheckName refuses a name that an expression could not read as a field.
func CheckName(name string) error {
	if !identifier.MatchString(name) {
		return fault.Field("", "expected a letter, and then letters, digits or underscores")
	}
	return nil
}

// Add gives an object another member, or says what is wrong with its name.
func (s *Shape) Add(name string, shape Shape) error {
	if s.Field(name) != nil {
		return fault.Field("", "%s is listed twice", name)
	}
	s.Fields = append(s.Fields, Field{name, shape})
	return CheckName(name)
}

// ShapeOf returns the shape of a Go type's JSON. The tags minimum and maximum give bounds.
func ShapeOf(t reflect.Type) Shape {
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return ShapeOf(t.Elem())
	case t == reflect.TypeFor[time.Time]():
		return Shape{Kind: Time}
	case kind == reflect.String || t.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		return Shape{Kind: Text}
	case kind == reflect.Bool:
		return Shape{Kind: Bool}
	case kind == reflect.Float64:
		return Shape{Kind: Double}
	case reflect.Zero(t).CanInt():
		return Shape{Kind: Int}
	case kind == reflect.Slice && t.Elem().Kind() != reflect.Uint8:
		return Shape{Kind: List, Item: new(ShapeOf(t.Elem()))}
	case kind == reflect.Struct:
		return shapeOfStruct(t)
	default:
		return Shape{Kind: Any}
	}
}

func shapeOfStruct(t reflect.Type) Shape {
	object := Shape{Kind: Object}
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			shape := ShapeOf(field.Type)
			shape.Min, shape.Max = bound(field.Tag.Get("minimum")), bound(field.Tag.Get("maximum"))
			object.Fields = append(object.Fields, Field{name, shape})
		}
	}
	return object
}

func bound(tag string) *int64 {
	if number, err := strconv.ParseInt(tag, 10, 64); err == nil {
		return &number
	}
	return nil
}
