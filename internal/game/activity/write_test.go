package activity_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/guildhall/guildhall/internal/app/apptest"
)

func writeAt(p apptest.Player, played, data string) apptest.Reply {
	instant, _ := time.Parse(time.RFC3339, played)
	return p.Put(race+"/data", `{"data":%s,"timestamp":%d}`, data, instant.UnixMilli())
}

func TestKeysMergeByTheirOwnTimestamps(t *testing.T) {
	g := launch(t, week)
	p := entrants(g, 1)[0]
	put := func(data string, timestamp int) apptest.Reply {
		return p.Put(race+"/data", `{"data":%s,"timestamp":%d}`, data, timestamp)
	}
	for range 2 {
		put(`{"a":1,"b":{"y":1, "x":[true]}}`, 20).Has("[status,stale]", `["applied"]`)
	}
	put(`{"a":2}`, 20).Has("[status,stale]", `["stale",["a"]]`)
	put(`{"a":3,"c":"late"}`, 10).Has("[status,stale]", `["applied",["a"]]`)
	put(`{"b":null}`, 30).OK()
	p.Get(race).Has("data.[a,b,c]", `[1,null,"late"]`)
	put(`{"a":4}`, int(g.App().Clock.Now().Add(time.Hour).UnixMilli())).Fails(422, "timestamp_in_future")
}

func TestBadDataWritesNothing(t *testing.T) {
	g := launch(t, week+`,"boards":[{"name":"b","sort":[{"field":"score","min":0,"max":100},{"field":"lap","type":"number","order":"asc"}]}]`)
	p := entrants(g, 1)[0]
	for data, field := range map[string]string{
		`{"ok":1,"score":101}`: "data.score", `{"score":-1}`: "data.score", `{"score":1.5}`: "data.score", `{"score":"1"}`: "data.score", `{"score":null}`: "data.score",
		`{"lap":1e300}`: "data.lap", `{"lap":[]}`: "data.lap", `{"likes":1}`: "data.likes", `{"\u006cikes":1}`: "data.likes", `{}`: "data", `[1]`: "data", `{"":1}`: "data",
	} {
		write(g, p, "%s", data).Fails(422, "invalid_field").At(field)
	}
	for _, data := range []string{`{"a":"\u0000"}`, `{"a":1e999999}`, `{"a":1,"a":2}`} {
		assert.Contains(t, []int{400, 422}, write(g, p, "%s", data).Status, data)
	}
	p.Get(race).Has("data", "{}")
	write(g, p, `{"score":1e2,"lap":0.50,"diary":%q}`, strings.Repeat("x", 5000)).OK()
	write(g, p, `{"score":1,"more":%q}`, strings.Repeat("x", 5000)).Fails(413, "data_too_large")
	p.Get(race).Has("data.[score,lap,more]", "[100,0.5]")
}

func TestNoKeyIsLostWhenTwoProcessesWriteOneRow(t *testing.T) {
	g := launch(t, week+`,"boards":[{"name":"b","kind":"daily",`+byScore+`}],"milestones":[{"name":"m","field":"score","threshold":1,"rewards":`+gems(3)+"}]", apptest.WithRedis)
	p := entrants(g, 1)[0]
	devices := []apptest.Player{p, g.Join().Player(p)}
	apptest.Concurrently(40, func(i int) (reply apptest.Reply) {
		for reply.Status == 0 || reply.Status == 503 {
			reply = devices[i%2].Put(race+"/data", `{"data":{"k%d":1,"score":%d},"timestamp":%[2]d}`, i, i+1)
		}
		return reply.OK()
	})
	p.Get(race).Has("data.score", "40").Has("data.@keys.#", "41")
	p.Get(race+"/boards/b").Has("entries.0.data.@keys.#", "41")
	p.Get("/v1/inbox").Has("items.#", "1")
}

func TestTheGraceTakesWhatWasPlayedBeforeAnEnd(t *testing.T) {
	g := launch(t, `"startsAt":"2027-01-04T00:00:00Z","duration":"48h","maxCycles":2,"grace":"1h","boards":[
		{"name":"total",`+byScore+","+tiers(10)+`},{"name":"today","kind":"daily",`+byScore+"}]")
	players := entrants(g, 2)
	p, rival := players[0], players[1]
	write(g, rival, `{"score":50}`).OK()
	g.Advance("12h30m")
	writeAt(p, "2027-01-05T00:20:00Z", `{"score":7}`).OK()
	writeAt(p, "2027-01-04T23:00:00Z", `{"score":5}`).Has("status", `"applied"`)
	p.Get(race).Has("data.score", "7")
	p.Get(race+"/boards/today?day=20270104").Has("[final,entries.#.data.score]", "[false,[50,5]]")
	p.Get(race+"/boards/today").Has("[day,entries.#.data.score]", `["2027-01-05",[7]]`)
	p.Get(race+"/boards/today?day=2027-01-06").Fails(422, "invalid_field").At("day")

	g.Advance("24h")
	job(t, g, "settle")
	p.Get(race).Has("status", `"grace"`)
	writeAt(p, "2027-01-06T00:10:00Z", `{"score":99}`).Fails(409, "no_open_cycle")
	writeAt(p, "2027-01-05T23:59:00Z", `{"score":55}`).Has("cycle", "1")
	p.Post(race+"/start", "").Has("[cycle,data]", "[2,{}]")
	named := fmt.Sprintf(`{"data":{"score":60},"timestamp":%d,"cycle":1}`, time.Date(2027, 1, 5, 23, 59, 30, 0, time.UTC).UnixMilli())
	p.Put(race+"/data", "%s", named).Has("cycle", "1")
	write(g, p, `{"score":1}`).Has("cycle", "2")

	g.Advance("30m")
	p.Put(race+"/data", "%s", named).Fails(409, "cycle_settled")
	job(t, g, "settle")
	p.Get(race+"/boards/total?cycle=1").Has("[final,entries.#.data.score]", "[true,[60,50]]")
	p.Get("/v1/inbox").Has("items.#.rewards.0.amount", "[10]")
}

