package identity_test

import (
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/app/apptest"
)

func TestASwitchShowsBothAccountsAndWaitsForConsent(t *testing.T) {
	w := newWorld(t)
	w.Set("resource/gems", `{"held":"server"}`)
	w.Set("extraction/default", `{"fields":[{"name":"level","key":"hero","path":"level"}]}`)
	root, p := w.root(apple, "ann"), w.Player()
	for level, owner := range map[int]apptest.Player{40: root, 2: p} {
		owner.Put("/v1/saves", `{"entries":[{"key":"hero","value":{"level":%d},"timestamp":1}]}`, level).OK()
		w.Grant(owner, `[{"resource":"gems","amount":100}]`)
		owner.Keyed().Post("/v1/wallet/spend", `{"price":[{"resource":"gems","amount":%d}],"reason":"hat"}`, level).OK()
	}
	w.Await(2, "profiles")
	proof := w.fakes.Apple.Token("ann")
	for _, switchTo := range []string{"", p.ID} {
		present(p.Client, apple, proof, switchTo).Has("status", `"confirmation_required"`).
			Has("current.[id,fields.level,balances.gems,spent.gems]", "[%q,2,98,2]", p.ID).
			Has("other.[id,fields.level,balances.gems,spent.gems,savedAt]", `[%q,40,60,40,"2027-01-04T12:00:00Z"]`, root.ID)
	}
	second := w.opens(p, p.ID)

	present(p.Client, apple, proof, root.ID).Has("@this|@keys", `["status"]`).Has("status", `"switched"`)
	w.ended("account_switched", p, second)
	peer := w.opens(p, root.ID)
	w.live(root, peer)
	for _, repeat := range []apptest.Reply{present(peer.Client, apple, proof, root.ID), present(root.Client, apple, proof, "")} {
		repeat.Has("status", `"linked"`)
	}
	w.lists(root, `[["apple",1,false]]`)
	w.lists(peer, `[["apple",1,true]]`)

	w.parts(peer, apple, `["returns",false,false]`)
	present(w.opens(p, p.ID).Client, apple, proof, "").Has("[current.balances.gems,current.fields.level,other.balances.gems]", "[98,2,60]")
}

func TestAnyOtherLinkIsAConflictWithItsOwnCode(t *testing.T) {
	w := newWorld(t)
	ann, bob, blank := w.root(apple, "ann"), w.root(google, "bob"), w.Player()
	peer, _ := w.join(bob, google, "bob")
	w.link(ann, apple, "another").Fails(409, "type_already_linked")
	w.link(peer, google, "another").Fails(409, "type_already_linked")
	for _, p := range []apptest.Player{bob, peer} {
		present(p.Client, apple, w.fakes.Apple.Token("ann"), ann.ID).Fails(409, "identity_claimed")
	}
	present(blank.Client, apple, w.fakes.Apple.Token("nobody"), ann.ID).Fails(409, "identity_released").At("switchTo")

	code := newCode(ann.Client)
	w.link(ann, telegram, "1").OK()
	w.Ops.Post("/ops/v1/players/"+ann.ID+"/ban", `{"reason":"cheating"}`).OK()
	assert.NotEmpty(t, w.activate("telegramInitData", w.fakes.Telegram.InitData("1")).Text("token"), "for an appeal")
	for _, reply := range []apptest.Reply{present(blank.Client, apple, w.fakes.Apple.Token("ann"), ann.ID), redeem(blank.Client, code, ann.ID)} {
		reply.Fails(409, "other_account_banned")
		assert.Equal(t, []string{"cheating", ""}, []string{reply.Text("reason"), reply.Text("token")})
	}
	assert.Equal(t, 403, unlink(ann.Client, apple, true).Status, "a blocked account keeps its identities")
	w.live(blank)
	w.lists(blank, "[]")

	rivals, proof := w.Players(8), w.fakes.Google.Token("wanted")
	statuses := map[string]int{}
	for _, reply := range apptest.Concurrently(8, func(i int) apptest.Reply { return present(rivals[i].Client, google, proof, "") }) {
		statuses[reply.OK().Text("status")]++
	}
	assert.Equal(t, map[string]int{"linked": 1, "confirmation_required": 7}, statuses)
	assert.Equal(t, map[string]int{"200": 1, "409 type_already_linked": 7},
		apptest.Tally(apptest.Concurrently(8, func(i int) apptest.Reply { return w.link(blank, telegram, strconv.Itoa(10+i)) })))
}

func TestThoseWhoLoseTheRaceForAnIdentityAreLedToItsRoot(t *testing.T) {
	w := newWorld(t)
	winner, loser := w.Player(), w.Player()
	tx, err := w.App().DB.Main.Begin(t.Context())
	require.NoError(t, err)
	_, err = tx.Exec(t.Context(), "INSERT INTO identities VALUES ('telegram', '1', $1, now(), '')", winner.ID)
	require.NoError(t, err)

	var losers sync.WaitGroup
	losers.Go(func() { w.link(loser, telegram, "1").Has("other.id", "%q", winner.ID) })
	losers.Go(func() { assert.Equal(t, winner.ID, w.miniApp("1").ID) })
	w.Await(2, "pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock' AND query LIKE '%IdentityClaim%'")
	require.NoError(t, tx.Commit(t.Context()))
	losers.Wait()
	assert.Equal(t, 2, w.Count("players"))
}
