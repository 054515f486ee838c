package paygate

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/guildhall/guildhall/internal/provider"
)

const maxDepth = 8

var errTooDeep = errors.New("it is nested too deeply")

// field has its value as it is signed.
type field struct{ name, value string }

// message is the fields of an object that are not empty, sorted by name.
type message []field

func (m message) get(name string) string {
	for _, f := range m {
		if f.name == name {
			return f.value
		}
	}
	return ""
}

// parse leaves it to the decoder to refuse a repeated name and invalid UTF-8.
func parse(body []byte) (message, error) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(body))
	if opening, err := decoder.ReadToken(); err != nil || opening.Kind() != '{' {
		return nil, provider.Rejected(provider.CodeUnreadable, "the message is not a JSON object")
	}
	m, err := readObject(decoder)
	switch {
	case errors.Is(err, jsontext.ErrDuplicateName):
		return nil, provider.Rejected(provider.CodeUnreadable, "the message has a field twice")
	case errors.Is(err, errTooDeep):
		return nil, provider.Rejected(provider.CodeUnreadable, "the message is nested more than %d deep", maxDepth)
	case err != nil:
		return nil, provider.Rejected(provider.CodeUnreadable, "the message is not valid JSON")
	}
	if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, provider.Rejected(provider.CodeUnreadable, "the message goes on after its object")
	}
	return m, nil
}

// readObject starts after the opening brace.
func readObject(decoder *jsontext.Decoder) (message, error) {
	m := make(message, 0, 8)
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return nil, err
		}
		if token.Kind() == '}' {
			slices.SortFunc(m, func(a, b field) int { return strings.Compare(a.name, b.name) })
			return m, nil
		}
		f := field{name: token.String()}
		if f.value, err = readValue(decoder); err != nil {
			return nil, err
		}
		if f.value != "" {
			m = append(m, f)
		}
	}
}

// readValue gives a number as it is written, and nothing for null or an empty object or array.
func readValue(decoder *jsontext.Decoder) (string, error) {
	token, err := decoder.ReadToken()
	switch {
	case err != nil || token.Kind() == 'n':
		return "", err
	case decoder.StackDepth() > maxDepth:
		return "", errTooDeep
	case token.Kind() == '{':
		m, err := readObject(decoder)
		if len(m) == 0 {
			return "", err
		}
		return "{" + string(m.join(nil, ',')) + "}", nil
	case token.Kind() == '[':
		return readArray(decoder)
	default:
		return token.String(), nil
	}
}

func readArray(decoder *jsontext.Decoder) (string, error) {
	var items []string
	for decoder.PeekKind() != ']' {
		item, err := readValue(decoder)
		if err != nil {
			return "", err
		}
		items = append(items, item)
	}
	if _, err := decoder.ReadToken(); err != nil || len(items) == 0 {
		return "", err
	}
	return "[" + strings.Join(items, ",") + "]", nil
}

func (m message) join(text []byte, separator byte) []byte {
	for i, f := range m {
		if i > 0 {
			text = append(text, separator)
		}
		text = append(append(append(text, f.name...), '='), f.value...)
	}
	return text
}
