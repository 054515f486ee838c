package settings_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/guildhall/guildhall/internal/app/apptest"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/provider/webhook/webhooktest"
)

const fiveGems = `[{"resource":"gems","amount":5}]`

func TestEachRoleIsRefusedTheKindsThatItLacks(t *testing.T) {
	g := apptest.New(t)
	for _, role := range staff.Everyone() {
		operator, reads := g.Operator(role), role != staff.Release
		listed := operator.Get("/ops/v1/config-kinds").OK().Texts("kinds.#.kind")
		for _, kind := range g.App().Settings.Kinds(staff.Local("test")) {
			key, edits := kind.Name+"/default", kind.EditableBy(staff.Actor{Role: role})
			one, bundle := "/ops/v1/config/"+key, fmt.Sprintf(`{"settings":[{"kind":%q,"name":"default","value":0}]}`, kind.Name)
			assert.Equal(t, reads || edits, slices.Contains(listed, kind.Name), "%s listing %s", role, key)
			for _, reply := range []apptest.Reply{operator.Get(one), operator.Get(one + "/versions")} {
				assert.Equal(t, reads || edits, reply.Status != 403, "%s reading %s", role, key)
			}
			for i, reply := range []apptest.Reply{
				operator.Put(one, `{"value":0}`), operator.Delete(one), operator.Post(one+"/versions/1/rollback", ""),
				operator.Post(one+"/schedule", `{"value":0,"publishAt":"2030-01-01T00:00:00Z"}`),
				operator.Put("/ops/v1/config", "%s", bundle), operator.Post("/ops/v1/config-diff", "%s", bundle),
				operator.Put("/ops/v1/pauses/"+key, ""), operator.Delete("/ops/v1/pauses/" + key),
			} {
				assert.Equal(t, edits, reply.Status != 403, "%s making write %d to %s: %s", role, i, key, reply.Body)
			}
			if kind.Name == "reward-caps" || kind.Name == "subscription" {
				assert.False(t, edits, "only admins edit %s", kind.Name)
			}
		}
		const job = "/ops/v1/pauses/job/mail.deliver"
		assert.Equal(t, role == staff.LiveOps, operator.Put(job, "").Status != 403, role)
		assert.Equal(t, role == staff.LiveOps, operator.Delete(job).Status != 403, role)
	}
	g.Set("saves/default", `{"maxClockSkew":"1h"}`)
	g.Operator(staff.Release).Get("/ops/v1/config").Has("settings", "[]")
}

func TestAPauseStopsWhatItSaysAndNothingElse(t *testing.T) {
	hook := webhooktest.New(t)
	g := apptest.New(t, apptest.WithWebhook(hook))
	p := g.Player()
	const entry = `{"entries":[{"key":"k","value":{},"timestamp":%d}]}`
	p.Put("/v1/saves", entry, 1).OK()
	g.Set("rate-limit/get-time", `{"requests":1,"per":"24h"}`)
	p.Get("/v1/time").OK()
	p.Get("/v1/time").Fails(429, "rate_limited")
	g.Ops.Put("/ops/v1/pauses/leaderboard/none", "").Fails(404, "setting_not_found")
	g.Ops.Put("/ops/v1/pauses/job/none", "").Fails(404, "job_not_found")

	apptest.Concurrently(4, func(int) apptest.Reply {
		return g.Ops.Put("/ops/v1/pauses/saves/default", `{"reason":"a bad build"}`).OK()
	})
	g.Cards(hook).Has("#.card.[title,text]", `[["[test] admin paused saves/default","a bad build"]]`)
	g.Pause("players/default")
	g.Pause("rate-limit/get-time")
	g.Restart()
	g.Ops.Table("pauses", "kind:eq:saves").Has("rows.#.[pausedBy,reason]", `[["admin","a bad build"]]`)
	g.Ops.Get("/ops/v1/config/saves/default").Has("paused", "true")
	assert.Equal(t, "30", p.Put("/v1/saves", entry, 2).Fails(503, "paused").Header.Get("Retry-After"))
	p.Patch("/v1/saves/k", `{"patch":[{"op":"add","path":"/a","value":1}],"timestamp":2}`).Fails(503, "paused")
	p.Delete("/v1/saves/k?timestamp=2").Fails(503, "paused")
	p.Get("/v1/saves").Has("entries.#.timestamp", "[1]")
	g.Guest.Post("/v1/activate", `{"deviceId":"a new device","package":"com.example.test"}`).Fails(503, "paused")
	assert.Equal(t, p.ID, g.Guest.Activate(p.Device).ID)
	p.Get("/v1/time").OK()
	p.Get("/v1/time").OK()

	for _, key := range []string{"saves/default", "players/default", "rate-limit/get-time", "saves/default"} {
		g.Resume(key)
	}
	p.Put("/v1/saves", entry, 2).OK()
	g.Guest.Activate("a new device")
	p.Get("/v1/time")
	p.Get("/v1/time").Fails(429, "rate_limited")
	g.Ops.Table("audit", "target:eq:saves/default").Has("rows.#.after", `["running","paused"]`)
}

