// Package form turns a JSON Schema into an HTML form, and what was typed there into JSON.
//
// Each control is named by its path, such as rewards[0].amount, which is also how a refusal names
// the field at fault. Nothing is checked here: the action's decoder does that for every way in.
package form

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/guildhall/guildhall/internal/platform/clock"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/input"
)

// Op is the name of the submit buttons. Those that add to a list or remove from one are Reshaping.
const Op = "op"

const (
	addOp    = "add:"
	removeOp = "remove:"
	// localTime is how a datetime-local control writes its value.
	localTime  = "2006-01-02T15:04:05"
	timeFormat = "date-time"
)

var wallTime = regexp.MustCompile(`^(\d{4}-\d\d-\d\dT\d\d:\d\d(:\d\d)?)?$`)

// Node is one field of a form, with what was typed into it.
type Node struct {
	input.Field
	Path string
	Text string
	// Open is false for an optional object that is left out.
	Open bool
	// Children are an object's members or a list's items.
	Children []*Node
	Error    string
	// Fixed values are shown but cannot be changed.
	Fixed bool

	focused bool
	zone    *time.Location
}

// Reshaping reports whether a form was submitted only to add or remove a part of it.
func Reshaping(values url.Values) bool {
	return strings.HasPrefix(values.Get(Op), addOp) || strings.HasPrefix(values.Get(Op), removeOp)
}

// New returns the form of an object, filled with a value that its schema accepts, or blank for nil.
func New(field input.Field, path string, value input.Raw, zone *time.Location) *Node {
	field.Required = true
	return fill(field, path, value, zone)
}

func fill(field input.Field, path string, value input.Raw, zone *time.Location) *Node {
	n := &Node{Field: field, Path: path, zone: zone}
	given := value != nil && !bytes.Equal(value, []byte("null"))
	switch {
	case n.isObject():
		var members map[string]input.Raw
		_ = json.Unmarshal(value, &members)
		if n.Open = given || field.Required; n.Open {
			for _, member := range field.Members {
				n.Children = append(n.Children, fill(member, n.below(member.Name), members[member.Name], zone))
			}
		}
	case n.isList():
		var items []input.Raw
		if _ = json.Unmarshal(value, &items); !given && field.Required {
			items = []input.Raw{nil}
		}
		for i, item := range items {
			n.Children = append(n.Children, New(*field.Item, fault.Item(path, i), item, zone))
		}
	case given:
		n.Text = n.show(value)
	case field.Schema.Default != nil:
		n.Text = fmt.Sprint(field.Schema.Default)
	}
	return n
}

func (n *Node) show(value input.Raw) string {
	var text string
	if n.isRaw() {
		yaml, _ := input.ToYAML(value)
		return string(yaml)
	} else if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	instant, err := time.Parse(time.RFC3339, text)
	if err != nil || n.Schema.Format != timeFormat {
		return text
	}
	// A wall clock cannot tell a fraction of a second, or which is meant of an hour that comes twice.
	wall := instant.In(n.zone).Format(localTime)
	if read, err := clock.ParseTime(wall, n.zone); err != nil || !read.Equal(instant) {
		return instant.In(n.zone).Format(time.RFC3339Nano)
	}
	return wall
}

// Read returns the form of an object as it was submitted, after any button that reshapes it.
func Read(field input.Field, path string, values url.Values, zone *time.Location) *Node {
	field.Required = true
	n := read(field, path, values, zone)
	n.renumber(path)
	return n
}

// read follows the marker that each item and each open object sends, so its work is bounded by the request.
func read(field input.Field, path string, values url.Values, zone *time.Location) *Node {
	n, op := &Node{Field: field, Path: path, zone: zone}, values.Get(Op)
	switch {
	case n.isObject() && op == addOp+path:
		n = fill(field, path, input.Raw("{}"), zone)
		n.focus()
	case n.isObject():
		if n.Open = field.Required || values.Has(path) && op != removeOp+path; n.Open {
			for _, member := range field.Members {
				n.Children = append(n.Children, read(member, n.below(member.Name), values, zone))
			}
		}
	case n.isList():
		n.readItems(values)
	default:
		n.Text = strings.ReplaceAll(values.Get(path), "\r\n", "\n")
	}
	return n
}

