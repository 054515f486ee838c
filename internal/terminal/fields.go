package terminal

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/guildhall/guildhall/internal/ops/catalog"
	"github.com/guildhall/guildhall/internal/platform/input"
	"github.com/guildhall/guildhall/internal/terminal/remote"
)

// members is a JSON object whose values stay as they were written, so that no number is rounded.
type members map[string]jsontext.Value

// gather returns an action's input. It refuses an unknown field itself, as the server would pass
// over one in a query.
func gather(action catalog.ActionInfo, call Invocation, stdin io.Reader) (members, error) {
	declared := func(name string) (catalog.FieldInfo, error) {
		return pick(action.Fields, func(field catalog.FieldInfo) string { return field.Name }, name, action.Name+" has no field", "actions "+action.Name)
	}
	values, err := readInput(call.Input, stdin)
	if err != nil {
		return nil, fmt.Errorf("--input %s: %w", call.Input, err)
	}
	for name := range values {
		if _, err := declared(name); err != nil {
			return nil, err
		}
	}
	given := map[string]bool{}
	for _, pair := range call.Fields {
		name, text, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, fmt.Errorf("expected field=value, not %q", pair)
		}
		field, err := declared(name)
		if err != nil {
			return nil, err
		}
		if given[name] {
			return nil, fmt.Errorf("%s is given twice; write a list as '[a, b]'", name)
		}
		given[name] = true
		if values[name], err = typed(field, text); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return values, nil
}

func readInput(name string, stdin io.Reader) (values members, err error) {
	var content input.Raw
	switch name {
	case "":
		return members{}, nil
	case "-":
		content, err = readJSONOrYAML(stdin)
	default:
		content, err = input.ReadFile(name)
	}
	if err != nil {
		return nil, err
	}
	if jsontext.Value(content).Kind() != '{' {
		return nil, errors.New("expected an object that holds the action's fields")
	}
	err = json.Unmarshal(content, &values)
	return values, err
}

// readJSONOrYAML tries JSON first, since YAML's parser refuses some of it, such as surrogate pairs.
func readJSONOrYAML(from io.Reader) (input.Raw, error) {
	content, err := input.Read(".json", from)
	if err != nil || jsontext.Value(content).IsValid() {
		return content, err
	}
	return input.Read(".yaml", strings.NewReader(string(content)))
}

func typed(field catalog.FieldInfo, text string) (jsontext.Value, error) {
	switch {
	case field.Type == "string":
		return jsontext.AppendQuote(nil, text)
	case strings.TrimSpace(text) == "":
		return nil, errors.New("has no value")
	}
	value, err := readJSONOrYAML(strings.NewReader(text))
	return jsontext.Value(value), err
}

// place mirrors the operator API: a field is in the path, or else in the query of a GET, a DELETE
// or an upload, or else in the body.
func place(action catalog.ActionInfo, values members) (request remote.Request, err error) {
	request = remote.Request{Method: action.Method, Path: action.Path}
	hasBody := action.Method != http.MethodGet && action.Method != http.MethodDelete && !action.Upload
	query, body := url.Values{}, members{}
	for _, field := range action.Fields {
		value, slot := values[field.Name], "{"+field.Name+"}"
		switch {
		case strings.Contains(action.Path, slot):
			if plain(value) == "" {
				return request, fmt.Errorf("%s is required", field.Name)
			}
			request.Path = strings.Replace(request.Path, slot, url.PathEscape(plain(value)), 1)
		case value == nil:
		case hasBody:
			body[field.Name] = value
		default:
			items := []jsontext.Value{value}
			if field.Type == "array" && value.Kind() == '[' {
				items = nil
				err = errors.Join(err, json.Unmarshal(value, &items))
			}
			for _, item := range items {
				query.Add(field.Name, plain(item))
			}
		}
	}
	if len(query) > 0 {
		request.Path += "?" + query.Encode()
	}
	if hasBody {
		request.JSON, err = json.Marshal(body, json.Deterministic(true))
	}
	return request, err
}

// plain returns a string without its quotes, nothing for null, and any other value as JSON.
func plain(value jsontext.Value) string {
	var text string
	if json.Unmarshal(value, &text) == nil {
		return text
	}
	return string(value)
}
