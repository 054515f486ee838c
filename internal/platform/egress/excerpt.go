package egress

import (
	"net/url"
	"strings"
	"unicode"
)

const (
	excerptLength = 200
	// Shorter pieces of a URL are ordinary words, and hiding them would garble messages.
	shortestToken = 12
)

// Excerpt turns a service's words into one short line that can be logged and stored, without the
// given secrets.
func Excerpt(text string, secrets ...string) string {
	for _, secret := range secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "[hidden]")
		}
	}
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	line := []rune(strings.Join(words, " ")) // This also replaces invalid UTF-8.
	if len(line) > excerptLength {
		return string(line[:excerptLength]) + "…"
	}
	return string(line)
}

// Secrets lists the parts of a URL that may be a credential. Error pages often repeat them.
func Secrets(address *url.URL) []string {
	secrets := []string{address.RawQuery}
	if len(address.Path) > 1 {
		secrets = append(secrets, address.EscapedPath(), address.Path)
	}
	for piece := range strings.FieldsFuncSeq(address.RequestURI(), func(r rune) bool { return strings.ContainsRune("/?&=", r) }) {
		if len(piece) >= shortestToken {
			secrets = append(secrets, piece)
		}
	}
	return secrets
}
