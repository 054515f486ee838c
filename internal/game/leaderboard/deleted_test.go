package leaderboard_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/guildhall/guildhall/internal/app/apptest"
)

func erase(g *apptest.Game, players ...apptest.Player) {
	for _, p := range players {
		p.Delete("/v1/me").OK()
	}
	g.Advance("336h")
	g.RunJob("players.erase")
}

func TestDeletedPlayersLeaveGapsInFinalRanksAndNoneInRunningOnes(t *testing.T) {
	g := newDaily(t, 5)
	g.Set("leaderboard/forever", `{}`)
	p := field(g, 7)
	for _, player := range p[:5] {
		player.Post("/v1/leaderboards/forever/scores", `{"score":1}`).OK()
	}
	period := p[0].Get(board).Text("period.id")
	g.Pause("leaderboard/b")
	g.Advance("24h")
	g.RunJob(settle)
	erase(g, p[2], p[3])
	p[4].Get("/v1/leaderboards/forever").Has("entries.#.playerId", "%s", ids(p[0], p[1], p[4])).Has("entries.#.rank", "[1,2,3]")

	page := func(cursor string) apptest.Reply {
		return p[0].Get(board + "?limit=3&period=" + period + "&cursor=" + cursor)
	}
	second := page(page("").Has("entries.#.rank", "[1,2]").Text("next")).Has("entries.#.rank", "[5,6]")
	third := page(second.Text("next")).Has("entries.#.rank", "[7]").Has("next", "")
	page(page(third.Text("prev")).Has("entries.#.rank", "[5,6]").Text("prev")).Has("entries.#.rank", "[1,2]").Has("prev", "")
	p[4].Get(board+"/me?around=1&period="+period).Has("rank", "5").Has("entries.#.rank", "[5,6]")

	g.Resume("leaderboard/b")
	g.RunJob(settle)
	p[4].Get("/v1/inbox").Has("items.#.data.rank", "[5]")
	assert.Equal(t, 3, g.Count("inbox_items"))
}

func TestAGapAtTheEdgeOfAPaymentSkipsNobody(t *testing.T) {
	g := newDaily(t, 5003)
	period := g.Player().Get(board).Text("period.id")
	g.AddPlayers(10)
	g.Exec(`INSERT INTO leaderboard_standings
		SELECT ` + period + `, rank, id, -rank, 0 FROM players
		JOIN unnest(ARRAY[1, 4999, 5002, 5003, 5004]) WITH ORDINALITY AS kept (rank, n) ON nickname = 'Extra ' || n;
		UPDATE leaderboard_periods SET state = 'ranked', entries = 5004`)
	g.Advance("24h")
	g.RunJob(settle)
	assert.Equal(t, 4, g.Count("inbox_items"))
	assert.Equal(t, 4, g.Count("inbox_items WHERE data->>'rank' IN ('1', '4999', '5002', '5003')"))
}