func TestItemsThatAPauseKeptFromPlayersDoNotExpire(t *testing.T) {
	g := apptest.New(t)
	g.Set("resource/gems", `{}`)
	g.Set("resource/coins", `{}`)
	p := g.Player()
	g.Grant(p, fiveGems)
	mail := func(resource, expiresAt string) string {
		g.Ops.Keyed().Post("/ops/v1/mail", `{"playerIds":[%q],"title":%q,"rewards":[{"resource":%[2]q,"amount":1}],"expiresAt":%q}`, p.ID, resource, expiresAt).OK()
		return "/v1/inbox/" + p.Get("/v1/inbox").Text("items.0.id") + "/claim"
	}
	mail("gems", "2027-01-04T13:00:00Z")
	g.SetTime("2027-01-04T14:00:00Z")
	gems := mail("gems", "2027-01-05T00:00:00Z")
	mail("coins", "2027-01-05T00:00:00Z")
	g.Pause("resource/gems")
	p.Post(gems, "").Fails(503, "paused")
	spender := p.Keyed()
	spender.Post("/v1/wallet/spend", `{"price":%s}`, fiveGems).Fails(503, "paused")
	g.Ops.Keyed().Post("/ops/v1/players/"+p.ID+"/wallet/grant", `{"rewards":%s}`, fiveGems).Fails(503, "paused")
	g.Ops.Keyed().Post("/ops/v1/players/"+p.ID+"/wallet/correct", `{"resource":"gems","change":1}`).Has("balances.gems", "6")

	// The extension comes two days late, and still gives a whole day.
	g.Pause("job/inbox.extend")
	g.SetTime("2027-01-06T00:00:00Z")
	g.Resume("resource/gems")
	g.Await(1, "river_job WHERE kind = 'inbox.extend' AND state = 'scheduled'")
	g.SetTime("2027-01-08T00:00:00Z")
	g.Resume("job/inbox.extend")
	g.Await(0, "river_job WHERE kind = 'inbox.extend' AND state <> 'completed'")
	p.Get("/v1/inbox").Has("items.#.[title,expiresAt]", `[["gems","2027-01-09T00:00:00Z"]]`)
	p.Post(gems, "").OK()
	spender.Post("/v1/wallet/spend", `{"price":%s}`, fiveGems).Has("balances.gems", "2")

	coins := mail("coins", "2027-01-09T00:00:00Z")
	g.Pause("game/default")
	p.Post(coins, "").Fails(503, "paused")
	g.Guest.Get("/v1/time").Fails(503, "paused")
	g.Guest.Get("/readyz").OK()
	g.RunJob("mail.deliver")
	g.SetTime("2027-01-10T00:00:00Z")
	g.Resume("game/default")
	g.Eventually("the item is back", func() bool { return p.Get("/v1/inbox").Text("items.#") == "1" })
	p.Post(coins, "").OK()
}

