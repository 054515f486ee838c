package stomp_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"

	"github.com/guildhall/guildhall/internal/app/apptest"
)

func TestInboxAndWalletChangesArriveAfterTheirCommit(t *testing.T) {
	for name, setUp := range map[string]func(*apptest.Game){"one process": func(*apptest.Game) {}, "two processes": apptest.WithRedis} {
		t.Run(name, func(t *testing.T) {
			g := apptest.New(t, setUp)
			g.Set("resource/gems", `{}`)
			g.Set("resource/potion", `{"held":"client"}`)
			p, bystander := g.Player(), g.Player().Connect(apptest.Notifications)
			listener := p
			if g.Redis != nil {
				listener = g.Join().Player(p)
			}
			s := listener.Connect(apptest.Notifications)
			const rewards = `[{"resource":"gems","amount":5},{"resource":"potion","amount":1}]`
			g.Ops.Keyed().Post("/ops/v1/mail", `{"playerIds":[%q],"title":"Gift","rewards":%s}`, p.ID, rewards).OK()
			item := s.Message().Has("type", `"inbox.new"`).Has("title", `"Gift"`).Has("rewards", rewards).Text("itemId")
			for range 2 {
				p.Post("/v1/inbox/"+item+"/claim", "").OK()
			}
			granted := s.Message().Has("type", `"wallet.changed"`).Has("balances", `{"gems":5}`).Has("deliveries", `[{"resource":"potion","amount":1}]`)
			s.Message().Has("type", `"inbox.claimed"`).Has("itemId", "%q", item)

			p.Keyed().Post("/v1/wallet/spend", `{"price":[{"resource":"gems","amount":6}]}`).Fails(http.StatusConflict, "insufficient_funds")
			p.Keyed().Post("/v1/wallet/spend", `{"price":[{"resource":"gems","amount":2}]}`).OK()
			spent := s.Message().Has("changes", `[{"resource":"gems","amount":-2}]`).Has("balances", `{"gems":3}`)
			assert.Greater(t, gjson.Get(spent.Body, "version").Int(), gjson.Get(granted.Body, "version").Int())
			s.Quiet()
			bystander.Quiet()
		})
	}
}

func TestFriendsSeePresenceAcrossProcesses(t *testing.T) {
	g := apptest.New(t, apptest.WithRedis)
	peer := g.Join()
	ada, bob := g.Player(), g.Player()
	befriend(ada, bob)
	watcher, stranger := ada.Connect(apptest.Notifications), g.Player().Connect(apptest.Notifications)
	ada.Get("/v1/friends").Has("friends.#.online", "[false]")
	there := peer.Player(bob).Connect()
	watcher.Message().Has("@this", `{"type":"presence","playerId":%q,"online":true}`, bob.ID)
	ada.Get("/v1/friends").Has("friends.#.online", "[true]")

	here := bob.Connect()
	watcher.Message().Has("online", "true")
	there.Ask("DISCONNECT", "x:y", "")
	watcher.Message().Has("online", "true")
	_ = here.Conn.CloseNow()
	watcher.Message().Has("online", "false")

	// As a process that was killed leaves it.
	g.Exec("INSERT INTO presences VALUES ('" + bob.ID + "', gen_random_uuid(), now())")
	g.RunJob("presence.expire")
	watcher.Message().Has("online", "false")
	bob.Get("/v1/friends").Has("friends.#.online", "[true]")
	stranger.Quiet()
}
