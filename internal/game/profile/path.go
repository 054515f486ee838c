package profile

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

// mostEncodings keeps the time linear: with \u escapes, a megabyte has room for hundreds of layers.
const mostEncodings = 4

var stepPattern = regexp.MustCompile(`^(?:\.([^.\[\]*\s]+(?: [^.\[\]*\s]+)*)|\[0*(\d+)\]|\['([^']*)'\]|\["([^"]*)"\])`)

// parsePath reads a path such as hero.level, $.slots[0].gold or bag['a.b']. An empty one is the whole value.
func parsePath(path string) (steps []string, err error) {
	path = strings.TrimSpace(path)
	if rest, rooted := strings.CutPrefix(path, "$"); rooted && (rest == "" || rest[0] == '.' || rest[0] == '[') {
		path = rest
	} else if path != "" && path[0] != '[' {
		path = "." + path
	}
	for path != "" {
		match := stepPattern.FindStringSubmatch(path)
		if match == nil || strings.Contains(match[1], "/") {
			return nil, errors.New("expected a path such as hero.level, slots[0].gold or bag['a.b']")
		}
		steps, path = append(steps, strings.Join(match[1:], "")), path[len(match[0]):]
	}
	return steps, nil
}

// node is a place in a save that one or more paths lead to or through. One pass serves them all.
type node struct {
	step     string
	fields   []*Field
	children []*node
}

func (n *node) add(steps []string, field *Field) {
	if len(steps) == 0 {
		n.fields = append(n.fields, field)
		return
	}
	i := n.child(steps[0])
	if i < 0 {
		i, n.children = len(n.children), append(n.children, &node{step: steps[0]})
	}
	n.children[i].add(steps[1:], field)
}

func (n *node) child(step string) int {
	return slices.IndexFunc(n.children, func(child *node) bool { return child.step == step })
}

// walk visits every field with its value, which does not exist if the save lacks it. A field is
// not readable where its path leads into text that is not JSON.
func (n *node) walk(value gjson.Result, readable bool, visit func(field *Field, value gjson.Result, readable bool)) {
	for _, field := range n.fields {
		visit(field, value, readable)
	}
	if len(n.children) == 0 {
		return
	}
	found, missing := make([]gjson.Result, len(n.children)), len(n.children)
	value = unwrap(value)
	if list := value.IsArray(); list || value.IsObject() {
		// Of two equal keys the last counts, as it does in the stored save.
		value.ForEach(func(key, member gjson.Result) bool {
			if list {
				key.Str = strconv.Itoa(int(key.Num))
			}
			if i := n.child(key.Str); i >= 0 {
				found[i], missing = member, missing-1
			}
			return !list || missing > 0
		})
	}
	for i, child := range n.children {
		child.walk(found[i], readable && value.Str == "", visit)
	}
}

// unwrap returns the value that a string holds as JSON, or else the value itself. Half a surrogate
// pair, as in a name that was cut short, does not spoil the rest.
func unwrap(value gjson.Result) gjson.Result {
	for range mostEncodings {
		if value.Type != gjson.String || !jsontext.Value(value.Str).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) {
			break
		}
		value = gjson.Parse(strings.TrimSpace(value.Str))
	}
	return value
}
