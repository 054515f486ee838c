package apptest

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/platform/config"
	"github.com/guildhall/guildhall/internal/provider/webhook/webhooktest"
)

// Operator returns a client with a new token of the role. Each is a person of its own.
func (g *Game) Operator(role staff.Role) Client { return g.Ops.As(g.Token(g.App(), role)) }

// Table reads the first page of a table.
func (c Client) Table(name string, filters ...string) Reply {
	return c.Get("/ops/v1/tables/" + name + "?" + url.Values{"filter": filters}.Encode())
}

// Texts returns the values of the list at a gjson path.
func (r Reply) Texts(path string) (texts []string) {
	for _, value := range gjson.Get(r.Body, path).Array() {
		texts = append(texts, value.String())
	}
	return texts
}

// Pause pauses KIND/NAME, or job/NAME.
func (g *Game) Pause(key string) {
	g.t.Helper()
	g.Ops.Put("/ops/v1/pauses/"+key, "").OK()
}

// Resume ends a pause.
func (g *Game) Resume(key string) {
	g.t.Helper()
	g.Ops.Delete("/ops/v1/pauses/" + key).OK()
}

// Await waits until "table WHERE condition" has this many rows.
func (g *Game) Await(rows int, from string) {
	g.t.Helper()
	g.Eventually(fmt.Sprintf("there are %d of %s", rows, from), func() bool { return g.Count(from) == rows })
}

// Retry waits for one job of the kind to fail, and spares it the wait for its next attempt.
func (g *Game) Retry(kind string) {
	g.t.Helper()
	failed := "kind = '" + kind + "' AND state = 'retryable'"
	g.Await(1, "river_job WHERE "+failed)
	g.Exec("UPDATE river_job SET state = 'available', scheduled_at = now() WHERE " + failed)
}

// AddPlayers creates more players than are worth activating.
func (g *Game) AddPlayers(n int) {
	g.t.Helper()
	g.Exec(fmt.Sprintf(`WITH added AS (
			INSERT INTO players (id, created_at, nickname) SELECT gen_random_uuid(), '2027-01-01Z', 'Extra ' || n FROM generate_series(1, %d) n RETURNING id
		) INSERT INTO devices SELECT uuid_send(id), id, 'com.example.test' FROM added`, n))
}

// WithChannels gives the game operator channels.
func WithChannels(channels ...config.Channel) func(*Game) {
	return func(g *Game) { g.Config.Games[0].Channels = append(g.Config.Games[0].Channels, channels...) }
}

// WithWebhook gives the game a channel named hook.
func WithWebhook(receiver *webhooktest.Server) func(*Game) {
	return WithChannels(config.Channel{Name: "hook", Webhook: new(receiver.Hook())})
}

// Cards waits until every card has been sent, and returns what the receiver got as a JSON list.
func (g *Game) Cards(receiver *webhooktest.Server) Reply {
	g.t.Helper()
	g.Await(0, "notifications WHERE sent_at IS NULL")
	return g.Received(receiver)
}

// Received returns the bodies that a receiver has accepted, as a JSON list.
func (g *Game) Received(receiver *webhooktest.Server) Reply {
	var bodies []string
	for _, delivery := range receiver.Deliveries() {
		bodies = append(bodies, string(delivery.Body))
	}
	return Reply{Status: http.StatusOK, Body: "[" + strings.Join(bodies, ",") + "]", t: g.t, request: "the webhook"}
}
