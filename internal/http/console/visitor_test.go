package console_test

import (
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"iter"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/app"
	"github.com/guildhall/guildhall/internal/app/apptest"
	"github.com/guildhall/guildhall/internal/ops/access"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/platform/pg/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// root is where the pages of apptest's game lie.
const root = "/g/test"

// visitor is a browser without a script: it keeps cookies, follows redirects and submits forms.
type visitor struct {
	t       *testing.T
	g       *apptest.Game
	http    http.Client
	headers map[string]string
}

func newVisitor(t *testing.T, g *apptest.Game) visitor {
	jar, err := cookiejar.New(nil)
	require.NoError(t, err)
	transport := &http.Transport{}
	t.Cleanup(transport.CloseIdleConnections)
	return visitor{t, g, http.Client{Jar: jar, Transport: transport, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if next.URL.Hostname() != "127.0.0.1" || len(via) > 10 {
			return http.ErrUseLastResponse
		}
		return nil
	}}, map[string]string{}}
}

// invite returns the path of a sign-in link, as the command line makes one.
func invite(t *testing.T, game *app.Game, login string, role staff.Role) string {
	t.Helper()
	link, err := game.Access.Invite.Run(t.Context(), staff.Local("test"), access.Invitation{Login: login, Role: role})
	require.NoError(t, err)
	address, err := url.Parse(link.URL)
	require.NoError(t, err)
	return address.RequestURI()
}

func signIn(t *testing.T, g *apptest.Game, login string, role staff.Role) visitor {
	t.Helper()
	v := newVisitor(t, g)
	v.get(invite(t, g.App(), login, role)).press("Sign in").is(200)
	return v
}

func (v visitor) with(header, value string) visitor {
	v.headers = maps.Clone(v.headers)
	v.headers[header] = value
	return v
}

// staying returns the same visitor, who follows no redirect.
func (v visitor) staying() visitor {
	v.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return v
}

func (v visitor) get(address string) page { return v.do(http.MethodGet, address, "") }

func (v visitor) post(address string, values url.Values) page {
	return v.with("Content-Type", "application/x-www-form-urlencoded").do(http.MethodPost, address, values.Encode())
}