func TestAnOfflineScoreFromTheLastCycleDoesNotCountInTheNext(t *testing.T) {
	g := launch(t, `"startsAt":"2027-01-04T00:00:00Z","duration":"24h","maxCycles":2`)
	p := entrants(g, 1)[0]
	g.Advance("13h")
	p.Post(race+"/start", "").Has("cycle", "2")
	p.Put(race+"/data", `{"data":{"score":9},"timestamp":1,"cycle":1}`).Fails(409, "cycle_settled").At("cycle")
	p.Put(race+"/data", `{"data":{"score":9},"timestamp":1,"cycle":3}`).Fails(409, "not_started")
	p.Get(race).Has("data", "{}")
}

func TestMilestonesPayOnceAndProgressReachesRulesAndQuests(t *testing.T) {
	g := launch(t, week+`,"milestones":[{"name":"ten","field":"score","threshold":10,"rewards":`+gems(1)+`},
		{"name":"fifty","field":"score","threshold":50,"rewards":`+gems(5)+`},{"name":"fast","field":"lap","threshold":60,"atMost":true,"rewards":`+gems(9)+"}]", withWorker)
	g.Set("reward-rule/hundred", `{"trigger":"activity.progressed","clientEvents":true,"condition":"event.from < 100.0 && event.to >= 100.0","grant":`+gems(100)+"}")
	g.Set("quest/join", `{"trigger":"activity.entered","milestones":[{"name":"first","target":1}]}`)
	p := entrants(g, 1)[0]
	write(g, p, `{"score":9,"lap":60.5}`).Has("milestones", "")
	write(g, p, `{"score":70}`).Has("milestones", `["ten","fifty"]`)
	write(g, p, `{"score":1}`).OK()
	write(g, p, `{"score":100,"lap":60}`).Has("milestones", `["fast"]`)
	p.Get(race).Has("milestones.#.reached", "[true,true,true]")
	g.Judge()
	p.Post("/v1/inbox/claim-all", "").Has("items.#", "3")
	p.Get("/v1/wallet").Has("balances.gems", "115")
	p.Get("/v1/quests").Has("quests.0.count", "1")
}

func TestLikesCountOnceForEachLiker(t *testing.T) {
	g := launch(t, week+`,"boards":[{"name":"b","sort":[{"field":"likes"}]},{"name":"d","kind":"daily","sort":[{"field":"likes"}]}]`)
	players := entrants(g, 6)
	star, outsider := players[0], g.Player()
	apptest.Concurrently(16, func(i int) apptest.Reply {
		if i%4 == 0 {
			write(g, star, `{"k%d":1}`, i).OK()
		}
		return players[1+i%4].Post(race+"/likes/"+star.ID, "").OK()
	})
	star.Post(race+"/likes/"+star.ID, "").Fails(422, "own_like")
	outsider.Post(race+"/likes/"+star.ID, "").Fails(409, "not_started")
	star.Post(race+"/likes/"+outsider.ID, "").OK()
	g.Advance("24h")
	players[1].Post(race+"/likes/"+star.ID, "").OK()
	players[5].Post(race+"/likes/"+star.ID, "").OK()
	star.Get(race+"/boards/b").Has("entries.#.[playerId,data.likes]", "[[%q,5]]", star.ID).Has("entries.0.data.@keys.#", "5")
	star.Get(race+"/boards/d").Has("entries.#.data.likes", "[1]")
}

func TestOnlyThePlayersOwnWritesMakeThemTakePart(t *testing.T) {
	g := launch(t, week+`,"boards":[{"name":"likes","sort":[{"field":"likes"}]},{"name":"b",`+byScore+","+tiers(4, 3, 2, 1)+"}]")
	players := entrants(g, 4)
	idle := players[3]
	for _, p := range players[:3] {
		write(g, p, `{"hat":"red"}`).OK()
	}
	players[0].Post(race+"/likes/"+idle.ID, "").OK()
	idle.Get(race+"/boards/likes").Has("me.rank", "1")
	for _, limit := range []string{"1", "9"} {
		idle.Get(race+"/boards/b?limit="+limit).Has("me", "")
	}
	g.Advance("168h")
	job(t, g, "settle")
	assert.Equal(t, 3, g.Count("inbox_items"))
}

func TestDataThatWasAcceptedNeverBlocksALaterWrite(t *testing.T) {
	g := launch(t, week)
	players := entrants(g, 2)
	keys := []byte(`"list":[` + strings.Repeat("1,", 3000) + "1]")
	for i := range 63 {
		keys = fmt.Appendf(keys, `,"k%d":1`, i)
	}
	write(g, players[0], "{%s}", keys).OK()
	players[1].Post(race+"/likes/"+players[0].ID, "").OK()
	write(g, players[0], `{"k1":22}`).OK()
	write(g, players[0], `{"k99":1}`).Fails(413, "data_too_large")
}

func TestYesterdaysScoreDoesNotWinToday(t *testing.T) {
	g := launch(t, week+`,"boards":[{"name":"b","kind":"daily",`+byScore+"}]")
	p := entrants(g, 1)[0]
	g.SetTime("2027-01-05T00:00:01Z")
	p = g.Guest.Activate(p.Device)
	writeAt(p, "2027-01-04T23:59:59Z", `{"score":500}`).Has("status", `"applied"`)
	p.Get(race).Has("data.score", "500")
	p.Get(race+"/boards/b").Has("entries", "[]")
}