func (n *Node) readItems(values url.Values) {
	item, op := *n.Item, values.Get(Op)
	item.Required = true
	for _, text := range values[n.Path] { // As a link gives a list.
		n.Children = append(n.Children, &Node{Field: item, Text: text, zone: n.zone})
	}
	for i := 0; values.Has(fault.Item(n.Path, i)); i++ {
		if path := fault.Item(n.Path, i); op != removeOp+path {
			n.Children = append(n.Children, read(item, path, values, n.zone))
		}
	}
	if op == addOp+n.Path {
		added := fill(item, "", nil, n.zone)
		added.focus()
		n.Children = append(n.Children, added)
	}
}

func (n *Node) renumber(path string) {
	n.Path = path
	for i, child := range n.Children {
		if n.isList() {
			child.renumber(fault.Item(path, i))
		} else {
			child.renumber(n.below(child.Name))
		}
	}
}

func (n *Node) focus() {
	if n.focused = true; len(n.Children) > 0 {
		n.Children[0].focus()
	}
}

func (n *Node) below(name string) string { return strings.TrimPrefix(n.Path+"."+name, ".") }

// Member returns the named member of an object, or nil.
func (n *Node) Member(name string) *Node {
	if i := slices.IndexFunc(n.Children, func(child *Node) bool { return child.Name == name }); i >= 0 {
		return n.Children[i]
	}
	return nil
}

// Expand opens an optional object.
func (n *Node) Expand() {
	if !n.Open {
		*n = *fill(n.Field, n.Path, input.Raw("{}"), n.zone)
	}
}

// JSON returns what was typed, or nil if that is nothing.
func (n *Node) JSON() (input.Raw, error) {
	if !n.isObject() && !n.isList() {
		value, err := n.scalar()
		return value, fault.Under(n.Path, err)
	}
	var parts [][]byte
	for _, child := range n.Children {
		value, err := child.JSON()
		switch {
		case err != nil:
			return nil, err
		case n.isList() && value == nil:
			return nil, fault.Field(child.Path, "is empty; fill it in or remove it")
		case n.isList():
			parts = append(parts, value)
		case value != nil:
			parts = append(parts, fmt.Appendf(nil, "%q:%s", child.Name, value))
		}
	}
	switch joined := bytes.Join(parts, []byte(",")); {
	case n.Open:
		return fmt.Appendf(nil, "{%s}", joined), nil
	case parts != nil || n.Required:
		return fmt.Appendf(nil, "[%s]", joined), nil
	}
	return nil, nil
}

func (n *Node) scalar() (input.Raw, error) {
	text := strings.TrimSpace(n.Text)
	switch err := input.CheckText(text); {
	case err != nil:
		return nil, err
	case n.Schema.Type == huma.TypeBoolean:
		return json.Marshal(text == "true")
	case text == "":
		return nil, nil
	case n.isRaw():
		return YAML(n.Text)
	case n.Schema.Format == timeFormat:
		instant, err := clock.ParseTime(text, n.zone)
		if err != nil {
			return nil, fault.Field("", "%v", err)
		}
		return json.Marshal(instant)
	case n.Schema.Type != huma.TypeString && jsontext.Value(text).Kind() == '0' && jsontext.Value(text).IsValid():
		return input.Raw(text), nil
	}
	return json.Marshal(text)
}

// YAML returns typed YAML, or JSON, as JSON.
func YAML(text string) (input.Raw, error) {
	value, err := input.Read("typed.yaml", strings.NewReader(text))
	if err != nil {
		return nil, fault.Field("", "%v", err)
	}
	return value, nil
}

// Blame shows a refusal at the field that it names, or else at the nearest one around that, and
// reports whether there was any.
func (n *Node) Blame(err error) bool {
	refusal, ok := errors.AsType[*fault.Error](err)
	if !ok {
		return false
	}
	for _, child := range n.Children {
		rest, within := strings.CutPrefix(refusal.Field, child.Path)
		if !within || rest != "" && rest[0] != '.' && rest[0] != '[' {
			continue
		}
		if !child.Blame(err) {
			child.Error = cmp.Or(strings.TrimPrefix(rest, "."), child.Label()) + ": " + refusal.Message
			if child.focus(); rest == "" {
				child.Error = Sentence(refusal.Message)
			}
		}
		return true
	}
	return false
}

func (n *Node) isObject() bool { return n.Schema.Type == huma.TypeObject }
func (n *Node) isList() bool   { return n.Schema.Type == huma.TypeArray }
func (n *Node) isRaw() bool    { return n.Schema.Type == "" }

// isTime reports whether a datetime-local control can hold the text. It would drop any other.
func (n *Node) isTime() bool { return n.Schema.Format == timeFormat && wallTime.MatchString(n.Text) }
