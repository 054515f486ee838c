package minigame_test

import (
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"

	"github.com/guildhall/guildhall/internal/app/apptest"
)

func TestASoldOutPrizeIsAMissAndLeavesTheOtherOddsAlone(t *testing.T) {
	g := newGame(t, `"type":"lottery","lottery":{"prizes":[{"name":"grand","weight":6,"stock":3,"animation":"gold","rewards":`+tenCoins+`},
		{"name":"gem","weight":3,"rewards":`+aGem+`},{"name":"nothing","weight":1}]}`)
	const plays = 1000
	players, won := g.Players(50), map[string]float64{}
	for range plays / len(players) {
		for _, reply := range apptest.Concurrently(len(players), func(i int) apptest.Reply { return play(players[i]) }) {
			won[reply.OK().Text("[won,detail.prize,detail.animation]")]++
		}
	}
	assert.Equal(t, 3, int(won[`[true,"grand","gold"]`]))
	var statistic float64
	for outcome, share := range map[string]float64{`[true,"gem"]`: 0.3, `[false,"nothing"]`: 0.1, `[false]`: 0.597} {
		statistic += (won[outcome] - share*plays) * (won[outcome] - share*plays) / (share * plays)
	}
	assert.Less(t, statistic, 41.4, "chi-squared of %v; fair draws pass this once in a billion runs", won)

	players[0].Get("/v1/minigames/m").Has("odds.#.[name,probability,left]", `[["grand",0.6,0],["gem",0.3],["nothing",0.1]]`)
	g.Ops.Get("/ops/v1/minigames").Has("minigames.0.[plays,outcomes.1.drawn]", "[%d,%v]", plays, won[`[true,"gem"]`])
}

func TestPityGivesItsPrizeWhileThatHasStock(t *testing.T) {
	g := newGame(t, `"type":"lottery","lottery":{"pity":{"plays":3,"prize":"gem"},"prizes":[{"name":"gem","weight":0,"stock":2,"rewards":`+aGem+`},{"name":"no","weight":1}]}`)
	p := g.Player()
	for _, want := range []string{`[false,2]`, `[false,1]`, `[true,true,3]`, `[false,2]`, `[false,1]`, `[true,true,3]`, `[false,2]`, `[false,1]`, `[false,1]`} {
		play(p).Has("[won,detail.pity,detail.pityIn]", "%s", want)
	}
	holds(p, `{"gems":2}`)
	put(g, `"type":"lottery","lottery":{"prizes":[{"name":"renamed","weight":1,"stock":2,"rewards":`+aGem+`}]}`).At("value.lottery.prizes")
}

func TestAnEnvelopeGivesItsTotalOnePacketEach(t *testing.T) {
	g := newGame(t, `"price":`+tenCoins+`,"type":"red-envelope","redEnvelope":{"resource":"gems","total":1000,"packets":12}`, apptest.WithRedis)
	peer := g.Join()
	players := apptest.Concurrently(16, func(int) apptest.Player { return withCoins(g, 10) })
	replies := apptest.Concurrently(2*len(players), func(i int) apptest.Reply {
		if i%2 == 1 {
			return play(peer.Player(players[i/2]))
		}
		return play(players[i/2])
	})
	var amounts []int64
	var total int64
	for i, p := range players {
		first, second := replies[2*i].OK(), replies[2*i+1].OK()
		assert.Equal(t, first.Text("rewards"), second.Text("rewards"))
		if amount := gjson.Get(first.Body, "rewards.0.amount").Int(); amount == 0 {
			holds(p, `{"coins":10}`)
		} else {
			assert.NotEqual(t, first.Text("repeated"), second.Text("repeated"))
			holds(p, `{"coins":0,"gems":%d}`, amount)
			amounts, total = append(amounts, amount), total+amount
		}
	}
	assert.Len(t, amounts, 12)
	assert.EqualValues(t, 1000, total)
	players[0].Get("/v1/minigames/m").Has("detail.[left,claims.#,claims.0.amount]", "[0,12,%d]", slices.Max(amounts))
	g.Ops.Post("/ops/v1/players/"+players[0].Get("/v1/minigames/m").Text("detail.claims.0.playerId")+"/ban", `{"level":"hidden"}`).OK()
	g.Player().Get("/v1/minigames/m").Has("[detail.claims.#,rules.total]", "[11,1000]")
}

func TestAnEnvelopeRunsOnAcrossItsRowsOfPackets(t *testing.T) {
	g := newGame(t, `"type":"red-envelope","redEnvelope":{"resource":"gems","total":900000,"packets":1003}`)
	g.RunJob("minigames.tend")
	g.Exec(`UPDATE minigames SET shared = '{"taken":997}'`)
	players := g.Players(7)
	apptest.Concurrently(len(players), func(i int) apptest.Reply { return play(players[i]).OK() })
	assert.Equal(t, 6, g.Count("envelope_claims c JOIN envelope_packets p ON p.chunk = c.position / 100 AND p.amounts[c.position % 100 + 1] = c.amount"))
}

func TestASetOfCardsPaysOnce(t *testing.T) {
	cards := func(first, second string) string {
		return `"type":"collect-cards","collectCards":{"cards":[{"id":"` + first + `","weight":1},{"id":"` + second + `","weight":1}],"rewards":` + aGem + `}`
	}
	g := newGame(t, cards("sun", "moon"))
	p := g.Player()
	first := play(p).Has("[won,detail.hint]", `[false,"new"]`).Text("detail.card")
	put(g, cards("moon", "sun")).OK()
	put(g, cards("moon", "star")).At("value.collectCards.cards")
	draws := 2
	reply := play(p)
	for ; reply.OK().Text("detail.card") == first; reply, draws = play(p), draws+1 {
		reply.Has("[won,detail.hint]", `[false,"duplicate"]`)
	}
	reply.Has("[won,detail.hint]", `[true,"full-set"]`)
	p.Get("/v1/minigames/m").Has("detail.[complete,cards."+first+"]", "[true,%d]", draws-1)
	for range 4 {
		play(p).Has("[won,detail.hint]", `[false,"duplicate"]`)
	}
	holds(p, `{"gems":1}`)
	p.Get("/v1/minigames/m/plays?limit=100").Has("plays.#", "%s", strconv.Itoa(draws+4))
}
