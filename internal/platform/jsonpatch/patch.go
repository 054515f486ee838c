// Package jsonpatch applies RFC 6902 patches to JSON of any type.
//
// The usual library, evanphx/json-patch v5.9.11, refuses documents that are scalars, holds 1 and
// 1.0 unequal, lets a test for null pass on a missing member, and panics on a test for [null].
package jsonpatch

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/input"
)

// Apply returns the document after all the operations, or an error at the one that failed.
// Both the result and the sum of what is copied are limited to maxBytes.
func Apply(document input.Raw, operations []input.Raw, maxBytes int) (input.Measured, error) {
	root, err := parse(document)
	if err != nil {
		return input.Measured{}, fmt.Errorf("parse the document: %w", err)
	}
	e := editor{root: root, copyBudget: maxBytes}
	for i, operation := range operations {
		if err := e.apply(operation); err != nil {
			return input.Measured{}, fault.Under(fault.Item("", i), err)
		}
	}
	return input.Measure(e.root.appendJSON(make([]byte, 0, len(document))), maxBytes)
}

type editor struct {
	root       *node
	copyBudget int
}

// pointer is an RFC 6901 pointer, split and unescaped, with the member that it came from.
type pointer struct {
	field string
	steps []string
}

func (e *editor) apply(encoded input.Raw) error {
	operation, err := parse(encoded)
	if err != nil || operation.kind != '{' {
		return fault.Field("", "expected an object")
	}
	op := operation.members["op"]
	if op == nil || !slices.Contains([]string{"add", "remove", "replace", "move", "copy", "test"}, op.text) {
		return fault.Field("op", "expected add, remove, replace, move, copy or test")
	}
	path, err := parsePointer(operation, "path")
	if err != nil {
		return err
	}
	switch op.text {
	case "remove":
		if len(path.steps) == 0 {
			return fault.Field("path", "a patch cannot remove the whole value")
		}
		return e.remove(path)
	case "move", "copy":
		from, err := parsePointer(operation, "from")
		if err != nil {
			return err
		}
		if op.text == "move" {
			return e.move(from, path)
		}
		return e.copy(from, path)
	}

	value := operation.members["value"]
	if value == nil {
		return fault.Field("value", "is required")
	}
	if op.text == "add" {
		return e.add(path, value)
	}
	present, err := e.find(path)
	switch {
	case err != nil:
		return err
	case op.text == "replace":
		*present = *value
	case !equal(present, value):
		return failed("value", "the test found another value")
	}
	return nil
}

func (e *editor) move(from, to pointer) error {
	value, err := e.find(from)
	if err != nil || slices.Equal(from.steps, to.steps) {
		return err
	}
	if len(from.steps) < len(to.steps) && slices.Equal(from.steps, to.steps[:len(from.steps)]) {
		return fault.Field("path", "a value cannot move into itself")
	}
	if err := e.remove(from); err != nil {
		return err
	}
	return e.add(to, value)
}

func (e *editor) copy(from, to pointer) error {
	value, err := e.find(from)
	if err != nil {
		return err
	}
	encoded := value.appendJSON(nil)
	if err := input.CheckValue(encoded, e.copyBudget); err != nil {
		return fault.Under("from", err)
	}
	e.copyBudget -= len(encoded)
	if value, err = parse(encoded); err != nil {
		return fmt.Errorf("copy a value: %w", err)
	}
	return e.add(to, value)
}

func (e *editor) add(path pointer, value *node) error {
	if len(path.steps) == 0 {
		e.root = value
		return nil
	}
	parent, last, err := e.parent(path)
	if err != nil {
		return err
	}
	if parent.kind == '{' {
		parent.members[last] = value
		return nil
	}
	if last == "-" {
		last = strconv.Itoa(len(parent.items))
	}
	i, ok := index(last, len(parent.items)+1)
	if parent.kind != '[' || !ok {
		return failed(path.field, "nothing can be added there")
	}
	parent.items = slices.Insert(parent.items, i, value)
	return nil
}

func (e *editor) remove(path pointer) error {
	if _, err := e.find(path); err != nil {
		return err
	}
	parent, last, err := e.parent(path)
	if err != nil {
		return err
	}
	if i, ok := index(last, len(parent.items)); ok {
		parent.items = slices.Delete(parent.items, i, i+1)
	}
	delete(parent.members, last)
	return nil
}

func (e *editor) parent(path pointer) (parent *node, last string, err error) {
	end := len(path.steps) - 1
	parent, err = e.find(pointer{path.field, path.steps[:end]})
	return parent, path.steps[end], err
}

func (e *editor) find(path pointer) (*node, error) {
	at := e.root
	for _, step := range path.steps {
		if i, ok := index(step, len(at.items)); ok {
			at = at.items[i]
		} else if at = at.members[step]; at == nil {
			return nil, failed(path.field, "there is no value there")
		}
	}
	return at, nil
}

// index reads an array index below length. Signs and leading zeros are not allowed.
func index(step string, length int) (int, bool) {
	i, err := strconv.Atoi(step)
	return i, err == nil && i >= 0 && i < length && strconv.Itoa(i) == step
}

func parsePointer(operation *node, field string) (pointer, error) {
	member := operation.members[field]
	if member == nil || member.kind != '"' || !jsontext.Pointer(member.text).IsValid() {
		return pointer{}, fault.Field(field, `expected a JSON pointer such as "/items/0"`)
	}
	if strings.Count(member.text, "/") > input.MaxDepth {
		return pointer{}, failed(field, "there is no value that deep")
	}
	return pointer{field, slices.Collect(jsontext.Pointer(member.text).Tokens())}, nil
}

func failed(field, message string) error {
	return fault.New(fault.Conflict, "patch_failed", "%s", message).At(field)
}
