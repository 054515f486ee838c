package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxFileBytes = 1 << 20

// yamlDecimal is a number in decimal, whatever its leading zeros.
var yamlDecimal = regexp.MustCompile(`^(?:\+|(-))?0*([0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?)$`)

// ReadFile returns a YAML or JSON file as JSON.
func ReadFile(name string) (Raw, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return Read(name, file)
}

// Read returns the content of a file as JSON. It is YAML unless the name ends in .json.
func Read(name string, content io.Reader) (Raw, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(content, unicode.BOMOverride(transform.Nop)), maxFileBytes+1))
	switch {
	case err != nil:
		return nil, err
	case len(text) > maxFileBytes:
		return nil, fmt.Errorf("the file is larger than %d bytes", maxFileBytes)
	case strings.EqualFold(path.Ext(name), ".json"):
		return text, nil
	}
	return yamlToJSON(text)
}

func yamlToJSON(text []byte) (Raw, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	var document, second yaml.Node
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return nil, errors.New("the file is empty")
	} else if err != nil {
		return nil, err
	}
	if err := decoder.Decode(&second); err == nil && second.Content[0].Tag != "!!null" {
		return nil, fmt.Errorf("line %d: a second YAML document; put each in a file of its own", second.Line)
	} else if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	// The library's own decoding refuses repeated keys and aliases that expand without bound.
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
			value = Raw(parts[1] + parts[2])
		}
	}
	if err == nil {
		v.Raw, err = json.Marshal(value, json.Deterministic(true))
	}
	return err
}

// ToYAML writes JSON as YAML, with its members in the same order.
func ToYAML(value Raw) ([]byte, error) {
	var document yaml.Node
	if err := yaml.Unmarshal(value, &document); err != nil {
		return nil, err
	}
	var plain func(*yaml.Node)
	plain = func(node *yaml.Node) {
		node.Style = 0
		for _, child := range node.Content {
			plain(child)
		}
	}
	plain(&document)

	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(&document), encoder.Close())
	return text.Bytes(), err
}
