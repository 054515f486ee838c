package simulate

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/guildhall/guildhall/internal/http/gameapi"
	"github.com/guildhall/guildhall/internal/ops/calendar"
	"github.com/guildhall/guildhall/internal/ops/rehearsal"
	"github.com/guildhall/guildhall/internal/platform/clock"
)

const (
	// liveDays is five whole weeks, and a day that is still running at the end.
	liveDays = 36
	lastDay  = liveDays - 1
	liveSeed = 2027

	cheatOneIn, vipOneIn = 120, 15

	gems, coins, potion = "gems", "coins", "potion"
)

// liveGame is one play of the scenario live-game. Days are numbered from 0.
type liveGame struct {
	*run
	dice    *rand.Rand
	zone    *time.Location
	first   time.Time
	players []*livePlayer
	books   books
}

// playLiveGame plays five weeks, and compares the dashboard with its own count.
func playLiveGame(ctx context.Context, r *run) error {
	g, err := openLiveGame(ctx, r)
	if err != nil {
		return err
	}
	bar := r.bar("days", liveDays)
	defer fmt.Fprintln(r.Progress)
	for day := range liveDays {
		if err := g.playDay(ctx, day); err != nil {
			return fmt.Errorf("on %s: %w", g.dateText(day), err)
		}
		_ = bar.Add(1) // Only printing can fail.
	}
	for _, check := range []func(context.Context) error{g.checkOverview, g.checkRetention, g.checkRecent, g.checkProfiles, r.checkInvariants} {
		if err := check(ctx); err != nil {
			return err
		}
	}
	return nil
}

func openLiveGame(ctx context.Context, r *run) (*liveGame, error) {
	// Before the clock moves, since it cannot be moved back.
	for _, name := range []string{
		"resource/" + gems, "resource/" + coins, "resource/" + potion, "leaderboard/weekly", "leaderboard/monsters", "leaderboard/fastest-lap", "fraud-rule/gold-adds-up",
	} {
		if _, err := get[none](ctx, r.operator, "/config/"+name); err != nil {
			return nil, fmt.Errorf("read the demo game's settings, which `guildhall config apply examples/demo` creates: %w", err)
		}
	}
	game, err := get[struct {
		Value calendar.Game `json:"value"`
	}](ctx, r.operator, "/config/game/default")
	if err != nil {
		return nil, err
	}
	zone, err := clock.Zone(game.Value.Timezone)
	if err != nil {
		return nil, err
	}
	reading, err := get[rehearsal.ClockReading](ctx, r.operator, "/clock")
	if err != nil {
		return nil, err
	}
	// Others may have played today, so the count begins tomorrow.
	g := &liveGame{run: r, dice: rand.New(rand.NewPCG(liveSeed, 0)), zone: zone, first: clock.Day(reading.Now, zone).AddDate(0, 0, 1)}
	g.populate()
	for i, p := range g.players {
		p.cheats, p.vip = i%cheatOneIn == 1, i%vipOneIn == 2
	}
	return g, nil
}

func (g *liveGame) date(day int) time.Time { return g.first.AddDate(0, 0, day) }

func (g *liveGame) dateText(day int) string { return g.date(day).Format(time.DateOnly) }

func (g *liveGame) playDay(ctx context.Context, day int) error {
	now, err := g.moveTo(ctx, day)
	if err != nil {
		return err
	}
	var newcomers, visitors []*livePlayer
	for _, p := range g.players {
		if p.joins == day {
			newcomers = append(newcomers, p)
		}
		if p.visits[day] {
			visitors = append(visitors, p)
		}
	}
	if err := together(ctx, "join", newcomers, func(ctx context.Context, p *livePlayer) error { return p.join(ctx) }); err != nil {
		return err
	}
	if err := g.operate(ctx, day, now, newcomers, visitors); err != nil {
		return err
	}
	if err := together(ctx, "play", visitors, func(ctx context.Context, p *livePlayer) error { return p.visit(ctx, day, now) }); err != nil || day == 0 {
		return err
	}
	// Keeping pace with the jobs lets each prize and each job's count fall on its own day.
	return g.awaitRollup(ctx, day-1)
}

// moveTo advances the clock to some hour of a day, far from either midnight.
func (g *liveGame) moveTo(ctx context.Context, day int) (time.Time, error) {
	then := clock.DayStart(g.date(day), g.zone).Add(9*time.Hour + time.Duration(g.dice.IntN(10*60))*time.Minute)
	reading, err := get[rehearsal.ClockReading](ctx, g.operator, "/clock")
	if err == nil {
		err = g.advance(ctx, then.Sub(reading.Now))
	}
	if err != nil {
		return then, err
	}
	// The game API may be another process, which learns of the move a little later.
	return then, await("the game API's clock did not move", func() (bool, error) {
		seen, err := get[gameapi.Time](ctx, g.guest, "/time")
		return clock.Day(seen.Now, g.zone).Equal(g.date(day)), err
	})
}
