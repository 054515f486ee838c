package input

import (
	"bytes"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"

	"github.com/guildhall/guildhall/internal/platform/fault"
)

const (
	// MaxDepth is how deeply the arrays and objects of a Raw value may nest.
	MaxDepth = 64
	// MaxRawBytes is the largest Raw value.
	MaxRawBytes = 1 << 20
	// maxDigits is far inside what jsonb stores, and far beyond any number type of a game engine.
	maxDigits = 1000
)

// Raw is a JSON value of any type that the server keeps without looking inside.
type Raw []byte

// Schema implements huma.SchemaProvider.
func (Raw) Schema(huma.Registry) *huma.Schema { return &huma.Schema{} }

// MarshalJSON implements json.Marshaler.
func (r Raw) MarshalJSON() ([]byte, error) {
	if r == nil {
		return []byte("null"), nil
	}
	return r, nil
}

// UnmarshalJSON implements json.Unmarshaler, for values that have been checked before.
func (r *Raw) UnmarshalJSON(value []byte) error {
	*r = bytes.Clone(value)
	return nil
}

// CheckText refuses text that PostgreSQL cannot store.
func CheckText(text string) error {
	if !utf8.ValidString(text) {
		return fault.New(fault.Invalid, "invalid_text", "text must be valid UTF-8")
	}
	if strings.IndexByte(text, 0) >= 0 {
		return nulError()
	}
	return nil
}

// CheckValue refuses well-formed JSON that is too large or too deep, or that jsonb cannot store.
// jsonb writes exponents out as digits, so they count towards the size.
func CheckValue(value []byte, maxBytes int) error {
	_, err := Measure(value, maxBytes)
	return err
}

// Measured is a Raw value with the size that it has once its exponents are written out.
type Measured struct {
	Raw
	Size int
}

// Measure is CheckValue for a caller that needs the size.
func Measure(value []byte, maxBytes int) (Measured, error) {
	size, depth := len(value), 0
	for i := 0; i < len(value) && size <= maxBytes; i++ {
		switch c := value[i]; {
		case c == '"':
			for i++; value[i] != '"'; i++ {
				if value[i] == '\\' {
					if i++; bytes.HasPrefix(value[i:], []byte("u0000")) {
						return Measured{}, nulError()
					}
				}
			}
		case c == '{' || c == '[':
			if depth++; depth > MaxDepth {
				return Measured{}, fault.New(fault.Invalid, "too_deep", "arrays and objects may nest at most %d deep", MaxDepth)
			}
		case c == '}' || c == ']':
			depth--
		case c >= '0' && c <= '9':
			length, exponent := scanNumber(value[i:])
			if length+exponent > maxDigits {
				return Measured{}, fault.New(fault.Invalid, "number_too_long", "a number may have at most %d digits when written out", maxDigits)
			}
			i += length - 1
			size += exponent
		}
	}
	if size > maxBytes {
		return Measured{}, fault.New(fault.TooLarge, "value_too_large", "a value may take at most %d bytes", maxBytes)
	}
	return Measured{value, size}, nil
}

// scanNumber returns the length of the number that starts text, and its exponent without sign.
func scanNumber(text []byte) (length, exponent int) {
	digitsEnd := func(i int) int {
		for i < len(text) && (text[i] >= '0' && text[i] <= '9' || text[i] == '.' || text[i] == '+' || text[i] == '-') {
			i++
		}
		return i
	}
	mantissa := digitsEnd(0)
	if mantissa == len(text) || text[mantissa]|0x20 != 'e' {
		return mantissa, 0
	}
	length = digitsEnd(mantissa + 1)
	parsed, _ := strconv.ParseInt(string(text[mantissa+1:length]), 10, 24) // Saturates when out of range.
	return length, int(max(parsed, -parsed))
}

func nulError() error {
	return fault.New(fault.Invalid, "invalid_text", `text cannot contain the character NUL (\u0000)`)
}
