package apptest

import (
	"fmt"
	"strings"
)

// AddBots tops the bots up to this many.
func (g *Game) AddBots(total int) {
	g.t.Helper()
	var names strings.Builder
	for n := range total {
		fmt.Fprintf(&names, "Rival %d\n", n)
	}
	g.Ops.Post(fmt.Sprint("/ops/v1/bots?total=", total), "%s", names.String()).Has("bots", "%d", total)
}

// careerActivity leaves an activity running, with a daily prize that will wait for a review.
func (g *Game) careerActivity(p, friend Player, text string) {
	g.t.Helper()
	g.AddBots(1)
	g.Set("activity/career", `{"startsAt":"2027-01-04T00:00:00Z","duration":"960h","boards":[{"name":"today","kind":"daily","reviewTop":1,
		"sort":[{"field":"score","bots":{"count":1,"updates":100,"stepMin":0,"stepMax":0}}],"rewards":[{"fromRank":1,"toRank":1,"rewards":[{"resource":"pearls","amount":1}]}]}]}`)
	for _, each := range []Player{p, friend} {
		each.Post("/v1/activities/career/start", "").OK()
	}
	p.Put("/v1/activities/career/data", `{"data":{"score":5,"motto":%q},"timestamp":1}`, text).OK()
	p.Post("/v1/activities/career/likes/"+friend.ID, "").OK()
	friend.Post("/v1/activities/career/likes/"+p.ID, "").OK()
	g.RunJob("activities.bots")
}
