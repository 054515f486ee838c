package social_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/guildhall/guildhall/internal/app/apptest"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func ask(p, other apptest.Player) apptest.Reply { return p.Put("/v1/friends/"+other.ID, "") }
func accept(p, other apptest.Player) apptest.Reply {
	return p.Post("/v1/friends/"+other.ID+"/accept", "")
}
func remove(p, other apptest.Player) apptest.Reply  { return p.Delete("/v1/friends/" + other.ID) }
func block(p, other apptest.Player) apptest.Reply   { return p.Put("/v1/blocks/"+other.ID, "") }
func unblock(p, other apptest.Player) apptest.Reply { return p.Delete("/v1/blocks/" + other.ID) }
func like(p, other apptest.Player) apptest.Reply    { return p.Post("/v1/likes/"+other.ID, "") }

func friends(p apptest.Player) []string { return p.Get("/v1/friends").OK().Texts("friends.#.id") }
func incoming(p apptest.Player) []string {
	return p.Get("/v1/friend-requests").OK().Texts("players.#.id")
}
func blocked(p apptest.Player) []string { return p.Get("/v1/blocks").OK().Texts("players.#.id") }
func likers(p apptest.Player) []string  { return p.Get("/v1/likes").OK().Texts("players.#.id") }

func outgoing(p apptest.Player) []string {
	return p.Get("/v1/friend-requests?direction=outgoing").OK().Texts("players.#.id")
}

// ids returns the players in the order of every list.
func ids(players ...apptest.Player) (sorted []string) {
	for _, p := range players {
		sorted = append(sorted, p.ID)
	}
	slices.Sort(sorted)
	return sorted
}

func TestFromARequestToABlock(t *testing.T) {
	g := apptest.New(t)
	a, b := g.Player(), g.Player()
	for _, deed := range []func(p, other apptest.Player) apptest.Reply{ask, accept, remove, block, unblock, like} {
		deed(a, a).Fails(422, "invalid_field").At("id")
		deed(a, apptest.Player{ID: "Ann"}).Fails(422, "invalid_field").At("id")
		deed(a, apptest.Player{ID: id.New().String()}).Fails(404, "player_not_found")
		assert.Less(t, deed(a, apptest.Player{ID: id.ID{}.String()}).Status, 500)
	}
	a.Get("/v1/friend-requests?direction=friends").Fails(422, "invalid_field").At("direction")
	a.Get("/v1/friends?cursor=x").Fails(422, "invalid_field").At("cursor")
	a.Get("/v1/friends").Has("@this", `{"friends":[]}`)

	for _, end := range [][2]apptest.Player{{a, b}, {b, a}} {
		ask(a, b).Has("status", `"requested"`)
		accept(a, b).Fails(404, "request_not_found")
		assert.Equal(t, [][]string{ids(b), ids(a)}, [][]string{outgoing(a), incoming(b)})
		remove(end[0], end[1]).OK()
		accept(b, a).Fails(404, "request_not_found")
	}
	ask(a, b).OK()
	g.Pause("social/default")
	assert.Equal(t, map[string]int{"503 paused": 3}, apptest.Tally([]apptest.Reply{ask(b, a), accept(b, a), like(b, a)}))
	g.Resume("social/default")
	g.Advance("1h")
	accept(b, a).OK()
	b.Patch("/v1/me", `{"nickname":"Mörkö"}`).OK()
	a.Get("/v1/friends").Has("friends", `[{"id":%q,"nickname":"Mörkö","since":"2027-01-04T13:00:00Z","online":false}]`, b.ID)

	// To the blocked player it looks like a removal, and then like a full list.
	block(b, a).OK()
	assert.Empty(t, slices.Concat(friends(a), friends(b), blocked(a)))
	assert.NotContains(t, ask(a, b).Fails(409, "not_accepting").Body, "block")
	assert.NotContains(t, a.Get("/v1/me/export").OK().Body, b.ID)
	ask(b, a).Fails(409, "blocked_by_you")
	unblock(b, a).OK()
	ask(a, b).Has("status", `"requested"`)
}

func TestCapsAreExactUnderConcurrency(t *testing.T) {
	g := apptest.New(t)
	g.Set("social/default", `{"maxFriends":3,"maxRequests":5,"maxBlocks":2,"likesADay":4}`)
	star, eager, crowd := g.Player(), g.Player(), g.Players(8)
	byAll := func(deed func(p, other apptest.Player) apptest.Reply, other apptest.Player) map[string]int {
		return apptest.Tally(apptest.Concurrently(len(crowd), func(i int) apptest.Reply { return deed(crowd[i], other) }))
	}
	toAll := func(deed func(p, other apptest.Player) apptest.Reply, p apptest.Player) map[string]int {
		return byAll(func(one, p apptest.Player) apptest.Reply { return deed(p, one) }, p)
	}
	assert.Equal(t, map[string]int{"200": 5, "409 not_accepting": 3}, byAll(ask, star))
	assert.Equal(t, map[string]int{"200": 3, "409 too_many_friends": 2, "404 request_not_found": 3}, toAll(accept, star))
	assert.Len(t, friends(star), 3)
	assert.Equal(t, map[string]int{"200": 5, "409 too_many_requests_sent": 3}, toAll(ask, eager))
	assert.Equal(t, map[string]int{"200": 3, "409 not_accepting": 2, "404 request_not_found": 3}, byAll(accept, eager))
	assert.Equal(t, map[string]int{"200": 4, "409 too_many_likes": 4}, toAll(like, eager))
	assert.Equal(t, map[string]int{"200": 2, "409 too_many_blocks": 6}, toAll(block, eager))

	crossing := apptest.Concurrently(len(crowd), func(i int) string { return ask(crowd[i], crowd[i^1]).OK().Text("status") })
	for i := 0; i < len(crowd); i += 2 {
		assert.ElementsMatch(t, []string{"requested", "friends"}, crossing[i:i+2])
		assert.Contains(t, friends(crowd[i]), crowd[i+1].ID)
	}
}

func TestFriendsArePagedAndRankedAmongThemselves(t *testing.T) {
	g := apptest.New(t)
	g.Set("leaderboard/b", `{"reset":"@daily"}`)
	p := g.Players(6)
	me, circle := p[2], []apptest.Player{p[1], p[4], p[5]}
	me.Get("/v1/leaderboards/b/friends").Has("entries", "[]")
	me.Get("/v1/leaderboards/other/friends").Fails(404, "leaderboard_not_found")
	ask(me, p[0]).OK()
	for _, friend := range circle {
		ask(friend, me).OK()
		accept(me, friend).OK()
	}
	first := me.Get("/v1/friends?limit=2")
	last := me.Get("/v1/friends?limit=2&cursor="+first.Text("next")).Has("friends.#", "1").Has("next", "")
	assert.Equal(t, ids(circle...), append(first.Texts("friends.#.id"), last.Text("friends.0.id")))

	for i, player := range p[:5] {
		player.Post("/v1/leaderboards/b/scores", `{"score":%d}`, 50-i).OK()
	}
	for _, period := range []string{"current", "previous"} {
		me.Get("/v1/leaderboards/b/friends?period="+period).
			Has("entries.#.[rank,boardRank,playerId,score]", "[[1,2,%q,49],[2,3,%q,48],[3,5,%q,46]]", p[1].ID, me.ID, p[4].ID)
		g.Advance("24h")
	}
}
