package jsonpatch_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/input"
	"github.com/guildhall/guildhall/internal/platform/jsonpatch"
)

func apply(document string, maxBytes int, operations ...string) (string, error) {
	patch := make([]input.Raw, len(operations))
	for i, operation := range operations {
		patch[i] = input.Raw(operation)
	}
	result, err := jsonpatch.Apply(input.Raw(document), patch, maxBytes)
	return string(result.Raw), err
}

func TestApply(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ document, operation, want string }{
		{`1`, `{"op":"replace","path":"","value":"a"}`, `"a"`},
		{`null`, `{"op":"test","path":"","value":null}`, `null`},
		{`[1,100]`, `{"op":"test","path":"","value":[1.0,1e2]}`, `[1,100]`},
		{`[null]`, `{"op":"test","path":"","value":[null]}`, `[null]`},
		{`[12345678901234567890.10]`, `{"op":"copy","from":"/0","path":"/-"}`, `[12345678901234567890.10,12345678901234567890.10]`},
		{`["[",[],"{"]`, `{"op":"move","from":"/0","path":"/2"}`, `[[],"{","["]`},
		{`{"a/~":{"0":1}}`, `{"op":"remove","path":"/a~1~0/0"}`, `{"a/~":{}}`},
	} {
		got, err := apply(c.document, 100, c.operation)
		require.NoError(t, err, c.operation)
		assert.Equal(t, c.want, got)
	}
}

func TestRefusalsNameTheOperation(t *testing.T) {
	t.Parallel()
	for operation, want := range map[string]string{
		`{"op":"test","path":"/b","value":null}`:               "patch_failed [1].path",
		`{"op":"test","path":"/a/0","value":9007199254740992}`: "patch_failed [1].value",
		`{"op":"add","path":"/a/01","value":1}`:                "patch_failed [1].path",
		`{"op":"add","path":"/a/0/-","value":1}`:               "patch_failed [1].path",
		`{"op":"remove","path":"/a/-"}`:                        "patch_failed [1].path",
		`{"op":"remove","path":""}`:                            "invalid_field [1].path",
		`{"op":"remove","path":"/~2"}`:                         "invalid_field [1].path",
		`{"op":"move","from":"","path":"/a/0"}`:                "invalid_field [1].path",
		`{"op":"copy","path":"/b"}`:                            "invalid_field [1].from",
		`{"op":"add","path":"/b"}`:                             "invalid_field [1].value",
		`{"op":"merge","path":""}`:                             "invalid_field [1].op",
		`[]`:                                                   "invalid_field [1]",
	} {
		_, err := apply(`{}`, 100, `{"op":"add","path":"/a","value":[9007199254740993]}`, operation)
		var refusal *fault.Error
		require.ErrorAs(t, err, &refusal, operation)
		assert.Equal(t, want, refusal.Code+" "+refusal.Field, operation)
	}
}

func TestLimits(t *testing.T) {
	t.Parallel()
	const double, undo = `{"op":"copy","from":"","path":"/0"}`, `{"op":"remove","path":"/0"}`
	_, err := apply(`[1]`, 4, `{"op":"add","path":"/-","value":1}`)
	assert.True(t, fault.Is(err, "value_too_large"), "the result")
	_, err = apply(`[1]`, 1000, slices.Repeat([]string{double}, 100)...)
	assert.True(t, fault.Is(err, "value_too_large"), "copies that double")
	_, err = apply(`[1]`, 100, slices.Repeat([]string{double, undo}, 100)...)
	assert.True(t, fault.Is(err, "value_too_large"), "copies that are thrown away")
	deepest := strings.Repeat("[", input.MaxDepth) + strings.Repeat("]", input.MaxDepth)
	_, err = apply(deepest, 1000, double)
	assert.True(t, fault.Is(err, "too_deep"))
}

func TestRandomEditsMatchAModel(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		model, operations := []int{-1}, []string{}
		for value := range 30 {
			from, to := random.IntN(len(model)), random.IntN(len(model))
			op := []string{"add", "copy", "move", "replace", "remove"}[random.IntN(min(len(model)+3, 5))]
			operations = append(operations, fmt.Sprintf(`{"op":%q,"from":"/a/%d","path":"/a/%d","value":%d}`, op, from, to, value))
			switch source := model[from]; op {
			case "add":
				model = slices.Insert(model, to, value)
			case "copy":
				model = slices.Insert(model, to, source)
			case "move":
				model = slices.Insert(slices.Delete(model, from, from+1), to, source)
			case "replace":
				model[to] = value
			case "remove":
				model = slices.Delete(model, to, to+1)
			}
		}
		// The edits are made to a copy, and must not show in its original.
		got, err := apply(`{"b":[-1]}`, 1000, slices.Insert(operations, 0, `{"op":"copy","from":"/b","path":"/a"}`)...)
		require.NoError(t, err)
		want, _ := json.Marshal(map[string][]int{"a": model, "b": {-1}})
		require.JSONEq(t, string(want), got)
	}
}
