package activity_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/guildhall/guildhall/internal/app/apptest"
)

// standing is a model of one row: stars descending and then lap ascending, where nil is missing.
type standing struct {
	apptest.Player
	values           [2]*float64
	reached, created int
}

func (s *standing) compare(other *standing) int {
	for i, sign := range []int{-1, 1} {
		switch a, b := s.values[i], other.values[i]; {
		case a == nil && b != nil:
			return 1
		case a != nil && b == nil:
			return -1
		case a != nil && *a != *b:
			return sign * cmp.Compare(*a, *b)
		}
	}
	return cmp.Compare(cmp.Or(s.reached, s.created), cmp.Or(other.reached, other.created))
}

func (s *standing) play(g *apptest.Game, random *rand.Rand, turn int) {
	members := []string{fmt.Sprintf(`"turn":%d`, turn)}
	for i, value := range []float64{float64(random.IntN(3) - 1), float64(random.IntN(4)-2) / 2} {
		if random.IntN(3) > 0 {
			continue
		}
		if members = append(members, fmt.Sprintf(`%q:%v`, []string{"stars", "lap"}[i], value)); s.values[i] == nil || *s.values[i] != value {
			s.values[i], s.reached = &value, turn
		}
	}
	s.created = cmp.Or(s.created, turn)
	write(g, s.Player, "{%s}", strings.Join(members, ",")).Has("stale", "")
}

func TestPagesOwnRanksAndPrizesFollowAModel(t *testing.T) {
	const board = `,"boards":[{"name":"b","sort":[{"field":"stars"},{"field":"lap","type":"number","order":"asc"}],
		"rewards":[{"fromRank":1,"toRank":99,"rewards":[{"resource":"gems","amount":1}]}]}]`
	for name, setup := range map[string]struct {
		members string
		changes []func(*apptest.Game)
	}{
		"one process": {members: week},
		"redis":       {week, []func(*apptest.Game){apptest.WithRedis}},
		"cohort":      {members: week + `,"grouping":"cohort","cohortSize":50`},
	} {
		t.Run(name, func(t *testing.T) {
			g, random := launch(t, setup.members+board, setup.changes...), rand.New(rand.NewPCG(7, uint64(len(name))))
			var model []*standing
			for _, p := range entrants(g, 20) {
				model = append(model, &standing{Player: p})
			}
			check := func(final bool) {
				slices.SortFunc(model, (*standing).compare)
				var want, got []string
				for i, s := range model {
					want = append(want, s.ID)
					s.Get(race+"/boards/b?limit=2").Has("[final,me.rank]", "[%t,%d]", final, i+1)
				}
				for cursor, first := "", true; first || cursor != ""; first = false {
					page := model[0].Get(race + "/boards/b?limit=7&cursor=" + cursor).OK()
					got, cursor = append(got, page.Texts("entries.#.playerId")...), page.Text("next")
				}
				assert.Equal(t, want, got)
			}
			for turn := 1; turn <= 120; turn++ {
				if model[turn%len(model)].play(g, random, turn); turn%40 == 0 {
					check(false)
				}
			}
			g.Advance("168h")
			job(t, g, "settle")
			check(true)
			for i, s := range model {
				s.Get("/v1/inbox").Has("items.#.data.rank", "[%d]", i+1)
			}
		})
	}
}

func TestScoresKeepAll64Bits(t *testing.T) {
	g := launch(t, week+`,"boards":[{"name":"b",`+byScore+"}]")
	players := entrants(g, 4)
	for i, p := range players {
		write(g, p, `{"score":%d}`, 8_999_999_999_999_999_990+int64(i)).OK()
	}
	players[1].Get(race+"/boards/b?limit=1").Has("[me.rank,entries.0.data.score]", "[3,8999999999999999993]")
}

func TestBannedPlayersLeaveTheBoardAndItsPrizes(t *testing.T) {
	g := launch(t, week+`,"boards":[{"name":"b",`+byScore+","+tiers(10, 5)+"}]")
	players := entrants(g, 5)
	for i, p := range players {
		write(g, p, `{"score":%d}`, 100-i).OK()
	}
	cheat, last := players[0], players[4]
	last.Get(race+"/boards/b?limit=1").Has("me.rank", "5")
	g.Ops.Post("/ops/v1/players/"+cheat.ID+"/ban", `{"level":"hidden"}`).OK()
	g.Eventually("the index has the ban", func() bool { return last.Get(race+"/boards/b?limit=1").Text("me.rank") == "4" })
	last.Get(race+"/boards/b").Has("entries.#.playerId", "%s", ids(players[1:]...))
	g.Advance("168h")
	job(t, g, "settle")
	cheat.Get("/v1/inbox").Has("items", "[]")
	players[1].Get("/v1/inbox").Has("items.#.rewards.0.amount", "[10]")
}

func TestRanksUnlockForEachPlayer(t *testing.T) {
	g := launch(t, week+`,"boards":[{"name":"b",`+byScore+`,"unlock":[
		{"fromRank":1,"toRank":1,"condition":"entry.hours >= 24"},{"fromRank":2,"toRank":3,"condition":"data.score >= 98"}]}]`)
	players := entrants(g, 4)
	for i, p := range players {
		write(g, p, `{"score":%d}`, 100-i).OK()
	}
	players[2].Get(race+"/boards/b").Has("entries.#.rank", "[2,3,4]")
	players[3].Get(race+"/boards/b").Has("[entries.#.rank,locked.#.toRank]", "[[4],[1,3]]")
	g.Advance("24h")
	players[2].Get(race+"/boards/b").Has("[entries.#.rank,locked]", "[[1,2,3,4]]")
	g.Player().Get(race+"/boards/b").Has("[entries.#.rank,me]", "[[1,4]]")
	players[2].Get(race+"/boards/score").Fails(404, "board_not_found")
}
