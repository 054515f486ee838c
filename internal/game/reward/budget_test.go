package reward_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/guildhall/guildhall/internal/app/apptest"
)

func TestABudgetIsReleasedByTheHourAndThenDegrades(t *testing.T) {
	g := newGame(t, apptest.WithRedis)
	other := g.Join()
	g.Set("game/default", `{"timezone":"Asia/Kolkata"}`)
	// Each hour releases 100, and 1,200 are the reserve.
	g.Set("reward-rule/r", `{"trigger":"win","grant":`+gems(10)+`,"budgets":[{"resource":"gems","perDay":3600,"fallback":3,"fallbackPerDay":60}]}`)
	players := g.Players(20)
	for _, step := range []struct{ now, today string }{
		{"2027-01-04T18:30:00Z", "[150,70,1300,60]"}, {"2027-01-04T19:29:59Z", "[150,270,1300,60]"},
		{"2027-01-04T22:30:00Z", "[190,430,1700,60]"}, {"2027-01-05T18:29:59Z", "[380,440,3600,60]"}, {"2027-01-05T18:30:00Z", "[150,70,1300,60]"},
	} {
		g.SetTime(step.now)
		apptest.Concurrently(10, func(i int) apptest.Reply {
			return []apptest.Client{g.Ops, other.Ops()}[i%2].Post("/ops/v1/events", "%s", wins(players, 1)).OK()
		})
		g.Judge()
		g.Ops.Get("/ops/v1/rewards").Has("budgets.0.days|@reverse|0.[grants,degraded,amount,fallback]", "%s", step.today)
	}
	assert.Equal(t, 40, g.Count("reward_grants WHERE degraded"))
	assert.Equal(t, 40, g.Count("ledger WHERE amount = 3"))
}

func TestCapsAndBudgetsMatchAModel(t *testing.T) {
	g := newGame(t)
	g.Set("reward-rule/r", `{"trigger":"win","perDay":6,"total":20,"grant":[{"resource":"gems","formula":"event.score"}],
		"budgets":[{"resource":"gems","perDay":4800,"safetyFactor":2,"fallback":40,"fallbackPerDay":150}]}`)
	players, random, now := g.Players(5), rand.New(rand.NewPCG(6, 2)), time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)
	var (
		balances, total  [5]int
		today            = map[[2]int]int{}
		spent, fallbacks = map[int]int{}, map[int]int{}
	)
	for n := range 150 {
		now = now.Add(time.Duration(random.IntN(90)) * time.Minute)
		g.SetTime(now.Format(time.RFC3339))
		i, amount, day := random.IntN(5), random.IntN(600), now.YearDay()
		if g.PostEvent(players[i], "win", fmt.Sprintf(`{"score":%d}`, amount)); n%60 == 0 {
			g.Judge()
		}
		switch {
		case amount == 0 || total[i] == 20 || today[[2]int{i, day}] == 6:
			continue
		case spent[day]+amount <= 2400+100*(now.Hour()+1):
			spent[day] += amount
		case fallbacks[day]+min(amount, 40) <= 150:
			amount = min(amount, 40)
			fallbacks[day] += amount
		default:
			continue
		}
		balances[i], total[i], today[[2]int{i, day}] = balances[i]+amount, total[i]+1, today[[2]int{i, day}]+1
	}
	g.Judge()
	assert.NotEmpty(t, fallbacks)
	for i, p := range players {
		assert.Equal(t, fmt.Sprint(balances[i]), balance(p))
	}
}
