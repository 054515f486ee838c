package scan

import "strconv"

// Error is a mistake in a document. It is not a fault.Error, so that the module needs nothing of the server.
type Error struct {
	Field   string
	Message string
}

// At returns a copy of e whose field lies below the given one. A nil e stays nil.
func (e *Error) At(field string) *Error {
	if e == nil {
		return nil
	}
	if e.Field != "" && e.Field[0] != '[' {
		field += "."
	}
	return &Error{field + e.Field, e.Message}
}

func (e *Error) Error() string {
	if e.Field == "" {
		return e.Message
	}
	return e.Field + ": " + e.Message
}

// Item names element i of a list field.
func Item(list string, i int) string { return list + "[" + strconv.Itoa(i) + "]" }
