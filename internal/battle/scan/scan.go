// Package scan reads JSON of a known shape from its tokens, since reflection would take most of
// the time of a short call in the WebAssembly module.
package scan

import (
	"bytes"
	"errors"
	"io"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// Reader reads one document. After its first error, its methods return zero values.
type Reader struct {
	tokens jsontext.Decoder
	err    *Error
}

var readers = sync.Pool{New: func() any { return new(Reader) }}

// Document reads an object that fills the whole of text.
func Document(text []byte, member func(r *Reader, key string)) error {
	r, _ := readers.Get().(*Reader)
	defer readers.Put(r)
	r.err = nil
	r.tokens.Reset(bytes.NewBuffer(text))
	if r.Object(func(key string) { member(r, key) }); r.err != nil {
		return r.err
	}
	if _, err := r.tokens.ReadToken(); !errors.Is(err, io.EOF) {
		return &Error{Message: "unexpected text after the object"}
	}
	return nil
}

// Object calls member for each key. It must read the value or call Unknown.
func (r *Reader) Object(member func(key string)) {
	for r.take('{', "must be an object"); r.more('}'); {
		key := r.Text()
		if r.err != nil {
			return
		}
		if member(key); r.err != nil {
			r.err = r.err.At(key)
		}
	}
}

// Unknown refuses the present key.
func (r *Reader) Unknown() { r.fail("is not a known field") }

// List reads an array, each element by item.
func List[T any](r *Reader, item func(*Reader) T) (items []T) {
	for r.take('[', "must be a list"); r.more(']'); {
		if items = append(items, item(r)); r.err != nil {
			r.err = r.err.At(Item("", len(items)-1))
		}
	}
	return items
}

// Int reads an integer that has no fraction or exponent.
func (r *Reader) Int() int64 {
	n, err := strconv.ParseInt(r.take('0', "must be an integer").String(), 10, 64)
	if err != nil {
		r.fail("must be an integer")
		return 0
	}
	return n
}

// Text reads a string.
func (r *Reader) Text() string { return r.take('"', "must be a string").String() }

// more reads the closer, if that is next.
func (r *Reader) more(closer jsontext.Kind) bool {
	if r.err == nil && r.tokens.PeekKind() == closer {
		r.take(closer, "")
		return false
	}
	return r.err == nil
}

func (r *Reader) take(kind jsontext.Kind, otherwise string) jsontext.Token {
	if r.err == nil {
		// The library's own words for a fault may differ between two builds.
		switch token, err := r.tokens.ReadToken(); {
		case errors.Is(err, jsontext.ErrDuplicateName):
			r.fail("has a key twice")
		case err != nil:
			r.fail("is not valid JSON")
		case token.Kind() != kind:
			r.fail(otherwise)
		default:
			return token
		}
	}
	return jsontext.String("")
}

func (r *Reader) fail(message string) {
	if r.err == nil {
		r.err = &Error{Message: message}
	}
}
