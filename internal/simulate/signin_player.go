package simulate

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	mathrand "math/rand/v2"
	"net/http"
	"time"

	"github.com/guildhall/guildhall/internal/game/event"
	"github.com/guildhall/guildhall/internal/http/gameapi"
	"github.com/guildhall/guildhall/internal/platform/id"
)

// The demo's numbers, written again so that the server is checked against something else than itself.
const (
	makeUpPrice     = 15
	makeUpsPerMonth = 3
	paidMatches     = 3
)

var coinsByDay = [...]int64{20, 20, 30, 30, 40, 50, 100}

// regular is one player of the scenario signin, who keeps their own account of what they are owed.
type regular struct {
	client
	id        id.ID
	first     time.Time
	random    *mathrand.Rand
	diligence float64

	signed, madeUp [signInDays]bool
	coins          int64
	perfectWeeks   int
}

func (p *regular) date(n int) string { return p.first.AddDate(0, 0, n).Format(time.DateOnly) }

// runTo returns the days in a row that end on day n, and how many of them were made up.
func (p *regular) runTo(n int) (days, makeUps int32) {
	for ; n >= 0 && p.signed[n]; n-- {
		if days++; p.madeUp[n] {
			makeUps++
		}
	}
	return days, makeUps
}

func (p *regular) streakOn(n int) gameapi.Streak {
	streak := gameapi.Streak{SignedInToday: p.signed[n]}
	if streak.Streak, streak.MakeUps = p.runTo(n); !p.signed[n] {
		streak.Streak, streak.MakeUps = p.runTo(n - 1)
	}
	for day := range n + 1 {
		days, _ := p.runTo(day)
		streak.Longest = max(streak.Longest, days)
	}
	return streak
}

func (p *regular) mayMakeUp(n int) bool {
	used := 0
	for day, madeUp := range p.madeUp {
		if madeUp && p.date(day)[:7] == p.date(n)[:7] {
			used++
		}
	}
	return !p.signed[n] && used < makeUpsPerMonth
}

func (p *regular) visit(ctx context.Context, n int) error {
	if n == 0 {
		if err := p.arrive(ctx); err != nil {
			return err
		}
	} else if p.random.Float64() > p.diligence {
		return nil
	}
	if n > 0 && p.mayMakeUp(n-1) && p.coins >= makeUpPrice && p.random.IntN(2) == 0 {
		p.madeUp[n-1], p.coins = true, p.coins-makeUpPrice
		if err := p.signFor(ctx, n-1, n, "/signin/make-up", gameapi.MakeUp{Date: p.date(n - 1)}); err != nil {
			return err
		}
	}
	return p.signFor(ctx, n, n, "/signin", gameapi.MakeUp{})
}

// arrive stops short of the tutorial's last step, whose gift depends on the player's variant.
func (p *regular) arrive(ctx context.Context) error {
	session, err := send[gameapi.Session](ctx, p.client, http.MethodPost, "/activate", gameapi.Activation{DeviceID: rand.Text(), Package: demoPackage})
	if err != nil {
		return err
	}
	p.id, p.client = session.Player.ID, p.as(session.Token)
	var report gameapi.EventReport
	for step := range 1 + p.random.IntN(4) {
		report.Events = append(report.Events, event.Posted{Type: "tutorial", Key: fmt.Sprint("step-", step+1), Payload: fmt.Appendf(nil, `{"step":%d}`, step+1)})
	}
	_, err = send[none](ctx, p.client, http.MethodPost, "/events", report)
	return err
}

// signFor sends its request twice, as after a lost reply.
func (p *regular) signFor(ctx context.Context, n, today int, path string, body gameapi.MakeUp) error {
	p.signed[n] = true
	days, makeUps := p.runTo(n)
	if p.coins += coinsByDay[(days-1)%7]; days%7 == 0 && makeUps == 0 {
		p.perfectWeeks++
	}
	for _, first := range []bool{true, false} {
		reply, err := send[gameapi.SignIn](ctx, p.client, http.MethodPost, path, body)
		reply.Quality = 0
		if err := cmp.Or(err, expect("the sign-in", reply, gameapi.SignIn{Date: p.date(n), First: first, Streak: p.streakOn(today)})); err != nil {
			return err
		}
	}
	return nil
}

// fight returns the trophies of the matches that the player wins on day n.
func (p *regular) fight(n int) (trophies []int64) {
	for i := 0; p.signed[n] && i < p.random.IntN(6); i++ {
		if trophies = append(trophies, p.random.Int64N(101)); i < paidMatches {
			p.coins += 10 + trophies[i]/10
		}
	}
	return trophies
}

func (p *regular) audit(ctx context.Context) error {
	if err := cmp.Or(p.checkCalendar(ctx), p.claimQuests(ctx)); err != nil {
		return err
	}
	purse, err := get[gameapi.Wallet](ctx, p.client, "/wallet")
	if err := cmp.Or(err, expect("the wallet", map[string]int64(purse.Balances), map[string]int64{"coins": p.coins})); err != nil {
		return err
	}
	inbox, err := get[gameapi.Inbox](ctx, p.client, "/inbox")
	return cmp.Or(err, expect("the number of perfect weeks in the inbox", len(inbox.Items), p.perfectWeeks))
}

func (p *regular) checkCalendar(ctx context.Context) error {
	days := map[string]gameapi.SignInDay{}
	for _, n := range []int{0, signInDays - 1} {
		month, err := get[gameapi.SignInCalendar](ctx, p.client, "/signin/calendar?month="+p.date(n)[:7])
		if err != nil {
			return err
		}
		for _, day := range month.Days {
			days[day.Date] = day
		}
	}
	for n := range signInDays {
		want := gameapi.SignInDay{Date: p.date(n), Status: "missed", MadeUp: p.madeUp[n]}
		switch ago := signInDays - 1 - n; {
		case p.signed[n]:
			want.Status = "signed_in"
		case ago == 0:
			want.Status = "due"
		case ago <= 7 && p.mayMakeUp(n):
			want.Status = "make_up"
		}
		if err := expect("a day of the calendar", days[want.Date], want); err != nil {
			return err
		}
	}
	return nil
}

// claimQuests takes the first milestone of each week in which the player came three times.
func (p *regular) claimQuests(ctx context.Context) error {
	visits := map[string]int{}
	for n := range signInDays {
		year, number := p.first.AddDate(0, 0, n).ISOWeek()
		week := fmt.Sprintf("%d-W%02d", year, number)
		if !p.signed[n] || p.madeUp[n] {
			continue
		} else if visits[week]++; visits[week] != 3 {
			continue
		}
		p.coins += 25
		for range 2 {
			if _, err := send[none](ctx, p.client, http.MethodPost, "/quests/weekly-visits/claim", gameapi.QuestClaim{Period: week, Milestone: "three"}); err != nil {
				return err
			}
		}
	}
	return nil
}
