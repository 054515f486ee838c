package signin_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/app/apptest"
	"github.com/guildhall/guildhall/internal/platform/config"
	"github.com/guildhall/guildhall/internal/platform/pg/pgtest"
	"github.com/guildhall/guildhall/internal/provider/webhook/webhooktest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const figures = "[streak,makeUps,longest,quality,signedInToday]"

func makeUp(p apptest.Player, date string) apptest.Reply {
	return p.Post("/v1/signin/make-up", `{"date":%q}`, date)
}

func TestADayIsSignedInForOnceOnAnyServer(t *testing.T) {
	g := apptest.New(t, apptest.WithRedis)
	other, players := g.Join(), g.Players(10)
	for _, date := range []string{"2027-01-04", "2027-01-05"} {
		g.SetTime(date + "T12:00:00.123456Z")
		firsts := 0
		for _, reply := range apptest.Concurrently(60, func(i int) apptest.Reply {
			if i%4 < 2 {
				return other.Player(players[i/6]).Post("/v1/signin", "")
			}
			return players[i/6].Post("/v1/signin", "")
		}) {
			if reply.Has("[date,streak]", "[%q,%d]", date, date[9]-'3').Text("first") == "true" {
				firsts++
			}
		}
		assert.Equal(t, len(players), firsts)
		assert.Equal(t, len(players), g.Count("events WHERE type = 'signin' AND occurred_at = '"+date+"T12:00:00.123Z'"))
	}
}

func TestDaysAreCutInTheGamesZone(t *testing.T) {
	g := apptest.New(t)
	g.Set("game/default", `{"timezone":"America/New_York"}`)
	p := g.Player()
	// The 14th has 23 hours.
	for _, step := range []struct{ now, want string }{
		{"2027-03-14T04:59:59Z", `["2027-03-13",true,1]`}, {"2027-03-14T05:00:00Z", `["2027-03-14",true,2]`},
		{"2027-03-15T03:59:59Z", `["2027-03-14",false,2]`}, {"2027-03-15T04:00:00Z", `["2027-03-15",true,3]`},
	} {
		g.SetTime(step.now)
		p.Post("/v1/signin", "").Has("[date,first,streak]", "%s", step.want)
	}
	g.Set("game/default", `{"timezone":"Pacific/Honolulu"}`)
	p.Post("/v1/signin", "").Has("[date,first,streak]", `["2027-03-15",false,3]`)
}

func TestTheStreakEndsTodayOrYesterday(t *testing.T) {
	hook := webhooktest.New(t)
	g := apptest.New(t, apptest.WithWebhook(hook))
	g.Set("extraction/default", `{"fields":[{"name":"level","key":"hero"}]}`)
	p := g.Player()
	p.Get("/v1/signin/streak").Has(figures, "[0,0,0,0,false]")
	for _, day := range []int{4, 5, 6, 8} {
		g.SetTime(fmt.Sprintf("2027-01-%02dT12:00:00Z", day))
		p.Post("/v1/signin", "").OK()
	}
	p.Get("/v1/signin/streak").Has(figures, "[1,0,3,1,true]")
	g.SetTime("2027-01-09T23:59:59Z")
	p.Get("/v1/signin/streak").Has(figures, "[1,0,3,1,false]")
	makeUp(p, "20270107").Has(figures, "[5,1,5,2.5,false]")
	for i, quality := range []string{"2.5", "3.25", "4.5"} {
		p.Put("/v1/saves", `{"entries":[{"key":"hero","value":%d,"timestamp":%d}]}`, []int{9, 10, 30}[i], i+1).OK()
		g.RunJob("profiles.extract")
		p.Get("/v1/signin/streak").Has("quality", "%s", quality)
	}
	g.SetTime("2027-01-10T00:00:00Z")
	p.Get("/v1/signin/streak").Has(figures, "[0,0,5,0,false]")

	makeUp(p, "2027-01-09").OK()
	g.Set("signin/default", `{"levelWeights":[{"fromLevel":99,"weight":1}]}`)
	g.Set("subscription/s", `{"channel":"hook","events":["signin"]}`)
	p.Post("/v1/signin", "").Has(figures, "[7,2,7,2.3333,true]")
	g.Eventually("the subscriber is told", func() bool { return g.Received(hook).Text("#(events)") != "" })
	assert.JSONEq(t, `{"date":"2027-01-10","madeUp":false,"streak":7,"makeUps":2,"quality":2.3333}`, g.Received(hook).Text("#(events).events.0.payload"))
	assert.Equal(t, 1, g.Count(`events WHERE payload = '{"date":"2027-01-09","madeUp":true,"streak":6,"makeUps":2,"quality":3.6}'`))
}

