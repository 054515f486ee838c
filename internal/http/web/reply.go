package web

import (
	"io"
	"reflect"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Encoded is a T that is already JSON.
type Encoded[T any] []byte

// Schema implements huma.SchemaProvider.
func (Encoded[T]) Schema(registry huma.Registry) *huma.Schema {
	return registry.Schema(reflect.TypeFor[T](), true, "")
}

func (e Encoded[T]) json() []byte { return e }

func writeJSON(w io.Writer, reply any) error {
	if encoded, ok := reply.(interface{ json() []byte }); ok {
		_, err := w.Write(encoded.json())
		return err
	}
	// Raw values come from jsonb, whose names are unique already.
	return json.MarshalWrite(w, reply, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}
