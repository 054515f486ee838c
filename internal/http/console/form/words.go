package form

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"
)

var (
	wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	acronym   = regexp.MustCompile(`\b(id|url|pid|vip)(s?)\b`)
)

// Title writes a name such as createdAt or failed-jobs as people read it.
func Title(name string) string {
	words := strings.ToLower(wordStart.ReplaceAllString(strings.NewReplacer("-", " ", ".", " ").Replace(name), "$1 $2"))
	return capitalise(acronym.ReplaceAllStringFunc(words, func(word string) string {
		return strings.Replace(strings.ToUpper(word), "S", "s", 1)
	}))
}

// Sentence makes one of a refusal's message.
func Sentence(message string) string {
	if strings.HasPrefix(message, "is ") || strings.HasPrefix(message, "has ") || strings.HasPrefix(message, "cannot ") {
		message = "this " + message
	}
	if strings.HasSuffix(message, "?") {
		return capitalise(message)
	}
	return capitalise(strings.TrimSuffix(message, ".")) + "."
}

func capitalise(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

// Label is what the form calls the field.
func (n *Node) Label() string {
	if n.Name == "" {
		return "Value"
	}
	return Title(n.Name)
}

// multiline also covers a value that has a line break already, which one line would lose.
func (n *Node) multiline() bool {
	long := n.Schema.MaxLength != nil && *n.Schema.MaxLength > 1000
	return n.isRaw() || long || strings.Contains(n.Text, "\n")
}

// wide controls take a row of their own.
func (n *Node) wide() bool {
	return n.multiline() || n.Schema.MaxLength != nil && *n.Schema.MaxLength >= 200
}

func (n *Node) inputMode() string {
	if n.Schema.Type == huma.TypeInteger && n.Schema.Minimum != nil && *n.Schema.Minimum >= 0 {
		return "numeric"
	}
	return "text"
}
