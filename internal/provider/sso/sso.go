// Package sso finds out who a member of staff is from their organisation's identity provider.
package sso

import (
	"cmp"
	"context"
	"crypto/rand"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/oauth2"

	"github.com/guildhall/guildhall/internal/platform/egress"
	"github.com/guildhall/guildhall/internal/platform/fault"
)

const (
	maxIDBytes = 255
	maxName    = 100
)

// Person is someone whom a provider vouches for.
type Person struct {
	// Logins are the names under which they may have been given a role. There is at least one.
	Logins []string
	// Name is only for display: people choose their own.
	Name string
}

// Attempt holds the secrets that tie one sign-in to the browser that began it.
type Attempt struct{ State, Nonce, Verifier string }

// NewAttempt returns fresh secrets of letters, digits, hyphens and underscores.
func NewAttempt() Attempt { return Attempt{rand.Text(), rand.Text(), oauth2.GenerateVerifier()} }

// Provider is a place where staff sign in. A provider that is down gives fault.Unavailable, and a
// bad code or token fault.Unauthenticated.
type Provider interface {
	// AuthURL returns where to send the browser.
	AuthURL(ctx context.Context, redirectURL string, attempt Attempt) (string, error)
	// Identify spends the code that the browser came back with. The caller has compared the state.
	Identify(ctx context.Context, redirectURL, code string, attempt Attempt) (Person, error)
}

func newPerson(name string, logins ...string) Person {
	shown := []rune(cmp.Or(egress.Excerpt(name), logins[0]))
	return Person{logins, string(shown[:min(len(shown), maxName)])}
}

// validID reports whether a provider's name for someone can be stored and compared as it is.
func validID(id string) bool {
	return id != "" && len(id) <= maxIDBytes && utf8.ValidString(id) && !strings.ContainsFunc(id, unicode.IsControl)
}

func refused(format string, args ...any) error {
	return fault.New(fault.Unauthenticated, "sign_in_refused", format, args...)
}
