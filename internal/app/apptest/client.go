package apptest

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

// Client sends requests as one caller. Bodies are JSON text, with fmt's verbs.
type Client struct {
	t       *testing.T
	http    *http.Client
	base    func() string
	headers http.Header
}

// Player is a signed-in client.
type Player struct {
	Client
	ID, Device, Token, RefreshToken string
}

// Reply is what the server answered.
type Reply struct {
	Status int
	Header http.Header
	Body   string

	t       *testing.T
	request string
}

// Player activates a new device.
func (g *Game) Player() Player { return g.Guest.Activate(rand.Text()) }

// Players activates n new devices.
func (g *Game) Players(n int) []Player {
	return Concurrently(n, func(int) Player { return g.Player() })
}

// Grant pays REWARDS straight to a player.
func (g *Game) Grant(p Player, rewards string) {
	g.t.Helper()
	g.Ops.Keyed().Post("/ops/v1/players/"+p.ID+"/wallet/grant", `{"rewards":%s}`, rewards).OK()
}

// Activate signs a device in.
func (c Client) Activate(device string) Player {
	c.t.Helper()
	reply := c.Post("/v1/activate", `{"deviceId":%q,"package":"com.example.test"}`, device).OK()
	token := reply.Text("token")
	return Player{Client: c.As(token), ID: reply.Text("player.id"), Device: device, Token: token, RefreshToken: reply.Text("refreshToken")}
}

// With returns a client that also sends the header.
func (c Client) With(name, value string) Client {
	if c.headers = c.headers.Clone(); c.headers == nil {
		c.headers = http.Header{}
	}
	c.headers.Set(name, value)
	return c
}

// As returns a client that sends the token.
func (c Client) As(token string) Client { return c.With("Authorization", "Bearer "+token) }

// Keyed returns a client that sends one new idempotency key with all its requests.
func (c Client) Keyed() Client { return c.With("Idempotency-Key", rand.Text()) }

// Get sends a GET.
func (c Client) Get(path string) Reply { return c.Do(http.MethodGet, path, "") }

// Delete sends a DELETE.
func (c Client) Delete(path string) Reply { return c.Do(http.MethodDelete, path, "") }

// Post sends a POST.
func (c Client) Post(path, body string, args ...any) Reply {
	return c.Do(http.MethodPost, path, fmt.Sprintf(body, args...))
}

// Put sends a PUT.
func (c Client) Put(path, body string, args ...any) Reply {
	return c.Do(http.MethodPut, path, fmt.Sprintf(body, args...))
}

// Patch sends a PATCH.
func (c Client) Patch(path, body string, args ...any) Reply {
	return c.Do(http.MethodPatch, path, fmt.Sprintf(body, args...))
}

// Do sends a request.
func (c Client) Do(method, path, body string) Reply {
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.base()+path, strings.NewReader(body))
	require.NoError(c.t, err)
	if c.headers != nil {
		request.Header = c.headers.Clone()
	}
	response, err := c.http.Do(request)
	require.NoError(c.t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	require.NoError(c.t, err)
	return Reply{response.StatusCode, response.Header, string(answer), c.t, fmt.Sprintf("%s %.200s %.200s", method, path, body)}
}

// OK requires a 200.
func (r Reply) OK() Reply {
	r.t.Helper()
	require.Equal(r.t, http.StatusOK, r.Status, "%s: %.500s", r.request, r.Body)
	return r
}

// Fails expects a problem with this status and code.
func (r Reply) Fails(status int, code string) Reply {
	r.t.Helper()
	assert.Equal(r.t, strconv.Itoa(status)+" "+code, r.Outcome(), "%s: %.500s", r.request, r.Body)
	assert.Equal(r.t, "application/problem+json", r.Header.Get("Content-Type"), r.request)
	return r
}

// At expects a problem to name this field.
func (r Reply) At(field string) Reply {
	r.t.Helper()
	assert.Equal(r.t, field, r.Text("field"), "%s: %.500s", r.request, r.Body)
	return r
}

// Has requires a 200, and expects exactly this JSON at a gjson path.
func (r Reply) Has(path, want string, args ...any) Reply {
	r.t.Helper()
	assert.Equal(r.t, fmt.Sprintf(want, args...), gjson.Get(r.OK().Body, path).Raw, "%s of %s: %.500s", path, r.request, r.Body)
	return r
}

// Text returns the value at a gjson path.
func (r Reply) Text(path string) string { return gjson.Get(r.Body, path).String() }

// Outcome is the status and, for a problem, its code: "200" or "409 version_conflict".
func (r Reply) Outcome() string {
	return strings.TrimSpace(strconv.Itoa(r.Status) + " " + r.Text("code"))
}

// Tally counts replies by outcome.
func Tally(replies []Reply) map[string]int {
	tally := map[string]int{}
	for _, reply := range replies {
		tally[reply.Outcome()]++
	}
	return tally
}
