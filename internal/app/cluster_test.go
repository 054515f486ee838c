package app_test

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/app"
	"github.com/guildhall/guildhall/internal/app/apptest"
	"github.com/guildhall/guildhall/internal/platform/config"
	"github.com/guildhall/guildhall/internal/platform/pg/pgtest"
	"github.com/guildhall/guildhall/internal/platform/rds/redistest"
	"github.com/guildhall/guildhall/internal/provider/webhook/webhooktest"
)

// tryJoining starts and stops a server whose game differs as change says.
func tryJoining(t *testing.T, g *apptest.Game, patience time.Duration, change func(*config.Game)) error {
	t.Helper()
	process := g.Process()
	process.Config.Games = slices.Clone(process.Config.Games)
	change(&process.Config.Games[0])
	server, err := app.Start(t.Context(), process, app.Options{Roles: app.Roles{API: true}, LockPatience: patience})
	if err != nil {
		return err
	}
	return server.Stop(t.Context())
}

func TestAServerThatWouldSplitOrMixGamesIsRefused(t *testing.T) {
	g := apptest.New(t, apptest.WithRedis)
	refusal := func(change func(*config.Game)) error { return tryJoining(t, g, time.Millisecond, change) }
	another := pgtest.Migrated(t)
	otherDatabase := func(c *config.Game) { c.DatabaseURL = another }
	otherPrefix := func(c *config.Game) { c.Redis = &config.Redis{URL: g.Redis.URL, Prefix: "other"} }

	g.Redis.Flush()
	require.ErrorContains(t, refusal(otherDatabase), "a GUILDHALL_REDIS_PREFIX of its own")
	require.ErrorContains(t, refusal(otherPrefix), "the same GUILDHALL_REDIS_PREFIX")
	require.ErrorContains(t, refusal(func(c *config.Game) { c.Redis = nil }), "give every server of the game GUILDHALL_REDIS_URL")
	require.NoError(t, tryJoining(t, g, time.Minute, func(c *config.Game) { c.Redis = &config.Redis{URL: g.Redis.URL, Prefix: "test:"} }))

	g.Redis.Restart()
	g.Eventually("the prefix is marked again", func() bool { return len(redistest.Raw(g.Redis).PubSubChannels(t.Context(), "test:owner:*").Val()) == 1 })
	g.Stop()
	require.NoError(t, tryJoining(t, g, time.Minute, otherDatabase), "nobody uses the prefix any more")
	require.NoError(t, tryJoining(t, g, time.Minute, otherPrefix))

	shared := g.Config.Games[0].Redis
	g.Config.Games[0].Redis = nil
	g.Start()
	require.ErrorContains(t, refusal(func(c *config.Game) { c.Redis = shared }), "give every server of the game GUILDHALL_REDIS_URL")
}

func TestAWrongRedisPasswordStopsAServerAndAnAbsentRedisDoesNot(t *testing.T) {
	g := apptest.New(t, apptest.WithRedis)
	require.NoError(t, redistest.Raw(g.Redis).ConfigSet(t.Context(), "requirepass", "right").Err())
	join := func(credentials, query string) error {
		url := strings.Replace(g.Redis.URL, "//", "//"+credentials, 1) + query
		return tryJoining(t, g, time.Minute, func(c *config.Game) { c.Redis = &config.Redis{URL: url, Prefix: "test"} })
	}
	for _, err := range []error{join(":hunter2@", ""), join("", ""), join(":right@", "?db=99")} {
		require.ErrorContains(t, err, "password and database number in GUILDHALL_REDIS_URL")
		assert.NotContains(t, err.Error(), "hunter2")
	}
	require.NoError(t, join(":right@", ""))

	g.Redis.Kill()
	g.Restart()
	assert.Contains(t, g.Log(), "starting without Redis")
	g.Player().Get("/v1/me").OK()
	g.Redis.Revive()
	g.Eventually("the prefix is marked", func() bool { return len(redistest.Raw(g.Redis).PubSubChannels(t.Context(), "test:owner:*").Val()) == 1 })
}

