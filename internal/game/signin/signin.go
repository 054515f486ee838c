// Package signin records that a player came on a game day, and says so in an event. It knows nothing
// of what anyone is paid for that.
package signin

import (
	"context"
	"fmt"
	"net/netip"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/game"
	"github.com/guildhall/guildhall/internal/game/wallet"
	"github.com/guildhall/guildhall/internal/jobs"
	"github.com/guildhall/guildhall/internal/ops/privacy"
	"github.com/guildhall/guildhall/internal/ops/settings"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/ops/table"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/clock"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/limit"
	"github.com/guildhall/guildhall/internal/platform/pg"
	"github.com/guildhall/guildhall/internal/platform/token"
)

// SignedIn is the event of a day that a player has signed in for. Its figures are those of the run that ends on that day.
type SignedIn struct {
	Date    string  `json:"date"`
	MadeUp  bool    `json:"madeUp"`
	Streak  int64   `json:"streak" minimum:"1" maximum:"100000"`
	MakeUps int64   `json:"makeUps" minimum:"0" maximum:"100000"`
	Quality float64 `json:"quality" minimum:"0" maximum:"10000000"`
}

// Receipt answers a sign-in.
type Receipt struct {
	Day time.Time
	// First is false where the day had been signed in for already.
	First bool
	Streak
}

// Service is the sign-ins of one game.
type Service struct {
	frame     game.Frame
	wallets   *wallet.Service
	rules     *settings.Kind[Rules]
	events    *jobs.Topic[SignedIn]
	signIns   batch.Group[attempt, Receipt]
	streaks   batch.Group[id.ID, Streak]
	histories batch.Group[span, history]
	outcomes  *prometheus.CounterVec
}

type attempt struct{ player, session, address id.ID }

// New declares the feature.
func New(frame game.Frame, wallets *wallet.Service) *Service {
	s := &Service{
		frame: frame, wallets: wallets, rules: declareRules(frame.Settings, wallets), events: jobs.NewTopic[SignedIn](frame.Jobs, "signin", 1),
		outcomes: frame.Metrics.NewCounterVec(prometheus.CounterOpts{
			Name: "signins_total", Help: "Sign-ins, by outcome: signed, repeated, made-up, or refused for the address or the device.",
		}, []string{"outcome"}),
	}
	s.signIns = batch.New(batch.Config[attempt, Receipt]{Run: batch.InTx(frame.DB.Batch, s.record), Key: func(a attempt) id.ID { return a.player }})
	s.streaks = batch.New(batch.Config[id.ID, Streak]{Run: s.readStreaks})
	s.histories = batch.New(batch.Config[span, history]{Run: func(ctx context.Context, spans []span) ([]batch.Result[history], error) {
		return s.readHistories(ctx, db.New(frame.DB.Batch), spans)
	}})
	frame.Jobs.Every("signin.prune", "Forgets the addresses that players signed in from", time.Hour, func(ctx context.Context) error {
		return db.New(frame.DB.Main).SigninAddressesPrune(ctx, frame.Clock.Now().Add(-2*time.Hour))
	})
	frame.Invariants.Declare("streaks follow from the sign-ins", (*db.Queries).CheckStreaksFollowSignins)
	// The streak is deleted first, and so waits for a sign-in that is under way.
	frame.Personal.Declare(
		privacy.Rule{Table: "signins", Section: "signIns", Order: "day", Columns: []string{"day", "made_up", "signed_at"}},
		privacy.Rule{Table: "signin_streaks"},
	)
	frame.Tables.Declare(table.Spec{
		Name: "signins", Summary: "The days that each player signed in for", Roles: staff.Readers(),
		From: "signins", Key: []string{table.PlayerColumn, "day"}, Sort: "-" + table.PlayerColumn,
		Columns: []table.Column{table.Player(), table.Date("day"), table.Bool("madeUp"), table.Time("signedAt")},
	})
	frame.Tables.Declare(table.Spec{
		Name: "streaks", Summary: "Each player's last run of sign-ins, and their longest", Roles: staff.Readers(),
		From: "signin_streaks", Key: []string{table.PlayerColumn}, Sort: "-" + table.PlayerColumn,
		Columns: []table.Column{table.Player(), table.Date("lastDay"), table.Integer("streak"), table.Integer("makeUps"), table.Integer("longest")},
	})
	return s
}

// SignIn records today for the caller, once.
func (s *Service) SignIn(ctx context.Context, caller token.Subject, address netip.Addr) (Receipt, error) {
	if err := s.rules.Running(settings.OnlyName); err != nil {
		return Receipt{}, err
	}
	return s.signIns.Do(ctx, attempt{caller.Player, caller.Session, limit.Address(address)})
}

func (s *Service) record(ctx context.Context, tx *pg.Tx, attempts []attempt) ([]batch.Result[Receipt], error) {
	rules, now := s.rules.Only(), s.frame.Clock.Now()
	today, hour := s.frame.Calendar.Day(now), now.Truncate(time.Hour)
	rows, err := db.New(tx).SigninsRecord(ctx, db.SigninsRecordParams{
		Day: today, Hour: hour, Now: now, PerAddress: s.frame.Limits.Scale(rules.PerAddress), PerDevice: s.frame.Limits.Scale(rules.PerDevice),
		Players:   batch.Column(attempts, func(a attempt) id.ID { return a.player }),
		Sessions:  batch.Column(attempts, func(a attempt) id.ID { return a.session }),
		Addresses: batch.Column(attempts, func(a attempt) id.ID { return a.address }),
	})
	if err != nil {
		return nil, fmt.Errorf("record sign-ins: %w", err)
	}
	results, events := make([]batch.Result[Receipt], len(rows)), make([]jobs.Event[SignedIn], 0, len(rows))
	for i, row := range rows {
		latest := run{row.LastDay, row.Streak, row.MakeUps}
		switch row.Outcome {
		case "address":
			results[i].Err = tooMany("address", hour.Add(time.Hour).Sub(now))
		case "device":
			results[i].Err = tooMany("device", clock.DayStart(today.AddDate(0, 0, 1), s.frame.Calendar.Zone()).Sub(now))
		case "signed":
			events = append(events, rules.event(attempts[i].player, latest, false, row.Level))
			fallthrough
		default:
			results[i].Value = Receipt{row.LastDay, row.Outcome == "signed", rules.streak(latest, row.Longest, row.Level, today)}
		}
	}
	tx.OnCommit(func() {
		for _, row := range rows {
			s.outcomes.WithLabelValues(row.Outcome).Inc()
		}
	})
	return results, s.events.Publish(ctx, tx, events)
}

func tooMany(where string, wait time.Duration) error {
	refusal := fault.New(fault.RateLimited, where+"_limit", "too many players have signed in from this %s", where)
	refusal.RetryAfter = wait
	return refusal
}

func (r *Rules) event(player id.ID, ending run, madeUp bool, level string) jobs.Event[SignedIn] {
	return jobs.Event[SignedIn]{
		ID: id.DeriveOn(ending.last, "signin:"+player.String()), Player: player,
		Payload: SignedIn{ending.last.Format(time.DateOnly), madeUp, int64(ending.days), int64(ending.makeUps), r.quality(ending, level)},
	}
}