func (v visitor) do(method, address, body string) page {
	if strings.HasPrefix(address, "/") {
		address = "http://" + v.g.Server.OpsAddr + address
	}
	request, err := http.NewRequestWithContext(v.t.Context(), method, address, strings.NewReader(body))
	require.NoError(v.t, err)
	for name, value := range v.headers {
		request.Header.Set(name, value)
	}
	response, err := v.http.Do(request)
	require.NoError(v.t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	require.NoError(v.t, err)
	return page{v, response.StatusCode, response.Header, response.Request.URL.RequestURI(), string(answer)}
}

func (v visitor) csrf() string {
	v.t.Helper()
	return v.get(root + "/account").form("Sign out").values.Get("csrf")
}

// role returns the visitor's role in a game, or "" if they are not signed in to it.
func (v visitor) role(game string) staff.Role {
	v.t.Helper()
	account := v.staying().get("/g/" + game + "/account")
	if account.status == http.StatusSeeOther {
		return ""
	}
	_, rest, _ := strings.Cut(account.is(200).text(), "Your role in "+game+" is ")
	role, _, _ := strings.Cut(rest, ".")
	require.NotEmpty(v.t, role)
	return staff.Role(role)
}

// page is where a request ended.
type page struct {
	visitor
	status        int
	header        http.Header
	address, body string
}

func (p page) is(status int) page {
	p.t.Helper()
	if p.status != status {
		require.Equal(p.t, status, p.status, "%.200s: %.1000s", p.address, p.text())
	}
	return p
}

func (p page) says(texts ...string) page {
	p.t.Helper()
	for _, text := range texts {
		assert.Contains(p.t, p.text(), text, p.address)
	}
	return p
}

func (p page) all(tag string) []*element { return parse(p.t, p.body).all(tag) }

// text is that of the page's main part.
func (p page) text() string {
	if !strings.Contains(p.body, "<main") {
		return p.body
	}
	return p.all("main")[0].text()
}

// first returns the first element of a kind that has this label or text.
func (p page) first(tag, label string) *element {
	p.t.Helper()
	for _, e := range p.all(tag) {
		if e.attrs["aria-label"] == label || e.text() == label {
			return e
		}
	}
	require.FailNow(p.t, "not on the page", "no %s %q at %s: %.1000s", tag, label, p.address, p.text())
	return nil
}

// where returns the first element that has an attribute with this value.
func (p page) where(attribute, value string) *element {
	p.t.Helper()
	for e := range parse(p.t, p.body).walk() {
		if e.attrs[attribute] == value {
			return e
		}
	}
	require.FailNow(p.t, "not on the page", "no %s=%q at %s: %.1000s", attribute, value, p.address, p.text())
	return nil
}

func (p page) follow(label string) page {
	p.t.Helper()
	return p.get(p.first("a", label).attrs["href"])
}

// filled is a form as a browser would send it.
type filled struct {
	action string
	values url.Values
}

// form returns what a button sends, after typing into the form's controls: names and values in turn.
func (p page) form(label string, typed ...string) filled {
	p.t.Helper()
	button := p.first("button", label)
	form := button
	for form.tag != "form" {
		form = form.parent
	}
	values := form.values()
	if name, named := button.attrs["name"]; named {
		values.Set(name, button.attrs["value"])
	}
	for pair := range slices.Chunk(typed, 2) {
		p.where("name", pair[0])
		values.Set(pair[0], pair[1])
	}
	return filled{cmp.Or(form.attrs["action"], p.address), values}
}

func (p page) press(label string, typed ...string) page {
	p.t.Helper()
	return p.send(p.form(label, typed...))
}

func (v visitor) send(f filled) page { return v.post(f.action, f.values) }

// element is a node of a page. Text has no tag.
type element struct {
	tag, data string
	attrs     map[string]string
	parent    *element
	children  []*element
}

// parse reads HTML as templ writes it, with every element closed.
func parse(t *testing.T, html string) *element {
	decoder := xml.NewDecoder(strings.NewReader(html))
	decoder.Strict, decoder.AutoClose, decoder.Entity = false, xml.HTMLAutoClose, xml.HTMLEntity
	document := &element{}
	for at := document; ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return document
		}
		require.NoError(t, err)
		switch token := token.(type) {
		case xml.StartElement:
			child := &element{tag: token.Name.Local, attrs: map[string]string{}, parent: at}
			for _, attribute := range token.Attr {
				child.attrs[attribute.Name.Local] = attribute.Value
			}
			at.children, at = append(at.children, child), child
		case xml.EndElement:
			at = at.parent
		case xml.CharData:
			at.children = append(at.children, &element{data: string(token)})
		}
	}
}

func (e *element) walk() iter.Seq[*element] {
	return func(yield func(*element) bool) { e.visit(yield) }
}

func (e *element) visit(yield func(*element) bool) bool {
	return yield(e) && !slices.ContainsFunc(e.children, func(child *element) bool { return !child.visit(yield) })
}

func (e *element) all(tag string) []*element {
	return slices.DeleteFunc(slices.Collect(e.walk()), func(found *element) bool { return found.tag != tag })
}

func (e *element) text() string {
	var words []string
	for node := range e.walk() {
		words = append(words, strings.Fields(node.data)...)
	}
	return strings.Join(words, " ")
}

// values follows the HTML standard, also in what it does to line breaks and to times.
func (e *element) values() url.Values {
	values := url.Values{}
	for control := range e.walk() {
		name, value := control.attrs["name"], control.attrs["value"]
		switch kind := cmp.Or(control.attrs["type"], control.tag); {
		case name == "" || kind == "button" || kind == "file" || kind == "checkbox" && control.attrs["checked"] == "":
			continue
		case kind == "select":
			options := control.all("option")
			value = options[max(0, slices.IndexFunc(options, func(o *element) bool { return o.attrs["selected"] != "" }))].attrs["value"]
		case kind == "textarea":
			value = strings.TrimPrefix(control.children[0].data, "\n")
		case kind == "datetime-local" && len(value) == len("2027-01-02T15:04:05"):
			value = strings.TrimSuffix(value, ":00")
		case kind == "datetime-local" && len(value) != len("2027-01-02T15:04"):
			value = ""
		case kind == "input":
			value = strings.ReplaceAll(value, "\n", "")
		}
		values.Add(name, strings.ReplaceAll(value, "\n", "\r\n"))
	}
	return values
}
