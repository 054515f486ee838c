// Package opsapi is the HTTP API for operators and a studio's own servers. It has no routes of
// its own: each is an action from the registry.
package opsapi

import (
	"bytes"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/guildhall/guildhall/internal/http/web"
	"github.com/guildhall/guildhall/internal/ops/access"
	"github.com/guildhall/guildhall/internal/ops/action"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/input"
)

const (
	prefix    = "/ops/v1"
	keyHeader = "Idempotency-Key"
	maxBody   = 8 << 20
)

// New returns the handler of one game's operator API, and its OpenAPI document.
func New(gate *web.Gate, tokens *access.Tokens, actions *action.Registry) (http.Handler, *huma.OpenAPI) {
	mux := http.NewServeMux()
	api := web.NewAPI(humago.NewAdapter(mux, ""), gate, web.Options{
		Title: "Guildhall operator API", CallerLabel: "operator", StoredTokens: true,
		Description: "`guildhall token create` makes a token. Where one server has several games, name yours in the X-Game header.",
	}, tokens.Authenticate)

	mux.Handle("/", web.ProblemOf(web.NoRoute()))
	paths := map[string]bool{}
	for _, entry := range actions.Entries() {
		register(api, entry)
		paths[prefix+entry.Path] = true
	}
	for path := range paths {
		mux.Handle(path, web.ProblemOf(web.NoMethod()))
	}
	return mux, api.Document()
}

func register(api *web.API[staff.Actor], entry action.Entry) {
	params, body := splitInput(api, entry)
	group, _, _ := strings.Cut(entry.Name, ".")
	api.HandleRaw(web.Route{
		Name: entry.Name, Method: entry.Method, Path: prefix + entry.Path, Tag: group, Summary: entry.Summary,
		Description: fmt.Sprintf("Roles: %s.", strings.Trim(fmt.Sprint(append(slices.Clone(entry.Roles), staff.Admin)), "[]")),
		Logged:      entry.Writes(), MaxBody: maxBody,
	}, func(operation *huma.Operation) {
		operation.Parameters = slices.Clone(params)
		if entry.Keyed || entry.KeyOptional {
			operation.Parameters = append(operation.Parameters, &huma.Param{
				Name: keyHeader, In: "header", Required: entry.Keyed, Schema: &huma.Schema{Type: huma.TypeString},
			})
		}
		if body != nil {
			operation.RequestBody = &huma.RequestBody{Required: len(body.Required) > 0, Content: web.JSONContent(body)}
		}
		operation.Responses["200"] = &huma.Response{Description: "OK", Content: web.JSONContent(api.Schema(entry.Output))}
	}, func(call *web.Call[staff.Actor]) ([]byte, error) {
		in, err := joinInput(call, params)
		if err != nil {
			return nil, err
		}
		return entry.Run(call, call.Caller, call.Request().Header(keyHeader), in)
	})
}

// splitInput places an action's fields: those in its path there, and the rest in the query of a
// GET or DELETE, or else in the body.
func splitInput(api *web.API[staff.Actor], entry action.Entry) (params []*huma.Param, body *huma.Schema) {
	whole := api.Resolve(entry.Input)
	if entry.Method != http.MethodGet && entry.Method != http.MethodDelete {
		body = &huma.Schema{Type: huma.TypeObject, AdditionalProperties: false, Properties: map[string]*huma.Schema{}}
	}
	for _, name := range slices.Sorted(maps.Keys(whole.Properties)) {
		schema, required := whole.Properties[name], slices.Contains(whole.Required, name)
		switch {
		case strings.Contains(entry.Path, "{"+name+"}"):
			params = append(params, &huma.Param{Name: name, In: "path", Required: true, Schema: schema})
		case body == nil:
			params = append(params, &huma.Param{Name: name, In: "query", Required: required, Schema: schema})
		default:
			if body.Properties[name] = schema; required {
				body.Required = append(body.Required, name)
			}
		}
	}
	return params, body
}

// joinInput returns the body with the parameters added as its first members.
func joinInput(call *web.Call[staff.Actor], params []*huma.Param) (input.Raw, error) {
	body, err := call.Body()
	if err != nil {
		return nil, err
	}
	members, isObject := bytes.CutPrefix(bytes.TrimLeft(body, "\ufeff \t\r\n"), []byte("{"))
	if !isObject {
		return body, nil // The action's decoder says what is wrong with it.
	}
	var given [][]byte
	for _, param := range params {
		text := call.Request().Query(param.Name)
		if param.In == "path" {
			text = call.Request().Param(param.Name)
		}
		if err := input.CheckText(text); err != nil {
			return nil, fault.Under(param.Name, err)
		}
		value := jsontext.Value(text)
		if param.Schema.Type == huma.TypeString || !value.IsValid() {
			value, _ = jsontext.AppendQuote(nil, text)
		}
		if text != "" {
			given = append(given, fmt.Appendf(nil, "%q:%s", param.Name, value))
		}
	}
	if len(given) > 0 && !bytes.HasPrefix(bytes.TrimSpace(members), []byte("}")) {
		given = append(given, nil)
	}
	return slices.Concat([]byte("{"), bytes.Join(given, []byte(",")), members), nil
}
