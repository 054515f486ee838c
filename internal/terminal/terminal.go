// Package terminal runs a game from a command line, through the operator API. It knows no table
// and no action: it asks the server what there is.
package terminal

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/guildhall/guildhall/internal/platform/input"
	"github.com/guildhall/guildhall/internal/terminal/remote"
)

const patience = 10 * time.Second

// Options says which server to call, and where to print.
type Options struct {
	// Game is needed only if the server has several.
	URL, Token, Game string
	In               io.Reader
	// Notes takes what is not a result, so that Out can be piped.
	Out, Notes io.Writer
}

// Terminal is one operator at one game.
type Terminal struct {
	api        remote.Client
	in         io.Reader
	out, notes io.Writer
}

// New calls nothing yet.
func New(options Options) (*Terminal, error) {
	if u, err := url.Parse(options.URL); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, fmt.Errorf("expected an address such as https://ops.example.com, not %q", options.URL)
	}
	// A redirect would turn a write into a read, which could then pass for its success.
	web := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return &Terminal{
		api: remote.Client{
			HTTP: web, Base: strings.TrimSuffix(options.URL, "/") + "/ops/v1", Game: options.Game, Token: options.Token, Patience: patience,
		},
		in: options.In, out: options.Out, notes: options.Notes,
	}, nil
}

// Printable returns err with text that is safe to print. A problem may quote what a player wrote.
func Printable(err error) error {
	if err == nil {
		return nil
	}
	return printableError{err}
}

type printableError struct{ error }

func (e printableError) Error() string { return escapeLines(e.error.Error()) }
func (e printableError) Unwrap() error { return e.error }

// pick finds an item by its name, or else says what was probably meant.
func pick[T any](items []T, nameOf func(T) string, name, missing, listedBy string) (found T, err error) {
	names := make([]string, len(items))
	for i, item := range items {
		if names[i] = nameOf(item); names[i] == name {
			return item, nil
		}
	}
	if meant, ok := input.Nearest(name, names); ok {
		return found, fmt.Errorf("%s %q; did you mean %s?", missing, name, meant)
	}
	return found, fmt.Errorf("%s %q; `guildhall ops %s` lists them", missing, name, listedBy)
}
