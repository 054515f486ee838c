// Package scan reads JSON of a known shape without reflection, which would double the
// size of the WebAssembly module and take most of a short call's time.
package scan

import (
	"strconv"
	"strings"
)

// Reader reads one document. After its first error, its methods return zero values.
type Reader struct {
	rest string
	err  *Error
}

// Document reads an object that fills the whole of text.
func Document(text []byte, member func(r *Reader, key string)) error {
	r := &Reader{rest: string(text)}
	r.Object(func(key string) { member(r, key) })
	if r.skipSpace(); r.rest != "" {
		r.fail("unexpected text after the object")
	}
	if r.err != nil {
		return r.err
	}
	return nil
}

// Object calls member for each key. It must read the value or call Unknown.
func (r *Reader) Object(member func(key string)) {
	for more := r.open('{', '}', "must be an object"); more; more = r.next('}') {
		key := r.Text()
		if !r.take(':') {
			r.fail("expected a quoted key and a colon")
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
func List[T any](r *Reader, item func(*Reader) T) []T {
	var items []T
	for more := r.open('[', ']', "must be a list"); more; more = r.next(']') {
		if items = append(items, item(r)); r.err != nil {
			r.err = r.err.At(Item("", len(items)-1))
		}
	}
	return items
}

// Int reads an integer that has no fraction or exponent.
func (r *Reader) Int() int64 {
	r.skipSpace()
	end := 0
	for end < len(r.rest) && strings.IndexByte("0123456789-+.eE", r.rest[end]) >= 0 {
		end++
	}
	word := r.rest[:end]
	n, err := strconv.ParseInt(word, 10, 64)
	if digits := strings.TrimPrefix(word, "-"); err != nil || word[0] == '+' || digits[0] == '0' && digits != "0" {
		r.fail("must be an integer")
		return 0
	}
	r.rest = r.rest[end:]
	return n
}

// Text reads a string. Every string that the engine accepts is ASCII, so surrogates are not paired.
func (r *Reader) Text() string {
	if r.take('"') {
		escaped := false
		for i := 0; i < len(r.rest) && r.rest[i] >= ' '; i++ {
			switch r.rest[i] {
			case '\\':
				escaped = true
				i++
			case '"':
				text := r.rest[:i]
				if r.rest = r.rest[i+1:]; escaped {
					return r.unescape(text)
				}
				return text
			}
		}
	}
	r.fail("must be a string")
	return ""
}

func (r *Reader) unescape(text string) string {
	var out []byte
	for {
		plain, escape, found := strings.Cut(text, `\`)
		if out = append(out, plain...); !found {
			return string(out)
		}
		if i := strings.IndexByte(`"\/bfnrt`, escape[0]); i >= 0 {
			out, text = append(out, "\"\\/\b\f\n\r\t"[i]), escape[1:]
			continue
		}
		code, err := strconv.ParseUint(escape[1:min(5, len(escape))], 16, 16)
		if escape[0] != 'u' || len(escape) < 5 || err != nil {
			r.fail("has a malformed escape")
			return ""
		}
		out, text = append(out, string(rune(code))...), escape[5:]
	}
}

func (r *Reader) open(opener, closer byte, otherwise string) (more bool) {
	if !r.take(opener) {
		r.fail(otherwise)
		return false
	}
	return !r.take(closer)
}

func (r *Reader) next(closer byte) (more bool) {
	if more = r.take(','); !more && !r.take(closer) {
		r.fail("expected , or " + string(closer))
	}
	return more
}

func (r *Reader) take(c byte) bool {
	if r.skipSpace(); r.rest == "" || r.rest[0] != c {
		return false
	}
	r.rest = r.rest[1:]
	return true
}

func (r *Reader) skipSpace() {
	for r.rest != "" && (r.rest[0] == ' ' || r.rest[0] == '\n' || r.rest[0] == '\t' || r.rest[0] == '\r') {
		r.rest = r.rest[1:]
	}
}

func (r *Reader) fail(message string) {
	if r.rest = ""; r.err == nil {
		r.err = &Error{Message: message}
	}
}