func TestTheStatusOfEachDay(t *testing.T) {
	g := apptest.New(t)
	g.Set("signin/default", `{"makeUpDays":3,"makeUpsPerMonth":1}`)
	p := g.Player()
	p.Post("/v1/signin", "").OK()
	g.SetTime("2027-01-09T12:00:00Z")
	for date, status := range map[string]string{
		"2027-01-03": "not_allowed", "20270104": "signed_in", "2027-01-05": "missed", "2027-01-06": "make_up", "": "due", "2027-01-10": "not_allowed",
		"0001-01-01": "not_allowed", "9999-12-31": "not_allowed",
	} {
		p.Get("/v1/signin/status?date="+date).Has("status", "%q", status)
	}
	for _, date := range []string{"2027-02-30", "2027-1-2", "02/01/2027", "2027-01-02T00:00:00Z", "00000101"} {
		p.Get("/v1/signin/status?date="+date).Fails(422, "invalid_field").At("date")
	}
	for _, date := range []string{"2027-01-03", "2027-01-05", "2027-01-09", "2027-01-10"} {
		makeUp(p, date).Fails(409, "make_up_closed")
	}
	makeUp(p, "2027-01-07").Has("first", "true")
	makeUp(p, "2027-01-08").Fails(409, "limit_reached")
	p.Get("/v1/signin/calendar").Has("[today,makeUpsLeft,days.#]", `["2027-01-09",0,31]`).
		Has(`days.#(status!="not_allowed")#.status`, `["signed_in","missed","missed","signed_in","missed","due"]`).Has("days.6.madeUp", "true")
	p.Get("/v1/signin/calendar?month=202802").Has("[makeUpsLeft,days.#]", "[1,29]")
	p.Get("/v1/signin/calendar?month=2027-13").Fails(422, "invalid_field").At("month")

	g.Set("signin/default", `{"makeUpDays":0}`)
	makeUp(p, "2027-01-08").Fails(409, "make_up_closed")
	g.Pause("signin/default")
	p.Post("/v1/signin", "").Fails(503, "paused")
}

func TestAMakeUpIsPaidWithItsRecordOrNotAtAll(t *testing.T) {
	g := apptest.New(t)
	g.Set("resource/gems", `{}`)
	g.Set("resource/potion", `{"held":"client"}`)
	g.Ops.Put("/ops/v1/config/signin/default", `{"value":{"makeUpPrice":[{"resource":"potion","amount":1}]}}`).Fails(422, "held_by_client")
	g.Set("signin/default", `{"makeUpPrice":[{"resource":"gems","amount":10}]}`)
	p := g.Player()
	g.SetTime("2027-01-10T12:00:00Z")
	makeUp(p, "2027-01-09").Fails(409, "insufficient_funds")
	assert.Zero(t, g.Count("signins")+g.Count("signin_streaks")+g.Count("events"))

	g.Grant(p, `[{"resource":"gems","amount":100}]`)
	replies := apptest.Concurrently(21, func(i int) apptest.Reply {
		if i == 20 {
			return p.Post("/v1/signin", "")
		}
		return makeUp(p, fmt.Sprint("2027-01-0", 5+i%5))
	})
	assert.Equal(t, map[string]int{"200": 13, "409 limit_reached": 8}, apptest.Tally(replies))
	p.Get("/v1/wallet").Has("balances.gems", "70")
	assert.Equal(t, 4, g.Count("events"))
}

func TestAnAddressAndADeviceSignInOnlySoMany(t *testing.T) {
	g := apptest.New(t, apptest.WithTelegram, func(g *apptest.Game) {
		g.Config.TrustedProxies = make([]config.Network, 1)
		require.NoError(t, g.Config.TrustedProxies[0].UnmarshalText([]byte("127.0.0.0/8")))
	})
	g.Set("signin/default", `{"perAddress":5,"perDevice":1}`)
	players := g.Players(12)
	signIn := func(i int) apptest.Reply {
		return players[i].With("X-Forwarded-For", fmt.Sprintf("2001:db8::%d", i)).Post("/v1/signin", "")
	}
	for range 2 {
		assert.Equal(t, map[string]int{"200": 5, "429 address_limit": 7}, apptest.Tally(apptest.Concurrently(12, signIn)))
	}
	g.Advance("1h")
	assert.Equal(t, map[string]int{"200": 10, "429 address_limit": 2}, apptest.Tally(apptest.Concurrently(12, signIn)))

	owner, visitor, proof := g.Player(), g.Player(), g.Telegram.InitData("7")
	owner.Post("/v1/identities/telegram/link", `{"token":%q}`, proof).OK()
	visitor.Post("/v1/signin", "").OK()
	visitor.Post("/v1/identities/telegram/link", `{"token":%q,"switchTo":%q}`, proof, owner.ID).Has("status", `"switched"`)
	refused := g.Guest.Activate(visitor.Device).Post("/v1/signin", "").Fails(429, "device_limit")
	assert.Equal(t, "39600", refused.Header.Get("Retry-After"))
	g.Advance("24h")
	makeUp(g.Guest.Activate(visitor.Device), "2027-01-04").Fails(409, "device_limit")
	makeUp(owner, "2027-01-04").Has("first", "true")
}

// The invariant recounts every streak from the rows when the test ends.
func TestStreaksMatchAModel(t *testing.T) {
	g := apptest.New(t, func(g *apptest.Game) { g.Config.LimitFactor = 100 })
	g.Set("signin/default", `{"makeUpsPerMonth":31}`)
	p, random, start := g.Player(), rand.New(rand.NewPCG(6, 1)), time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)
	var signed [90]bool
	for today := range signed {
		g.SetTime(start.AddDate(0, 0, today).Format(time.RFC3339))
		if signed[today] = random.IntN(3) > 0; signed[today] {
			p.Post("/v1/signin", "").OK()
		}
		if day := today - 1 - random.IntN(7); day >= 0 {
			makeUp(p, start.AddDate(0, 0, day).Format(time.DateOnly)).Has("first", "%t", !signed[day])
			signed[day] = true
		}
		var run, longest, current int
		for day, present := range signed[:today+1] {
			if run++; !present {
				run = 0
			} else if longest = max(longest, run); day >= today-1 {
				current = run
			}
		}
		p.Get("/v1/signin/streak").Has("[streak,longest]", "[%d,%d]", current, longest)
	}
}
