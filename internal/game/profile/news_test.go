package profile_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/guildhall/guildhall/internal/app/apptest"
)

func TestEachChangeIsOneEvent(t *testing.T) {
	g := apptest.New(t)
	g.Set("extraction/default", `{"fields":[
		{"name":"level","key":"k","path":"level"},{"name":"lineup","key":"k","path":"lineup","type":"json","announce":true},{"name":"gold","key":"k","path":"gold"}]}`)
	p := g.Player()
	events := func(topic, payload string) int {
		return g.Count("events WHERE type = 'player." + topic + "' AND player_id = '" + p.ID + "' AND payload @> '" + payload + "'")
	}
	put(p, "k", `{"level":1,"gold":1,"lineup":{"b":1e25,"a":0,"a":[9007199254740992]}}`, 1)
	progress(g, p).Has("fields.lineup.a", "[9007199254740992]")
	put(p, "k", `{"level":1.0,"gold":2,"lineup":{"b":1e25,"a":[9007199254740992]}}`, 2)
	put(p, "k", `{"level":"2","lineup":{"b":1e25,"a":[9007199254740993]}}`, 3)
	for range 2 {
		put(p, "k", `{"level":3}`, 4)
	}
	progress(g, p).Has("fields", `{"level":3}`)

	assert.Equal(t, 3, events("level-changed", `{}`))
	for _, change := range []string{`{"to":1}`, `{"from":1,"to":2}`, `{"from":2,"to":3}`} {
		assert.Equal(t, 1, events("level-changed", change), change)
	}
	assert.Equal(t, 3, events("field-changed", `{}`))
	for _, change := range []string{`{"field":"lineup","from":null}`, `{"to":{"a":[9007199254740993]}}`, `{"to":null}`} {
		assert.Equal(t, 1, events("field-changed", change), change)
	}
}

func TestVIPSerialsAreGivenOnceAndWithoutGaps(t *testing.T) {
	g := apptest.New(t)
	g.Set("extraction/default", `{"fields":[{"name":"vipExpiresAt","key":"k"}]}`)
	players, lapsed, now := g.Players(12), g.Player(), g.App().Clock.Now().Unix()
	put(lapsed, "k", fmt.Sprint(now), 1)
	apptest.Concurrently(36, func(i int) apptest.Reply { return put(players[i%12], "k", fmt.Sprint(now+1+int64(i)), 1+i) })
	var serials, want []string
	for i, p := range players {
		serials, want = append(serials, progress(g, p).Text("vipSerial")), append(want, fmt.Sprint(i+1))
	}
	assert.ElementsMatch(t, want, serials)
	progress(g, lapsed).Has("vipSerial", "")

	put(players[0], "k", "0", 100)
	put(players[0], "k", `"2030-01-01"`, 101)
	put(lapsed, "k", `"2030-01-01"`, 2)
	progress(g, players[0]).Has("vipSerial", "%s", serials[0])
	progress(g, lapsed).Has("vipSerial", "13")
	assert.Equal(t, 13, g.Count("events WHERE type = 'player.became-vip'"))
}
