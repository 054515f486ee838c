package opsapi

import (
	"bytes"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/input"
)

// joinInput returns the body with the parameters added as its first members.
func joinInput(r *http.Request, body []byte, params []*huma.Param) (input.Raw, error) {
	members, isObject := bytes.CutPrefix(bytes.TrimLeft(body, "\ufeff \t\r\n"), []byte("{"))
	if !isObject {
		return body, nil // The action's decoder says what is wrong with it.
	}
	query, err := readQuery(r, params)
	if err != nil {
		return nil, err
	}
	var given [][]byte
	for _, param := range params {
		texts := query[param.Name]
		if param.In == "path" {
			texts = []string{r.PathValue(param.Name)}
		}
		// An empty cursor is none, but an empty filter is more likely a variable that was never set.
		if param.Schema.Type != huma.TypeArray {
			texts = slices.DeleteFunc(texts, func(text string) bool { return text == "" })
		}
		value, err := paramJSON(param.Schema, texts)
		if err != nil {
			return nil, fault.Under(param.Name, err)
		}
		if value != nil {
			given = append(given, fmt.Appendf(nil, "%q:%s", param.Name, value))
		}
	}
	if len(given) > 0 && !bytes.HasPrefix(bytes.TrimSpace(members), []byte("}")) {
		given = append(given, nil)
	}
	return slices.Concat([]byte("{"), bytes.Join(given, []byte(",")), members), nil
}

// readQuery passes nothing over: it may be the filter that narrows an export, or the period of a score to remove.
func readQuery(r *http.Request, params []*huma.Param) (url.Values, error) {
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return nil, fault.New(fault.Malformed, "malformed_query", "escape each %% and ; in the query, as %%25 and %%3B")
	}
	known := []string{"game"} // The listener has read it.
	for _, param := range params {
		if param.In == "query" {
			known = append(known, param.Name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(query)) {
		if slices.Contains(known, name) {
			continue
		}
		if err := input.CheckText(name); err != nil {
			return nil, err
		}
		if meant, ok := input.Nearest(name, known[1:]); ok {
			return nil, fault.New(fault.Invalid, "unknown_field", "unknown parameter; did you mean %s?", meant).At(name)
		}
		return nil, fault.New(fault.Invalid, "unknown_field", "this route has no such query parameter").At(name)
	}
	return query, nil
}

// paramJSON returns nil for a parameter that was not given. A list is the parameter repeated.
func paramJSON(schema *huma.Schema, texts []string) ([]byte, error) {
	values, isList := make([][]byte, len(texts)), schema.Type == huma.TypeArray
	if isList {
		schema = schema.Items
	}
	for i, text := range texts {
		if err := input.CheckText(text); err != nil {
			return nil, err
		}
		if values[i] = []byte(text); schema.Type == huma.TypeString || !jsontext.Value(text).IsValid() {
			values[i], _ = jsontext.AppendQuote(nil, text)
		}
	}
	switch {
	case len(values) == 0:
		return nil, nil
	case isList:
		return slices.Concat([]byte("["), bytes.Join(values, []byte(",")), []byte("]")), nil
	case len(values) > 1:
		return nil, fault.Field("", "is given twice")
	}
	return values[0], nil
}
