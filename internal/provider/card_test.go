package provider_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"

	"github.com/guildhall/guildhall/internal/provider"
)

func TestFitCleansAndCutsBetweenCharacters(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"0123456789":           "0123456789",
		"0123456789a":          "0123456…",
		"公会大厅":                 "公会…",
		" a\x00\x1b\u202eb\nc": "ab\nc",
		"a\xffb":               "a\ufffdb",
		"\x00 \n":              "",
	} {
		assert.Equal(t, want, provider.Fit(text, 10, utf8.RuneLen), "%q", text)
	}
}

func TestOnlyAWebAddressIsALink(t *testing.T) {
	t.Parallel()
	for link, want := range map[string]string{
		"https://ops.example/a?b=1&c=%20#d":                "https://ops.example/a?b=1&c=%20#d",
		"https://ops.example/?q=a|b> <!c é":                "https://ops.example/?q=a%7Cb%3E%20%3C!c%20%C3%A9",
		"https://ops.example@other.example/":               "",
		"javascript:alert(1)":                              "",
		"/players":                                         "",
		"!channel":                                         "",
		"https://ops.example/" + strings.Repeat("a", 2000): "",
	} {
		assert.Equal(t, want, provider.Card{Link: link}.WebLink(), link)
	}
}

func TestFieldsThatAreLeftOutAreCounted(t *testing.T) {
	t.Parallel()
	fields := make([]provider.Field, 25)
	fields[19] = provider.Field{Name: "Last", Value: "one"}
	assert.Equal(t, []string{"Last: one"}, provider.Card{Fields: fields[:20]}.FieldLines()[19:])
	assert.Equal(t, []string{"… and 6 more"}, provider.Card{Fields: fields}.FieldLines()[19:])
}
