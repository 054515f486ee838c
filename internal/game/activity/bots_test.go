package activity_test

import (
	"fmt"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/app/apptest"
)

func botBoard(rule, members string) string {
	return `,"boards":[{"name":"b","sort":[{"field":"score","bots":{` + rule + `}}]` + members + "}]"
}

func scores(t *testing.T, reply apptest.Reply) (values []int) {
	t.Helper()
	for _, text := range reply.OK().Texts("entries.#.data.score") {
		value, err := strconv.Atoi(text)
		require.NoError(t, err)
		values = append(values, value)
	}
	return values
}

func TestBotsTakeEachStepOnceWhateverRestarts(t *testing.T) {
	g := launch(t, week+botBoard(`"count":3,"updates":7,"stepMin":2,"stepMax":2,"coefficient":-10,"initialMin":500,"initialMax":500,"min":390`, ""))
	g.AddBots(5)
	p := entrants(g, 1)[0]
	for _, want := range []int{480, 460, 440, 420, 400, 390, 390} {
		job(t, g, "bots")
		if want == 440 {
			g.Restart()
			job(t, g, "bots")
		}
		assert.Equal(t, []int{want, want, want}, scores(t, p.Get(race+"/boards/b")))
		g.Advance("24h")
	}
	assert.Equal(t, 21, g.Count("activity_bot_steps"))
}

func TestBotsStepEarlyWithinTheirThrottleAndStartEachDayAnew(t *testing.T) {
	g := launch(t, `"startsAt":"2027-01-04T12:00:00Z","duration":"40h","boards":[{"name":"d","kind":"daily",`+byScore+`},
		{"name":"b","sort":[{"field":"score","bots":{"count":30,"updates":2,"stepMin":1,"stepMax":5,"coefficient":100,"throttle":60}}]}]`)
	g.AddBots(30)
	p := entrants(g, 1)[0]
	moved := func(wait string) int {
		g.Advance(wait)
		job(t, g, "bots")
		return g.Count("activity_bot_steps")
	}
	assert.Zero(t, moved("8h59m"))
	assert.InDelta(t, 15, moved("31m"), 13)
	assert.Equal(t, 30, moved("30m"))
	total := scores(t, p.Get(race+"/boards/b"))
	assert.Subset(t, []int{100, 200, 300, 400, 500}, total)
	assert.Equal(t, total, scores(t, p.Get(race+"/boards/d")))
	assert.Equal(t, 30, moved("2h"))
	assert.Equal(t, make([]int, 30), scores(t, p.Get(race+"/boards/d")))
}

func TestBotsHoldTheirRanksAndTheirPrizesLapse(t *testing.T) {
	g := launch(t, week+botBoard(`"count":2,"updates":1,"stepMin":1,"stepMax":1,"initialMin":50,"initialMax":50`, ","+tiers(40, 30, 20, 10))+
		`,"milestones":[{"name":"m","field":"score","threshold":20,"rewards":`+gems(1)+"}]")
	g.AddBots(2)
	p := entrants(g, 1)[0]
	job(t, g, "bots")
	write(g, p, `{"score":10,"hat":"red"}`).OK()
	board := p.Get(race+"/boards/b").Has("me.rank", "3").Has("entries.#.data", `[{"score":50},{"score":50},{"score":10}]`)
	p.Post(race+"/likes/"+board.Text("entries.0.playerId"), "").OK()
	g.Advance("168h") // Past a step that was never taken.
	job(t, g, "bots")
	job(t, g, "settle")
	p.Get(race+"/boards/b").Has("entries", "%s", board.Text("entries"))
	g.Ops.Table("inbox").Has("rows.#.[playerId,rewards.0.amount]", "[[%q,20]]", p.ID)
}

func TestABoardWithBotsShowsOnlyWhatTheyHaveToo(t *testing.T) {
	const bots = `"bots":{"count":1,"updates":1,"stepMin":0,"stepMax":0}`
	g := launch(t, week+`,"boards":[{"name":"b","sort":[{"field":"score",`+bots+`},{"field":"lap"}]},{"name":"c","sort":[{"field":"stars",`+bots+`}]},
		{"name":"laps","sort":[{"field":"lap"}]}]`)
	g.AddBots(1)
	p := entrants(g, 1)[0]
	job(t, g, "bots")
	write(g, p, `{"score":1,"lap":2,"stars":3,"hat":"red"}`).OK()
	p.Get(race+"/boards/b").Has("entries.#.data", `[{"score":1},{"score":0}]`)
	p.Get(race+"/boards/laps").Has("entries.#.data", `[{"lap":2}]`)
}

