package input

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"
)

const (
	maxExpandedBytes = 4 * maxFileBytes
	// maxYAMLDepth leaves room for the fields around a Raw value, and for aliases.
	maxYAMLDepth = 2 * MaxDepth
)

// yamlDecimal splits a decimal number into the parts that JSON keeps: sign, whole, fraction, exponent.
var yamlDecimal = regexp.MustCompile(`^(?:\+|(-))?0*([0-9]*)(?:(\.[0-9]+)|\.)?([eE][-+]?[0-9]+)?$`)

func yamlToJSON(text []byte) (Raw, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	var document, second yaml.Node
	switch err := decoder.Decode(&document); {
	case err == nil:
	case errors.Is(err, io.EOF):
		return nil, errors.New("the file is empty")
	case strings.Contains(err.Error(), "unknown anchor"):
		// The library's message quotes the value, which may be a secret.
		return nil, errors.New("a value starts with * but names no anchor; put it in quotes")
	case bytes.Contains(text, []byte("\n\t")):
		return nil, fmt.Errorf("%w; indent with spaces, not tabs", err)
	default:
		return nil, err
	}
	if err := decoder.Decode(&second); err == nil && second.Content[0].Tag != "!!null" {
		return nil, fmt.Errorf("line %d: a second YAML document; put each in a file of its own", second.Line)
	} else if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if err := checkExpansion(&document, 0, new(maxExpandedBytes)); err != nil {
		return nil, err
	}
	if line := firstTag(&document, exclamations(text)); line > 0 {
		return nil, fmt.Errorf("line %d: YAML would drop the ! that a value starts with; put the value in quotes", line)
	}
	// The library's own decoding refuses repeated keys, and keys that are lists or maps.
	if err := document.Decode(new(any)); err != nil {
		return nil, err
	}
	var value yamlValue
	if err := document.Decode(&value); err != nil {
		return nil, err
	}
	return value.MarshalJSON()
}

// yamlValue keeps scalars as they were typed. The library would read 010 as eight, round large
// numbers and turn what looks like a date into a time.
type yamlValue struct{ Raw }

func (v *yamlValue) UnmarshalYAML(node *yaml.Node) (err error) {
	var value any = node.Value
	switch tag := node.ShortTag(); {
	case node.Kind == yaml.MappingNode:
		var members map[string]*yamlValue
		err = node.Decode(&members)
		value = members
	case node.Kind == yaml.SequenceNode:
		var items []*yamlValue
		err = node.Decode(&items)
		value = items
	case tag == "!!bool":
		err = node.Decode(&value)
	case tag == "!!int" || tag == "!!float":
		if parts := yamlDecimal.FindStringSubmatch(strings.ReplaceAll(node.Value, "_", "")); parts != nil {
			value = Raw(parts[1] + cmp.Or(parts[2], "0") + parts[3] + parts[4])
		}
	}
	if err == nil {
		v.Raw, err = json.Marshal(value, json.Deterministic(true))
	}
	return err
}

// checkExpansion bounds a document with its aliases written out. The library counts only their
// nodes, and so lets one long string be repeated until memory runs out.
func checkExpansion(node *yaml.Node, depth int, budget *int) error {
	if *budget -= len(node.Value) + 1; *budget < 0 {
		return fmt.Errorf("with its aliases written out, the file is larger than %d bytes", maxExpandedBytes)
	}
	if depth > maxYAMLDepth {
		return fmt.Errorf("line %d: values nest too deeply", node.Line)
	}
	if node.Alias != nil {
		return checkExpansion(node.Alias, depth+1, budget)
	}
	for _, child := range node.Content {
		if err := checkExpansion(child, depth+1, budget); err != nil {
			return err
		}
	}
	return nil
}

type position struct{ line, column int }

// exclamations returns where a single ! stands. A tag that is nothing else leaves no trace in its node.
func exclamations(text []byte) map[position]bool {
	found, at := map[position]bool{}, position{1, 1}
	for i, r := range string(text) {
		if r == '!' && !bytes.HasPrefix(text[i:], []byte("!!")) {
			found[at] = true
		}
		if at.column++; r == '\n' {
			at = position{at.line + 1, 1}
		}
	}
	return found
}

// firstTag returns the line of the first node that starts at one of them, or 0. There, a condition would lose its negation.
func firstTag(node *yaml.Node, exclamations map[position]bool) int {
	if exclamations[position{node.Line, node.Column}] {
		return node.Line
	}
	for _, child := range node.Content {
		if line := firstTag(child, exclamations); line > 0 {
			return line
		}
	}
	return 0
}

// ToYAML writes JSON as YAML, with its members in the same order.
func ToYAML(value Raw) ([]byte, error) {
	// YAML's parser would not do: it refuses surrogate pairs, DEL and long keys, which JSON allows.
	document, err := yamlNode(jsontext.NewDecoder(bytes.NewBuffer(value)))
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err = errors.Join(encoder.Encode(document), encoder.Close())
	return text.Bytes(), err
}

func yamlNode(decoder *jsontext.Decoder) (*yaml.Node, error) {
	token, err := decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	node, closing := &yaml.Node{Kind: yaml.MappingNode}, jsontext.Kind('}')
	switch token.Kind() {
	case '{':
	case '[':
		node.Kind, closing = yaml.SequenceNode, ']'
	case '"':
		return yamlString(token.String()), nil
	default:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: token.String()}, nil
	}
	for decoder.PeekKind() != closing {
		child, err := yamlNode(decoder)
		if err != nil {
			return nil, err
		}
		node.Content = append(node.Content, child)
	}
	_, err = decoder.ReadToken()
	return node, err
}

// yamlString quotes what the library would write in a form that reads back as something else:
// the merge key, and lines that start with a blank or hold unprintable characters.
func yamlString(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	unprintable := func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }
	if text == "<<" || text != strings.TrimLeft(text, " \n") || strings.ContainsFunc(text, unprintable) {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}
