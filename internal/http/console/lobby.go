package console

import (
	"cmp"
	"crypto/hmac"
	"encoding/base64"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/guildhall/guildhall/internal/http/console/form"
	"github.com/guildhall/guildhall/internal/http/web"
	"github.com/guildhall/guildhall/internal/ops/access"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/provider/sso"
)

const nextParam = "next"

// Provider is a way to sign in.
type Provider struct {
	// Name is its part of the address, and Label what its button calls it.
	Name, Label string
	sso.Provider
}

// Lobby is the pages that belong to no game: the front page and single sign-on.
type Lobby struct {
	// Origin is where staff reach the console, and providers send them back to.
	Origin    string
	Providers []Provider
	Cookies   Cookies

	consoles []*Console
}

// Add makes a game's console one of the lobby's.
func (l *Lobby) Add(c *Console) {
	l.consoles, c.Lobby = append(l.consoles, c), l
}

// Register adds the lobby's pages, and the files that every page uses.
func (l *Lobby) Register(mux *http.ServeMux) {
	mux.Handle("GET /assets/{file}", assetHandler())
	for pattern, serve := range map[string]func(http.ResponseWriter, *http.Request) error{
		"GET /{$}": l.front, "GET /sign-in/{provider}": l.leave, "GET /sign-in/{provider}/callback": l.comeBack,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			secure(w)
			first := l.consoles[0]
			err := first.Gate.TakePage(r)
			if err == nil {
				err = serve(w, r)
			}
			if err != nil {
				problem := web.ProblemOf(err)
				first.Log.WarnContext(r.Context(), "a sign-in to the console failed", "code", problem.Code, "error", err)
				_ = render(w, r, problem.Status, notice("You are not signed in", form.Sentence(problem.Detail), "/"))
			}
		})
	}
}

// front opens the first game that the browser is signed in to, unless it was sent here by another.
func (l *Lobby) front(w http.ResponseWriter, r *http.Request) error {
	next := r.URL.Query().Get(nextParam)
	for _, c := range l.consoles {
		if next != "" || l.Cookies.get(r, sessionCookie(c.Name)) == "" {
			continue
		}
		if _, err := c.SignedIn(r); err == nil {
			http.Redirect(w, r, Root(c.Name)+"/", http.StatusSeeOther)
			return nil
		}
	}
	return render(w, r, http.StatusOK, signInPage(l.Providers, next))
}

func (l *Lobby) provider(r *http.Request) (provider Provider, callback string, err error) {
	i := slices.IndexFunc(l.Providers, func(p Provider) bool { return p.Name == r.PathValue("provider") })
	if i < 0 {
		return provider, "", fault.New(fault.NotFound, "provider_not_found", "this server has no such way to sign in")
	}
	return l.Providers[i], l.Origin + "/sign-in/" + l.Providers[i].Name + "/callback", nil
}

func (l *Lobby) leave(w http.ResponseWriter, r *http.Request) error {
	provider, callback, err := l.provider(r)
	if err != nil {
		return err
	}
	attempt := sso.NewAttempt()
	address, err := provider.AuthURL(r.Context(), callback, attempt)
	if err != nil {
		return err
	}
	const longestNext = 2000 // A browser would drop a larger cookie.
	next := r.URL.Query().Get(nextParam)
	if len(next) > longestNext {
		next = ""
	}
	parts := []string{provider.Name, attempt.State, attempt.Nonce, attempt.Verifier, base64.RawURLEncoding.EncodeToString([]byte(next))}
	l.Cookies.set(w, attemptCookie, strings.Join(parts, "."), attemptLifetime)
	http.Redirect(w, r, address, http.StatusSeeOther)
	return nil
}

func (l *Lobby) comeBack(w http.ResponseWriter, r *http.Request) error {
	provider, callback, err := l.provider(r)
	if err != nil {
		return err
	}
	query, parts := r.URL.Query(), strings.Split(l.Cookies.get(r, attemptCookie), ".")
	if len(parts) != 5 || parts[0] != provider.Name || !hmac.Equal([]byte(parts[1]), []byte(query.Get("state"))) {
		return fault.New(fault.Unauthenticated, "wrong_state", "this sign-in began in another browser, or too long ago, or not at %s; try again", l.Origin)
	}
	l.Cookies.set(w, attemptCookie, "", -time.Second)
	if query.Get("code") == "" {
		return fault.New(fault.Unauthenticated, "sign_in_denied", "%s did not let you in", provider.Label)
	}
	person, err := provider.Identify(r.Context(), callback, query.Get("code"), sso.Attempt{State: parts[1], Nonce: parts[2], Verifier: parts[3]})
	if err != nil {
		return err
	}
	next, _ := base64.RawURLEncoding.DecodeString(parts[4])
	return l.admit(w, r, person, string(next))
}

// admit signs a person in to every game in which they have a role.
func (l *Lobby) admit(w http.ResponseWriter, r *http.Request, person sso.Person, next string) error {
	var (
		landing  string
		failures error
	)
	for _, c := range l.consoles {
		session, err := c.Access.Admit(r.Context(), person.Logins, person.Name)
		if err != nil {
			if !fault.Is(err, access.CodeNoRole) {
				failures = errors.Join(failures, err)
			}
			continue
		}
		l.Cookies.set(w, sessionCookie(c.Name), session.Secret, session.Lifetime)
		if root := Root(c.Name) + "/"; isBelow(next, root) {
			landing = next
		} else if landing == "" {
			landing = root
		}
	}
	if landing == "" {
		return cmp.Or[error](failures, fault.New(fault.Forbidden, access.CodeNoRole, "you have no role in any game. An admin can give one to %s", person.Logins[0]))
	}
	http.Redirect(w, r, landing, http.StatusSeeOther) //nolint:gosec // It lies below a game's root.
	return nil
}

// isBelow reports whether an address stays below root. http.Redirect and browsers differ over dots,
// backslashes and fragments, so it may have none that could matter.
func isBelow(address, root string) bool {
	u, err := url.Parse(address)
	return err == nil && strings.HasPrefix(address, root) && !strings.Contains(address, "#") &&
		!strings.Contains(u.Path, `\`) && !slices.Contains(strings.Split(u.Path, "/"), "..")
}
