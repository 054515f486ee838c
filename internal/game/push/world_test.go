package push_test

import (
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/app/apptest"
	"github.com/guildhall/guildhall/internal/jobs"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/input"
	"github.com/guildhall/guildhall/internal/platform/pg"
	"github.com/guildhall/guildhall/internal/platform/pg/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const onNews = `"when":{"kind":"event","value":"test.news"}`

// world is a game with both providers, a topic of the test's own, and the template hello.
type world struct {
	*apptest.Game
	t    *testing.T
	news *jobs.Topic[input.Raw]
}

func newWorld(t *testing.T, changes ...func(*apptest.Game)) world {
	t.Helper()
	g := apptest.New(t, append([]func(*apptest.Game){apptest.WithPush, func(g *apptest.Game) { g.Config.LimitFactor = 1000 }}, changes...)...)
	g.Set("template/hello", `{"texts":[{"language":"en","body":"Hello"}]}`)
	return world{g, t, jobs.NewTopic[input.Raw](g.App().Jobs, "test.news", 1)}
}

// rule sets a rule that sends hello for each piece of news, with more fields after a comma.
func (w world) rule(name, more string) {
	w.t.Helper()
	w.Set("push-rule/"+name, `{"template":"hello",`+onNews+more+`}`)
}

// publish publishes one event for each player, in one transaction.
func (w world) publish(payload string, players ...apptest.Player) {
	w.t.Helper()
	events := make([]jobs.Event[input.Raw], len(players))
	for i, p := range players {
		player, _ := id.Parse(p.ID)
		events[i] = jobs.Event[input.Raw]{ID: id.New(), Player: player, Payload: input.Raw(payload)}
	}
	require.NoError(w.t, w.App().DB.Main.InTx(w.t.Context(), func(tx *pg.Tx) error { return w.news.Publish(w.t.Context(), tx, events) }))
}

// tell publishes news, and waits until what is due has been decided.
func (w world) tell(players ...apptest.Player) {
	w.t.Helper()
	w.publish(`{}`, players...)
	w.RunJob("push.send")
}

// pass moves the clock, and waits likewise.
func (w world) pass(time string) {
	w.t.Helper()
	w.Advance(time)
	w.RunJob("push.send")
}

// pushes returns a player's rows, newest first.
func (w world) pushes(p apptest.Player) apptest.Reply {
	return w.Ops.Table("pushes", "playerId:eq:"+p.ID)
}

func newToken() string { return hex.EncodeToString([]byte(rand.Text())) }

// register gives the player a new token, with more fields after a comma.
func register(p apptest.Player, provider, more string) string {
	token := newToken()
	p.Post("/v1/push/register", "%s", fmt.Sprintf(`{"provider":%q,"token":%q%s}`, provider, token, more)).OK()
	return token
}
