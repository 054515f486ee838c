package profile_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/app/apptest"
)

var steps = []string{"a", "0", "1", `b."`}

// randomJSON has odd spacing, repeated and escaped keys, and JSON in strings.
func randomJSON(random *rand.Rand, depth int) string {
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	if depth == 0 || random.IntN(8) == 0 {
		return pick(`1`, `-2.5e1`, `null`, `true`, `false`, `"x"`, `"7"`, `"]}\\"`, `"{\"a\":"`, `[]`, `{}`)
	}
	parts, list := make([]string, 1+random.IntN(4)), random.IntN(3) == 0
	for i := range parts {
		if parts[i] = pick("", " ", "\n\t") + randomJSON(random, depth-1) + pick("", "\r\n"); !list {
			parts[i] = pick(" ", "") + pick(inString(pick(steps...)), `"\u0061"`) + pick(":", " :") + parts[i]
		}
	}
	value := "{" + strings.Join(parts, ",") + "}"
	if list {
		value = "[" + strings.Join(parts, ",") + "]"
	}
	return pick(value, value, value, inString(value))
}

// follow is the reference: it decodes everything, and then takes the steps.
func follow(value any, path []string) any {
	var inner any
	if text, ok := value.(string); ok && strings.IndexAny(text, "{[") == 0 && json.Unmarshal([]byte(text), &inner) == nil {
		value = inner
	}
	if len(path) == 0 {
		return value
	}
	switch value := value.(type) {
	case map[string]any:
		return follow(value[path[0]], path[1:])
	case []any:
		if i, err := strconv.Atoi(path[0]); err == nil && i < len(value) {
			return follow(value[i], path[1:])
		}
	}
	return nil
}

func TestTheExtractorAgreesWithDecodingEverything(t *testing.T) {
	g, random := apptest.New(t), rand.New(rand.NewPCG(4, 4))
	paths, fields := make([][]string, 40), make([]string, 40)
	for i := range paths {
		written := "$"
		for range random.IntN(4) {
			step := steps[random.IntN(len(steps))]
			paths[i], written = append(paths[i], step), written+"['"+step+"']"
		}
		fields[i] = fmt.Sprintf(`{"name":"f%d","key":"k","type":"json","path":%q}`, i, written)
	}
	g.Set("extraction/default", `{"fields":[`+strings.Join(fields, ",")+`]}`)
	for range 200 {
		var (
			decoded any
			fields  = map[string]any{}
		)
		save := randomJSON(random, 3)
		require.NoError(t, json.Unmarshal([]byte(save), &decoded))
		for pair := range slices.Chunk(strings.Split(string(g.App().Features.Profiles.Excerpt("k", []byte(save))), "\x00"), 2) {
			if value := new(any); len(pair) == 2 && json.Unmarshal([]byte(pair[1]), value) == nil {
				fields[pair[0]] = *value
			}
		}
		for i, path := range paths {
			require.Equal(t, follow(decoded, path), fields[fmt.Sprint("f", i)], "%q of %s", path, save)
		}
	}
}
