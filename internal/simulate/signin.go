package simulate

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"net/http"
	"time"

	"github.com/guildhall/guildhall/internal/game/event"
	"github.com/guildhall/guildhall/internal/game/reward"
	"github.com/guildhall/guildhall/internal/http/gameapi"
	"github.com/guildhall/guildhall/internal/ops/calendar"
	"github.com/guildhall/guildhall/internal/platform/clock"
)

const (
	signInDays = 30
	signInZone = "America/New_York"
	// daysBeforeChange starts the rehearsal in the month before the clocks change, in spring and in autumn.
	daysBeforeChange = 18
	// mostFighters keeps the matches within the budget of the demo's rule.
	mostFighters = 100
)

type gameSetting struct {
	Value calendar.Game `json:"value"`
}

// playSignIn takes new players through 30 days in New York, and then gives the game its own time zone back.
func playSignIn(ctx context.Context, r *run) (err error) {
	if _, err := get[none](ctx, r.operator, "/config/reward-rule/daily-signin"); err != nil {
		return fmt.Errorf("read the demo game's rule, which `guildhall config apply examples/demo` creates: %w", err)
	}
	own, err := get[gameSetting](ctx, r.operator, "/config/game/default")
	if err := cmp.Or(err, r.advance(ctx, time.Microsecond)); err != nil { // Fails early without rehearsal.
		return err
	}
	setZone := func(ctx context.Context, setting gameSetting) error {
		_, err := send[none](ctx, r.operator, http.MethodPut, "/config/game/default", setting)
		return err
	}
	defer func() { err = errors.Join(err, setZone(context.WithoutCancel(ctx), own)) }()
	if err := setZone(ctx, gameSetting{calendar.Game{Timezone: signInZone}}); err != nil {
		return err
	}
	zone, err := clock.Zone(signInZone)
	if err != nil {
		return err
	}
	now, err := get[gameapi.Time](ctx, r.guest, "/time")
	if err != nil {
		return err
	}
	_, change := now.Now.AddDate(0, 0, daysBeforeChange+2).In(zone).ZoneBounds()
	for change.Month() != time.March && change.Month() != time.November { // A zone's rule also ends with each year.
		_, change = change.AddDate(0, 0, 1).ZoneBounds()
	}
	return r.playMonth(ctx, clock.Day(change, zone).AddDate(0, 0, -daysBeforeChange), zone)
}

func (r *run) playMonth(ctx context.Context, first time.Time, zone *time.Location) error {
	players := make([]*regular, r.Players)
	for i := range players {
		players[i] = &regular{client: r.guest, first: first, random: mathrand.New(mathrand.NewPCG(uint64(i), 6)), diligence: 0.55 + 0.15*float64(i%4)}
	}
	bar := r.bar("days", signInDays)
	for n := range signInDays {
		// Just after one midnight and just before the next, where a day that is cut wrongly shows.
		day := first.AddDate(0, 0, n)
		hour, minute := 23*(n%2), 5+35*(n%2)
		if err := r.advanceTo(ctx, time.Date(day.Year(), day.Month(), day.Day(), hour, minute, 0, 0, zone)); err != nil {
			return err
		}
		if err := r.playDay(ctx, players, n); err != nil {
			return fmt.Errorf("on %s: %w", day.Format(time.DateOnly), err)
		}
		if err := r.awaitRewards(ctx); err != nil { // The next day's make-ups are paid from them.
			return err
		}
		_ = bar.Add(1)
	}
	fmt.Fprintln(r.Progress)
	if err := each(ctx, r, "balances", players, func(ctx context.Context, p *regular) error { return p.audit(ctx) }); err != nil {
		return err
	}
	return r.checkInvariants(ctx)
}

func (r *run) playDay(ctx context.Context, players []*regular, n int) error {
	if err := together(ctx, "sign in", players, func(ctx context.Context, p *regular) error { return p.visit(ctx, n) }); err != nil {
		return err
	}
	var matches struct {
		Events []event.ServerEvent `json:"events"`
	}
	for _, p := range players[:min(len(players), mostFighters)] {
		for _, trophies := range p.fight(n) {
			matches.Events = append(matches.Events, event.ServerEvent{
				Player: p.id, Posted: event.Posted{Type: "match-won", Key: rand.Text(), Payload: fmt.Appendf(nil, `{"trophies":%d}`, trophies)},
			})
		}
	}
	if len(matches.Events) == 0 {
		return nil
	}
	for _, want := range []event.Receipt{{Accepted: len(matches.Events)}, {Repeated: len(matches.Events)}} {
		receipt, err := send[event.Receipt](ctx, r.operator, http.MethodPost, "/events", matches)
		if err := cmp.Or(err, expect("the receipt for the matches", receipt, want)); err != nil {
			return err
		}
	}
	return nil
}

// advanceTo waits for the game API's clock, which may be another process's.
func (r *run) advanceTo(ctx context.Context, instant time.Time) error {
	now, err := get[gameapi.Time](ctx, r.guest, "/time")
	if err != nil {
		return err
	}
	if err := r.advance(ctx, instant.Sub(now.Now)); err != nil {
		return err
	}
	return await("the game's clock did not move", func() (bool, error) {
		now, err := get[gameapi.Time](ctx, r.guest, "/time")
		return !now.Now.Before(instant), err
	})
}

func (r *run) awaitRewards(ctx context.Context) error {
	return await("events were not judged"+needsWorker, func() (bool, error) {
		report, err := get[reward.Dashboard](ctx, r.operator, "/rewards?days=1")
		return report.Health.Incomplete == 0, err
	})
}
