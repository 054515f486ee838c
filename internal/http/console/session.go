package console

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/guildhall/guildhall/internal/http/web"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/input"
)

const (
	csrfField = "csrf"
	// attemptCookie ties a sign-in to the browser that began it.
	attemptCookie   = "sign-in"
	attemptLifetime = 30 * time.Minute

	maxForm = 8 << 20
)

// Cookies sets and reads the console's cookies.
type Cookies struct {
	// Plain lets them travel without TLS, where the operator has configured an http:// address.
	// Otherwise browsers send them only over HTTPS, or to the machine that they run on.
	Plain bool
}

func (c Cookies) name(name string) string {
	if c.Plain {
		return "guildhall-" + name
	}
	return "__Host-guildhall-" + name
}

// set with a negative lifetime removes the cookie.
func (c Cookies) set(w http.ResponseWriter, name, value string, lifetime time.Duration) {
	//nolint:gosec // Secure unless the operator chose otherwise. Lax lets a link in a chat card open a page.
	http.SetCookie(w, &http.Cookie{
		Name: c.name(name), Value: value, Path: "/", MaxAge: int(lifetime.Seconds()), Secure: !c.Plain, HttpOnly: true, SameSite: http.SameSiteLaxMode,
	})
}

func (c Cookies) get(r *http.Request, name string) string {
	if cookie, err := r.Cookie(c.name(name)); err == nil {
		return cookie.Value
	}
	return ""
}

// sessionCookie names a game's cookie. Each game has its own staff, and so its own session.
func sessionCookie(game string) string { return "game." + game }

// linkCookie is attemptCookie for a link. Links to several games can be open at once.
func linkCookie(game string) string { return "link." + game }

// SignedIn returns the person whose session a request carries.
func (c *Console) SignedIn(r *http.Request) (staff.Actor, error) {
	return c.Access.Resume(r.Context(), c.Lobby.Cookies.get(r, sessionCookie(c.Name)))
}

// signedIn reads the role anew for each request, and takes a form only from the console's own pages.
func signedIn(serve func(*visit) error) func(*visit) error {
	return func(v *visit) (err error) {
		if v.actor, err = v.SignedIn(v.r); fault.Is(err, "signed_out") && v.r.Method == http.MethodGet {
			http.Redirect(v.w, v.r, "/?"+url.Values{nextParam: {v.r.URL.RequestURI()}}.Encode(), http.StatusSeeOther)
			return nil
		} else if err != nil {
			return err
		}
		v.call.Identify(v.actor.CallerID())
		mac := hmac.New(sha256.New, []byte(v.Lobby.Cookies.get(v.r, sessionCookie(v.Name))))
		mac.Write([]byte(csrfField))
		if v.csrf = base64.RawURLEncoding.EncodeToString(mac.Sum(nil)); v.r.Method == http.MethodPost {
			if err := v.readForm(v.csrf); err != nil {
				return err
			}
		}
		return serve(v)
	}
}

func (v *visit) readForm(csrf string) error {
	forged := fault.New(fault.Forbidden, "cross_origin", "this form is out of date, or came from another site; open the page again")
	if new(http.CrossOriginProtection).Check(v.r) != nil {
		return forged
	}
	var err error
	if upload := v.uploadLimit(); upload > 0 && strings.HasPrefix(v.r.Header.Get("Content-Type"), "multipart/") {
		v.r.Body = http.MaxBytesReader(v.w, v.r.Body, upload+maxForm)
		err = v.r.ParseMultipartForm(maxForm)
	} else {
		v.r.Body = http.MaxBytesReader(v.w, v.r.Body, maxForm)
		err = v.r.ParseForm()
	}
	if err != nil {
		return web.UploadError(err)
	}
	if csrf == "" || !hmac.Equal([]byte(v.r.PostForm.Get(csrfField)), []byte(csrf)) {
		return forged
	}
	// Every other field passes through an action's decoder.
	return fault.Under(keyField, input.CheckText(v.r.PostForm.Get(keyField)))
}

// uploadLimit is 0 unless the page runs an action that takes a file, and that the actor may run.
func (v *visit) uploadLimit() int64 {
	name := v.r.PathValue("name")
	if v.r.URL.Path == v.href("/mail") {
		name = v.Mail.CreateList.Name
	}
	entry, _ := v.Actions.Find(v.actor, name)
	return entry.MaxUpload
}

// offerLink leaves the link unused, since chat apps and mail scanners open links to preview them.
func (v *visit) offerLink() error {
	v.csrf = rand.Text()
	v.Lobby.Cookies.set(v.w, linkCookie(v.Name), v.csrf, attemptLifetime)
	return render(v.w, v.r, http.StatusOK, linkPage(v, v.r.URL.Query().Get("link")))
}

func (v *visit) redeemLink() error {
	attempt := v.Lobby.Cookies.get(v.r, linkCookie(v.Name))
	if attempt == "" {
		return fault.New(fault.Forbidden, "no_cookie", "your browser kept no cookie, so the link is still unused. Open it again over HTTPS, "+
			"or start the server with GUILDHALL_OPS_URL set to its http:// address")
	}
	if err := v.readForm(attempt); err != nil {
		return err
	}
	session, err := v.Access.Redeem(v.ctx(), v.r.PostForm.Get("link"))
	if err != nil {
		return err
	}
	v.Lobby.Cookies.set(v.w, linkCookie(v.Name), "", -time.Second)
	v.Lobby.Cookies.set(v.w, sessionCookie(v.Name), session.Secret, session.Lifetime)
	return v.redirect("/")
}

func (v *visit) signOut() error {
	var failures error
	for _, other := range v.Lobby.consoles {
		if secret := v.Lobby.Cookies.get(v.r, sessionCookie(other.Name)); secret != "" {
			failures = errors.Join(failures, other.Access.End(v.ctx(), secret))
			v.Lobby.Cookies.set(v.w, sessionCookie(other.Name), "", -time.Second)
		}
	}
	if failures != nil {
		return failures
	}
	http.Redirect(v.w, v.r, "/", http.StatusSeeOther)
	return nil
}

// games returns those that the browser is signed in to.
func (v *visit) games() (names []string) {
	for _, other := range v.Lobby.consoles {
		if v.Lobby.Cookies.get(v.r, sessionCookie(other.Name)) != "" {
			names = append(names, other.Name)
		}
	}
	return names
}
