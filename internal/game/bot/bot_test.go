package bot_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/guildhall/guildhall/internal/app/apptest"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/platform/pg/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestATopUpCanBeRepeatedAndNeverReusesAName(t *testing.T) {
	g := apptest.New(t)
	const list = "\ufeffCountry,Nickname\r\nSE, Åsa \r\n\r\nCN,小明\r\nSE,a\u030asa\r\nUS,\"Lee, Jr\"\r\n"
	g.Operator(staff.Support).Post("/ops/v1/bots?total=2", list).Fails(403, "forbidden")
	g.Ops.Post("/ops/v1/bots?total=2", list).Has("[bots,created]", "[2,2]")
	g.Ops.Post("/ops/v1/bots?total=2", list).Has("[bots,created]", "[2,0]")
	for _, reply := range apptest.Concurrently(4, func(int) apptest.Reply { return g.Ops.Post("/ops/v1/bots?total=9", list) }) {
		reply.Has("bots", "3")
	}
	assert.ElementsMatch(t, []string{"Åsa", "小明", "Lee, Jr"}, g.Ops.Table("bots").Texts("rows.#.nickname"))

	g.Exec("UPDATE players SET delete_at = created_at")
	g.RunJob("players.erase")
	g.Ops.Post("/ops/v1/bots?total=9", "```\nÅsa\nNew\n```").Has("[bots,created]", "[1,1]")
}

func TestABadListNamesItsRowAndCreatesNobody(t *testing.T) {
	g := apptest.New(t)
	for list, want := range map[string]string{"Ann\n" + strings.Repeat("x", 25): "row 2", "Ann,SE\nBo,NO": "heading", "name\n\n": "one name on each line"} {
		reply := g.Ops.Post("/ops/v1/bots?total=5", "%s", list)
		assert.Equal(t, 422, reply.Status)
		assert.Contains(t, reply.Body, want)
	}
	assert.Zero(t, g.Count("players"))
}

func TestNoReplyTellsABotFromAPlayer(t *testing.T) {
	g := apptest.New(t)
	g.Set("extraction/default", `{"fields":[{"name":"level","key":"k"}]}`)
	g.Set("bots/default", `{"vipPercent":0}`)
	viewer, person := g.Player(), g.Player()
	person.Patch("/v1/me", `{"nickname":"Rival 0"}`).OK()
	person.Put("/v1/saves", `{"entries":[{"key":"k","value":3,"timestamp":1}]}`).OK()
	g.RunJob("profiles.extract")
	g.AddBots(1)
	bot := g.Ops.Table("bots").Text("rows.0.id")
	assert.Regexp(t, `^[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$`, bot)
	assert.Greater(t, bot[:13], viewer.ID[:12], "an id tells its age, and none is older than the game")

	particulars := regexp.MustCompile(`[0-9a-f-]{36}|\d+`)
	seen := func(other string) (shapes []string) {
		for _, reply := range []apptest.Reply{
			viewer.Post("/v1/players/lookup", `{"ids":[%q]}`, other), viewer.Put("/v1/friends/"+other, ""), viewer.Post("/v1/likes/"+other, ""),
			viewer.Post("/v1/chat/direct/"+other, `{"text":"Hello"}`), viewer.Put("/v1/blocks/"+other, ""),
		} {
			shapes = append(shapes, reply.Outcome()+particulars.ReplaceAllString(reply.Body, "#"))
		}
		return shapes
	}
	assert.Equal(t, seen(person.ID), seen(bot))
}

func TestBotsGetNoRewardsAndAreNotCounted(t *testing.T) {
	g := apptest.New(t)
	g.Set("resource/gems", `{}`)
	g.AddBots(3)
	g.Set("leaderboard/b", `{"reset":"@daily","rewards":[{"fromRank":1,"toRank":9,"rewards":[{"resource":"gems","amount":1}]}],
		"bots":{"count":3,"stepMin":1,"stepMax":1,"initialMin":50,"initialMax":50}}`)
	g.Advance("24h")
	g.RunJob("bots.nudge")
	p := g.Player()
	p.Post("/v1/leaderboards/b/scores", `{"score":1}`).OK()
	g.Ops.Keyed().Post("/ops/v1/mail", `{"everyone":true,"title":"Hello"}`).OK()
	g.Await(1, "mailings WHERE state = 'sent' AND sent = 1")
	g.Advance("24h")
	g.RunJob("leaderboards.settle")
	g.RunJob("stats.roll-up")
	assert.Equal(t, 2, g.Count("inbox_items"))
	p.Get("/v1/inbox").Has("items.0.data.rank", "4")
	assert.Zero(t, g.Count("(SELECT sum(new_players) AS n FROM stats_days) s WHERE n <> 1"))
}

func TestTheDailyNudgeMovesLevelsAndTheBoardsThatAskForIt(t *testing.T) {
	g := apptest.New(t)
	g.Set("bots/default", `{"maxLevel":2,"levelUpPercent":100}`)
	const walk = `"bots":{"count":2,"stepMin":3,"stepMax":3,"initialMin":10,"initialMax":10,"max":15}`
	g.Set("leaderboard/best", "{"+walk+"}")
	g.Set("leaderboard/sum", `{"keep":"sum",`+walk+"}")
	g.Set("leaderboard/plain", `{}`)
	g.AddBots(3)
	p := g.Player()
	for day, want := range []int{10, 13, 15} {
		if day == 1 {
			g.AddBots(50)
		}
		g.RunJob("bots.nudge")
		g.RunJob("bots.nudge")
		for _, board := range []string{"best", "sum"} {
			p.Get("/v1/leaderboards/"+board).Has("entries.#.score", "[%d,%[1]d]", want)
		}
		g.Advance("24h")
	}
	p.Get("/v1/leaderboards/plain").Has("entries", "[]")
	g.Ops.Table("bots").Has("rows.#(level==2)#|#", "50")
}
