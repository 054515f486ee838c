package input

import (
	"fmt"
	"io"
	"os"
	"path"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxFileBytes = 1 << 20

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
