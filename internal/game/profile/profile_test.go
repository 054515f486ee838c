package profile_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/guildhall/guildhall/internal/app/apptest"
	"github.com/guildhall/guildhall/internal/platform/pg/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const heroFields = `{"fields":[{"name":"level","key":"k","path":"level"},{"name":"stage","key":"map"}]}`

func put(p apptest.Player, key, value string, timestamp int) apptest.Reply {
	return p.Put("/v1/saves", `{"entries":[{"key":%q,"value":%s,"timestamp":%d}]}`, key, value, timestamp).OK()
}

// progress reads a profile once all that has been saved is applied.
func progress(g *apptest.Game, p apptest.Player) apptest.Reply {
	g.Await(0, "extractions")
	return p.Get("/v1/me/progress")
}

func assertFields(t *testing.T, g *apptest.Game, p apptest.Player, want string) {
	t.Helper()
	assert.JSONEq(t, want, progress(g, p).OK().Text("fields"))
}

func TestAProfileFollowsTheStoredSave(t *testing.T) {
	g := apptest.New(t)
	g.Set("extraction/default", heroFields)
	p, racers := g.Player(), g.Players(4)
	assertFields(t, g, p, `{}`)
	put(p, "k", `{"level":5}`, 10)
	put(p, "k", `{"level":6}`, 20)
	put(p, "map", `3`, 1)
	put(p, "k", `{"level":5}`, 10)
	put(p, "k", `{"level":7}`, 20)
	put(p, "other", `{"level":8}`, 30)
	p.Put("/v1/saves", `{"entries":[{"key":"k","value":{"level":9},"timestamp":30},{"key":"map","value":9,"timestamp":30,"expectedVersion":7}]}`).
		Fails(409, "version_conflict")
	assertFields(t, g, p, `{"level":6,"stage":3}`)

	p.Patch("/v1/saves/k", `{"patch":[{"op":"replace","path":"/level","value":10}],"timestamp":40}`).OK()
	p.Delete("/v1/saves/map?timestamp=2").OK()
	assertFields(t, g, p, `{"level":10}`)
	g.Ops.Keyed().Post("/ops/v1/players/"+p.ID+"/saves/k/versions/1/restore", "{}").OK()
	put(p, "map", `"lost"`, 3)
	assertFields(t, g, p, `{"level":5}`)
	g.Ops.Table("profiles").Has("rows.#.level", "[5]")
	assert.Equal(t, 1, g.Count("profiles WHERE unreadable = 'stage'"))

	apptest.Concurrently(60, func(i int) apptest.Reply { return put(racers[i%4], "k", fmt.Sprintf(`{"level":%d}`, i/4), 1+i/4) })
	for _, racer := range racers {
		assertFields(t, g, racer, `{"level":14}`)
	}

	g.Set("extraction/default", `{"fields":[{"name":"stage","key":"map"}]}`)
	put(p, "map", `"lost again"`, 4)
	assertFields(t, g, p, `{}`)
}

func TestExcerptsWaitThroughAPauseARestartAndADeletion(t *testing.T) {
	g := apptest.New(t)
	g.Set("extraction/default", heroFields)
	p, leaver := g.Player(), g.Player()
	g.Pause("extraction/default")
	put(leaver, "k", `{"level":1}`, 1)
	put(p, "k", `{"level":1}`, 1)
	// More than one transaction takes.
	g.Exec("INSERT INTO extractions (players, keys, versions, excerpts) SELECT players, keys, versions, excerpts FROM extractions, generate_series(1, 150)")
	put(p, "k", `{"level":2}`, 2)
	g.RunJob("profiles.extract")
	p.Get("/v1/me/progress").Has("fields", "{}")

	g.Ops.Delete("/ops/v1/players/" + leaver.ID).OK()
	g.Advance("2400h")
	g.Await(1, "deleted_players")
	g.Restart()
	g.Resume("extraction/default")
	g.RunJob("profiles.extract")
	g.Guest.Activate(p.Device).Get("/v1/me/progress").Has("fields", `{"level":2}`)
	assert.Equal(t, 1, g.Count("profiles"))
	assert.Equal(t, 2, g.Count("events WHERE type = 'player.level-changed'"))
}
