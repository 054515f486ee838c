package input_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/platform/input"
)

func readYAML(text string) (string, error) {
	value, err := input.Read("a.yaml", strings.NewReader(text))
	return string(value), err
}

func TestFilesFromWindowsEditors(t *testing.T) {
	t.Parallel()
	for name, text := range map[string]string{"a.yaml": "\ufeffa: é\r\nb:\r\n  - 1\r\n", "A.JSON": "\ufeff{\"a\":\"é\",\r\n\"b\":[1]}"} {
		little, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune(text)))
		big, _ := binary.Append(nil, binary.BigEndian, utf16.Encode([]rune(text)))
		for _, content := range [][]byte{[]byte(text), little, big} {
			value, err := input.Read(name, bytes.NewReader(content))
			require.NoError(t, err)
			assert.JSONEq(t, `{"a":"é","b":[1]}`, string(value))
		}
	}
}

func TestYAMLKeepsWhatWasTyped(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"[010, 09, -007, +1, 0, 00, 1_000]":              `[10,9,-7,1,0,0,1000]`,
		"[1.50, .5, -.5, 5., 1e3, 0.0]":                  `[1.50,0.5,-0.5,5,1e3,0.0]`,
		"[9007199254740993, 123456789012345678901234]":   `[9007199254740993,123456789012345678901234]`,
		"[2027-01-02, 12:30, no, '1', 0x1F, .inf]":       `["2027-01-02","12:30","no","1","0x1F",".inf"]`,
		"[~, null, True, false, '']":                     `[null,null,true,false,""]`,
		"a:\n010: []\ntrue: {}\n---\n":                   `{"010":[],"a":null,"true":{}}`,
		"a: &a {x: 010, y: 1}\nb: {<<: *a, y: 2}\nc: *a": `{"a":{"x":10,"y":1},"b":{"x":10,"y":2},"c":{"x":10,"y":1}}`,
	} {
		got, err := readYAML(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, got)
	}
}

func TestBadYAMLIsRefused(t *testing.T) {
	t.Parallel()
	bomb := []byte("a0: &a0 x\n")
	for i := range 12 {
		bomb = fmt.Appendf(bomb, "a%d: &a%d [%s]\n", i+1, i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
	}
	for _, c := range []struct{ text, message string }{
		{"# nothing\n", "empty"},
		{"a: 1\nb: 2\na: 3", "line 3"},
		{"a: 1\n---\nb: 2", "second YAML document"},
		{"a: [", "line 1"},
		{"a: &a [*a]", "too deeply"},
		{nested(500), "too deeply"},
		{string(bomb), "aliases"},
		{"a: &a " + strings.Repeat("x", 10_000) + "\nb: [" + strings.Repeat("*a,", 1000) + "]", "aliases"},
		{strings.Repeat("#", 1<<20+1), "larger than"},
	} {
		_, err := readYAML(c.text)
		assert.ErrorContains(t, err, c.message, "%.40s", c.text)
	}
}

func TestToYAMLIsPlainAndKeepsOrder(t *testing.T) {
	t.Parallel()
	text, err := input.ToYAML(input.Raw(`{"z":[12345678901234567890123,1.50,null,true],"a":{"cron":"0 0 * * 1","zip":"010"},"m":"a\nb","e":[]}`))
	require.NoError(t, err)
	assert.Equal(t, `z:
  - 12345678901234567890123
  - 1.50
  - null
  - true
a:
  cron: 0 0 * * 1
  zip: "010"
m: |-
  a
  b
e: []
`, string(text))

	_, err = input.ToYAML(input.Raw(`"\ud83d\ude00"`))
	assert.NoError(t, err)
}

func TestToYAMLRoundTripsAnyText(t *testing.T) {
	t.Parallel()
	pieces := []string{
		"", "010", "true", "null", "~", "0 0 * * 1", "* * * * *", "a: b", "1_000", "1e3", ".5", "2027-01-02", "<<", "---", "- ", "#", "'", `"`, `\`,
		" ", "\n", "\r", "\t", "\x7f", "\u0085", "\u00a0", "\u2028", "\ufeff", "😀", "é", strings.Repeat("long ", 250),
	}
	texts, random := slices.Clone(pieces), rand.New(rand.NewPCG(1, 2))
	pick := func() string { return pieces[random.IntN(len(pieces))] }
	for range 1000 {
		texts = append(texts, pick()+pick()+pick())
	}
	for _, text := range texts {
		want, err := json.Marshal(map[string][]any{text: {text, map[string]string{"a": text}}})
		require.NoError(t, err)
		written, err := input.ToYAML(want)
		require.NoError(t, err, "%q", text)
		got, err := readYAML(string(written))
		require.NoError(t, err, "%q", text)
		require.Equal(t, string(want), got)
	}
}

func TestAnUnquotedNegationIsNotDropped(t *testing.T) {
	for _, value := range []string{"!event.madeUp", "! event.madeUp", "!(a)", "[真, ! a]"} {
		_, err := input.Read("a.yaml", strings.NewReader("a: b\r\ncondition: "+value))
		require.ErrorContains(t, err, "line 2: YAML would drop the !", value)
	}
	read, err := input.Read("a.yaml", strings.NewReader("a: '!b'\nc: d != e!\nf: !!str 1\ng: |\n  !h\n"))
	require.NoError(t, err)
	assert.JSONEq(t, `{"a":"!b","c":"d != e!","f":"1","g":"!h\n"}`, string(read))
}
