// Package provider holds what the clients of outside services have in common. Each package below it
// speaks one protocol and knows no game rules.
//
// A failure that is worth retrying is a *fault.Error of kind Unavailable or RateLimited; any other
// kind is permanent. No message holds a secret.
package provider

import (
	"fmt"
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxFields = 20
	maxLink   = 2000
)

// Level says how much attention a card needs.
type Level string

// The levels of a card.
const (
	Info    Level = "info"
	Warning Level = "warning"
	Alert   Level = "alert"
)

// Card is a message for people. Anyone may have written its text, so no service may take it as markup.
type Card struct {
	Level  Level   `json:"level"`
	Title  string  `json:"title"`
	Text   string  `json:"text,omitzero"`
	Fields []Field `json:"fields,omitzero"`
	Link   string  `json:"link,omitzero"`
}

// Field is one labelled value of a card.
type Field struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// FieldLines returns each field as one text. Of too many, the last says how many are left out.
func (c Card) FieldLines() []string {
	var lines []string
	for i, field := range c.Fields {
		if i == maxFields-1 && len(c.Fields) > maxFields {
			return append(lines, fmt.Sprintf("… and %d more", len(c.Fields)-i))
		}
		lines = append(lines, field.Name+": "+field.Value)
	}
	return lines
}

// WebLink returns the link with nothing in it that could end it early, or "" if it is not an
// ordinary web address.
func (c Card) WebLink() string {
	address, err := url.Parse(c.Link)
	if err != nil || (address.Scheme != "http" && address.Scheme != "https") || address.Host == "" || address.User != nil {
		return ""
	}
	var link strings.Builder
	for _, b := range []byte(address.String()) {
		if b <= ' ' || b > '~' || strings.IndexByte(`"<>\|`, b) >= 0 {
			fmt.Fprintf(&link, "%%%02X", b)
		} else {
			link.WriteByte(b)
		}
	}
	if link.Len() > maxLink {
		return ""
	}
	return link.String()
}

// Fit makes text valid and printable, and cuts it to a limit. Services count in different units,
// and after escaping, so size says how much of the limit a character takes.
func Fit(text string, limit int, size func(rune) int) string {
	const ellipsis = '…'
	var kept []byte
	used, cutAt := 0, 0
	for _, r := range strings.TrimSpace(strings.Map(printable, text)) {
		if used += size(r); used > limit {
			return string(utf8.AppendRune(kept[:cutAt], ellipsis))
		}
		if kept = utf8.AppendRune(kept, r); used+size(ellipsis) <= limit {
			cutAt = len(kept)
		}
	}
	return string(kept)
}

// printable also drops the marks that reorder text, with which an address can pass for another.
func printable(r rune) rune {
	if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
		return -1
	}
	return r
}