func TestServersShareLimitsAndEnvelopes(t *testing.T) {
	g := apptest.New(t, apptest.WithRedis, apptest.WithEnvelope)
	g.Set("rate-limit/submit-score", `{"requests":5,"per":"24h"}`)
	g.SetTime("2027-01-04T12:10:00Z")
	p, sealer := g.Player(), g.Sealer()
	used := sealer.Seal(p.Client, "GET", "/v1/wallet", "")
	used.Send().OK()

	peer := g.Join()
	used.Client = peer.Client(used.Client)
	used.Send().Fails(409, "envelope_replayed")
	sealer.Do(peer.Client(p.Client), "GET", "/v1/wallet", "").OK()

	both := []apptest.Player{p, peer.Player(p)}
	replies := apptest.Concurrently(20, func(i int) apptest.Reply { return both[i%2].Post("/v1/leaderboards/none/scores", `{"score":1}`) })
	assert.Equal(t, 15, apptest.Tally(replies)["429 rate_limited"])
}

func TestProcessesOfEachRoleActAsOneServer(t *testing.T) {
	receiver := webhooktest.New(t)
	g := apptest.New(t, apptest.WithRedis, func(g *apptest.Game) {
		apptest.WithWebhook(receiver)(g)
		g.Config.Games[0].Files.Dir = t.TempDir()
	})
	g.Await(1, "processes")
	api, front := g.JoinAs(app.Roles{API: true}), g.JoinAs(app.Roles{Ops: true})
	g.JoinAs(app.Roles{Worker: true})
	assert.NotContains(t, g.Log(), "no server has the worker role")
	ops := front.Ops()

	// What an operator does on one process holds on the others.
	issued := g.Ops.Keyed().Post("/ops/v1/tokens", `{"name":"brief","role":"viewer"}`).OK()
	ops.As(issued.Text("token")).Get("/ops/v1/clock").OK()
	g.Ops.Delete("/ops/v1/tokens/" + issued.Text("id")).OK()
	ops.As(issued.Text("token")).Get("/ops/v1/clock").Fails(401, "invalid_token")
	ops.Put("/ops/v1/config/extraction/default", `{"value":{"fields":[{"name":"level","key":"k"}]}}`).OK()
	file := ops.Do(http.MethodPost, "/ops/v1/files?public=true&name=news.txt", "news").Text("url")
	_, name, _ := strings.Cut(file, "/files/")
	assert.Equal(t, "news", api.Client(g.Guest).Get("/files/"+name).OK().Body)
	for _, server := range []*app.Server{g.Server, api.Server, front.Server} {
		server.Games[0].Channels.Alert(t.Context(), "the same fault", "A fault", "", "")
	}
	assert.Equal(t, 1, g.Count("notifications WHERE key LIKE 'the same fault%'"))

	// Two workers deliver a mailing once, and neither does while it is paused.
	first, second := g.Player(), api.Client(g.Guest).Activate("a second device")
	g.Pause("job/mail.deliver")
	ops.Keyed().Post("/ops/v1/mail", `{"everyone":true,"title":"x"}`).OK()
	g.RunJob("servers.watch")
	assert.Zero(t, g.Count("inbox_items"))
	g.Resume("job/mail.deliver")
	require.NoError(t, errors.Join(apptest.Concurrently(4, func(int) error { return g.App().Jobs.Run(t.Context(), "mail.deliver") })...))
	for _, p := range []apptest.Player{api.Player(first), second} {
		p.Get("/v1/inbox").Has("items.#", "1")
	}

	// A save that reaches a process without workers is applied once.
	g.Await(4, "processes WHERE settings_revision = (SELECT settings_revision FROM game_state)")
	second.Put("/v1/saves", `{"entries":[{"key":"k","value":7,"timestamp":1}]}`).OK()
	g.Await(1, "events WHERE type = 'player.level-changed'")

	// A day counts what every process saw, and each player once.
	g.Await(3, "activity, unnest(players)")
	ops.Post("/ops/v1/clock/advance", `{"by":"24h"}`).OK()
	g.Await(1, "stats_days")
	assert.Equal(t, 1, g.Count("stats_days WHERE active = 2"))
	g.Eventually("the clock has moved everywhere", func() bool { return second.Get("/v1/time").Text("now") == "2027-01-05T12:00:00Z" })
}

func TestAServerWarnsWhenNoProcessWorksJobs(t *testing.T) {
	g := apptest.New(t, apptest.WithRedis, func(g *apptest.Game) { g.Roles = app.Roles{API: true} })
	assert.Contains(t, g.Log(), "no server has the worker role")
}