func TestTheChoiceOfBotsIsStableAndCanFavourVIPs(t *testing.T) {
	g := launch(t, week+botBoard(`"count":20,"updates":1,"stepMin":1,"stepMax":1,"favourVips":true`, ""))
	g.AddBots(400)
	p := entrants(g, 1)[0]
	chosen := func() []string {
		job(t, g, "bots")
		return slices.Sorted(slices.Values(p.Get(race + "/boards/b").Texts("entries.#.playerId")))
	}
	first := chosen()
	assert.Len(t, first, 20)
	assert.Greater(t, g.Count("activity_bots JOIN profiles USING (player_id) WHERE fields->>'vipExpiresAt' IS NOT NULL"), 10)
	g.Exec("DELETE FROM activity_bots; DELETE FROM activity_bot_steps; DELETE FROM activity_rows; UPDATE activity_groups SET wants_bots = true")
	assert.Equal(t, first, chosen())
}

func TestFillerRowsAreSteadyNeverStoredAndBehindEveryPlayer(t *testing.T) {
	const filler = `"filler":{"rows":12,"bands":[{"min":0,"max":40,"weight":3},{"min":500,"max":900}]}`
	g := launch(t, week+fmt.Sprintf(`,"boards":[{"name":"b",%s,%s,%s},{"name":"low","sort":[{"field":"score","order":"asc"}],%[2]s}]`, byScore, filler, tiers(3, 2, 1)))
	g.AddBots(40)
	players := entrants(g, 2)
	p := players[0]
	write(g, p, `{"score":600}`).OK()
	write(g, players[1], `{"score":30}`).OK()
	board := p.Get(race+"/boards/b").Has("entries.#.rank", "[1,2,3,4,5,6,7,8,9,10,11,12]")
	assert.Less(t, slices.Max(scores(t, board)[2:]), 30)
	assert.Greater(t, slices.Min(scores(t, p.Get(race+"/boards/low"))[2:]), 600)
	assert.Greater(t, len(slices.Compact(scores(t, p.Get(race+"/boards/low")))), 8, "bands keep their spread")
	assert.NotContains(t, board.Texts("entries.#.nickname")[2:], "")

	g.Restart()
	first := players[1].Get(race + "/boards/b?limit=5")
	assert.Equal(t, board.Texts("entries"), append(first.Texts("entries"), p.Get(race+"/boards/b?cursor="+first.Text("next")).Has("next", "").Texts("entries")...))
	g.Advance("168h")
	job(t, g, "settle")
	p.Get(race+"/boards/b").Has("entries", "%s", board.Text("entries"))
	assert.Equal(t, 2, g.Count("activity_rows"))
	assert.Equal(t, 2, g.Count("inbox_items"))
}

func TestAPreviewShowsADraftAndStoresNothing(t *testing.T) {
	g := launch(t, `"duration":"24h"`)
	g.AddBots(1)
	g.Ops.Post("/ops/v1/activities/preview", `{"name":"draft","value":{"startsAt":"2027-02-01T00:00:00Z","duration":"24h","next":"race","grouping":"cohort","cohortSize":9%s}}`,
		botBoard(`"count":3,"updates":12,"stepMin":5,"stepMax":5`, "")).
		Has("schedule.#.[activity,startsAt]", `[["draft","2027-02-01T00:00:00Z"],["race","2027-02-02T00:00:00Z"]]`).
		Has("groups.1", `"2027-02-01_draft_2"`).Has("short", "2").Has("bots.0.values.2.[0,12,24]", "[0,30,60]")
	g.Ops.Post("/ops/v1/activities/preview", `{"name":"draft","value":{"duration":"1h","timezone":"?"}}`).Fails(422, "invalid_field").At("value.timezone")
	assert.Zero(t, g.Count("activity_instances"))
}
