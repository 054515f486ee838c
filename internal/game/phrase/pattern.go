package phrase

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/guildhall/guildhall/internal/platform/fault"
)

const playerPrefix = "player."

// braces finds an escaped brace, a placeholder, or else a stray brace.
var braces = regexp.MustCompile(`\{\{|\}\}|\{[A-Za-z][A-Za-z0-9_.]{0,63}\}|[{}]`)

// pattern is a text cut at its placeholders, so that a value is never read as one.
type pattern []piece

// piece is literal text, and the name of the placeholder that follows it, if any.
type piece struct{ text, placeholder string }

func parsePattern(text string) (p pattern, _ error) {
	from := 0
	for _, span := range braces.FindAllStringIndex(text, -1) {
		before, found := text[from:span[0]], text[span[0]:span[1]]
		switch name := strings.Trim(found, "{}"); {
		case len(found) == 1:
			return nil, fault.Field("", "character %d is a brace that belongs to no placeholder; write {name}, or double the brace", utf8.RuneCountInString(text[:span[1]]))
		case name == "":
			p = append(p, piece{text: before + found[:1]})
		case strings.HasPrefix(name, playerPrefix) && name != playerID && name != playerNickname:
			return nil, fault.Field("", "expected {%s} or {%s}, not %s", playerNickname, playerID, found)
		default:
			p = append(p, piece{before, name})
		}
		from = span[1]
	}
	return append(p, piece{text: text[from:]}), nil
}

// needs returns the placeholders other than the reader's own.
func (p pattern) needs() (names []string) {
	for _, piece := range p {
		if piece.placeholder != "" && !strings.HasPrefix(piece.placeholder, playerPrefix) {
			names = append(names, piece.placeholder)
		}
	}
	return names
}

func (p pattern) fill(values Values) (string, error) {
	var filled strings.Builder
	for _, piece := range p {
		filled.WriteString(piece.text)
		if piece.placeholder == "" {
			continue
		}
		value, ok := values[piece.placeholder]
		if !ok {
			return "", fault.New(fault.Invalid, "missing_value", "there is no value for {%s}", piece.placeholder)
		}
		filled.WriteString(value)
	}
	return filled.String(), nil
}