func TestACheaterIsRemovedWhileAPauseHoldsThePrizes(t *testing.T) {
	g := apptest.New(t)
	g.Set("resource/gems", `{}`)
	g.Set("leaderboard/b", prizes)
	cheater, winner := g.Player(), g.Player()
	const scores = "/v1/leaderboards/b/scores"
	remove := func(p apptest.Player) apptest.Reply {
		return g.Operator(staff.Support).Delete("/ops" + scores + "/" + p.ID + "?period=previous")
	}
	// A paused board is ranked but not paid, and a paused job does neither.
	for round, key := range []string{"leaderboard/b", "job/leaderboards.settle"} {
		cheater.Post(scores, `{"score":999}`).OK()
		winner.Post(scores, `{"score":5}`).OK()
		g.Pause(key)
		g.Advance("24h")
		if round == 0 {
			winner.Post(scores, `{"score":6}`).Fails(503, "paused")
			g.Ops.Keyed().Post("/ops"+scores, `{"scores":[{"playerId":%q,"score":6}]}`, winner.ID).Fails(503, "paused")
			g.RunJob("leaderboards.settle")
			winner.Get("/v1/leaderboards/b?period=previous").Has("entries.#.score", "[999,5]")
			period := g.Ops.Table("standings", "state:eq:unpaid").Has("rows.#", "2").Text("rows.0.period")
			g.Ops.Delete("/ops/v1/leaderboards/b/periods/"+period+"/scores/"+g.Player().ID).Fails(404, "not_ranked")
			g.Ops.Delete("/ops/v1/config/leaderboard/b").Fails(409, "setting_paused")
		}
		replies := apptest.Concurrently(3, func(int) apptest.Reply { return remove(cheater) })
		assert.Equal(t, map[string]int{"200": 1, "404 not_ranked": 2}, apptest.Tally(replies))
		winner.Get("/v1/leaderboards/b?period=previous").Has("entries.#.[rank,score]", "[[1,5]]")
		assert.Equal(t, round, g.Count("inbox_items"))
		g.Resume(key)
		g.Await(round+1, "inbox_items")
		remove(winner).Fails(409, "period_paid")
	}
	winner.Get("/v1/inbox").Has("items.#.data.rank", "[1,1]")
	g.Ops.Table("audit", "action:eq:leaderboards.remove-score").Has("rows.#.before.score", "[999,999]")
}

func TestAnExtensionReachesEveryItemOfALargeMail(t *testing.T) {
	g := apptest.New(t)
	g.AddPlayers(2500)
	g.Ops.Keyed().Post("/ops/v1/mail", `{"everyone":true,"title":"Hello","expiresAt":"2027-01-05T00:00:00Z"}`).OK()
	g.Await(2500, "inbox_items")
	g.Pause("game/default")
	g.SetTime("2027-01-06T00:00:00Z")
	g.Resume("game/default")
	g.Await(2500, "inbox_items WHERE expires_at = '2027-01-07T00:00:00Z'")
}

func TestLiveOpsCanNeitherLockAdminsOutNorSilenceAlerts(t *testing.T) {
	g := apptest.New(t)
	liveops := g.Operator(staff.LiveOps)
	const limit = `{"value":{"requests":1,"per":"24h"}}`
	liveops.Put("/ops/v1/config/rate-limit/get-time", limit).OK()
	for path, body := range map[string]string{
		"config/rate-limit/tokens.revoke": limit, "config/rate-limit/console.action.submit": limit,
		"pauses/job/notify.send": "", "pauses/job/subscriptions.deliver": "",
	} {
		liveops.Do("PUT", "/ops/v1/"+path, body).Fails(403, "forbidden")
		g.Ops.Do("PUT", "/ops/v1/"+path, body).OK()
	}
	g.Resume("job/notify.send")
	assert.Contains(t, g.Ops.Get("/metrics").Body, `guildhall_pauses{game="test"} 1`)
}
