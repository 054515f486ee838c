package jsonpatch

import (
	"bytes"
	"maps"
	"math/big"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// node is a JSON value that can be edited in place. Numbers keep their digits.
type node struct {
	kind    jsontext.Kind
	text    string // Of a string, number, boolean or null.
	members map[string]*node
	items   []*node
}

func parse(value []byte) (*node, error) {
	return read(jsontext.NewDecoder(bytes.NewBuffer(value), jsontext.AllowDuplicateNames(true)))
}

func read(decoder *jsontext.Decoder) (*node, error) {
	token, err := decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	n := &node{kind: token.Kind()}
	switch n.kind {
	case '{':
		n.members = make(map[string]*node)
		for decoder.PeekKind() != '}' {
			name, err := decoder.ReadToken()
			if err != nil {
				return nil, err
			}
			key := name.String()
			if n.members[key], err = read(decoder); err != nil {
				return nil, err
			}
		}
	case '[':
		for decoder.PeekKind() != ']' {
			item, err := read(decoder)
			if err != nil {
				return nil, err
			}
			n.items = append(n.items, item)
		}
	default:
		n.text = token.String()
		return n, nil
	}
	_, err = decoder.ReadToken()
	return n, err
}

func (n *node) appendJSON(out []byte) []byte {
	separate := func(opening byte) {
		if out[len(out)-1] != opening {
			out = append(out, ',')
		}
	}
	switch n.kind {
	case '{':
		out = append(out, '{')
		for name, member := range n.members {
			separate('{')
			out, _ = jsontext.AppendQuote(out, name) // The decoder let only valid UTF-8 in.
			out = member.appendJSON(append(out, ':'))
		}
		return append(out, '}')
	case '[':
		out = append(out, '[')
		for _, item := range n.items {
			separate('[')
			out = item.appendJSON(out)
		}
		return append(out, ']')
	case '"':
		out, _ = jsontext.AppendQuote(out, n.text)
		return out
	default:
		return append(out, n.text...)
	}
}

func equal(a, b *node) bool {
	switch {
	case a.kind != b.kind:
		return false
	case a.kind == '{':
		return maps.EqualFunc(a.members, b.members, equal)
	case a.kind == '[':
		return slices.EqualFunc(a.items, b.items, equal)
	case a.kind == '0' && a.text != b.text:
		x, xOK := new(big.Rat).SetString(a.text)
		y, yOK := new(big.Rat).SetString(b.text)
		return xOK && yOK && x.Cmp(y) == 0
	default:
		return a.text == b.text
	}
}
