package minigame

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/game/wallet"
	"github.com/guildhall/guildhall/internal/ops/action"
	"github.com/guildhall/guildhall/internal/ops/settings"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

// Terms is what the setting of every mini-game has.
type Terms struct {
	Title     string          `json:"title,omitzero" maxLength:"200"`
	StartsAt  time.Time       `json:"startsAt"`
	EndsAt    time.Time       `json:"endsAt"`
	PerDay    int64           `json:"perDay,omitzero" minimum:"1" doc:"One player's plays on a game day. No limit, unless set."`
	PerPlayer int64           `json:"perPlayer,omitzero" minimum:"1" doc:"One player's plays in all. No limit, unless set."`
	Price     []wallet.Amount `json:"price,omitzero" maxItems:"100" doc:"Of each play. It is never refunded."`
	DeliverTo string          `json:"deliverTo,omitzero" enum:"wallet,inbox" default:"wallet"`
}

// Game is one version of a mini-game's setting.
type Game struct {
	*Terms
	Name, Type string
	// Field is the one that holds the Rules.
	Field string
	Rules Rules
}

func (g *Game) live(now time.Time) bool { return !now.Before(g.StartsAt) && now.Before(g.EndsAt) }

// charged has every resource that the mini-game can charge.
func (g *Game) charged() []wallet.Amount {
	all := slices.Clone(g.Price)
	for _, stake := range g.Rules.Stakes() {
		if stake.Charged {
			all = append(all, stake.Amounts...)
		}
	}
	return all
}

// Declare adds the setting, whose Go type has Terms and a field for each type. Read takes one apart, and leaves the name to the engine.
func Declare[Setting any](s *Service, read func(*Setting) (Game, error)) {
	gameOf := func(name string, value *Setting) *Game {
		if value == nil {
			return nil
		}
		g, _ := read(value) // Prepare has.
		g.Name = name
		return &g
	}
	kind := settings.Declare(s.frame.Settings, settings.Spec[Setting]{
		Kind: Kind, Summary: "A promotional mini-game", WhenPaused: "Nobody plays it. Its time runs on, and so do its deadlines.",
		Prepare: func(_ string, value *Setting) error {
			g, err := read(value)
			if err == nil && !g.EndsAt.After(g.StartsAt) {
				return fault.Field("endsAt", "must be after startsAt")
			}
			return err
		},
		Refers: func(value *Setting, all *settings.Snapshot) error { return s.refers(gameOf("", value), all) },
		Gives:  func(value *Setting, _ *settings.Snapshot) []action.Payout { return gameOf("", value).gives() },
		Changed: func(ctx context.Context, tx *pg.Tx, name string, before, after *Setting) error {
			return s.changed(ctx, tx, name, gameOf(name, before), gameOf(name, after))
		},
	})
	s.find = func(all *settings.Snapshot, name string) *Game { return gameOf(name, kind.In(all, name)) }
}

func (s *Service) refers(g *Game, all *settings.Snapshot) error {
	if err := cmp.Or(fault.Under("price", s.wallets.CheckPrice(g.Price, all)), fault.Under(g.Field, g.Rules.Validate(all, nil))); err != nil {
		return err
	}
	for _, stake := range g.Rules.Stakes() {
		err := s.wallets.Check(stake.Amounts, all)
		if stake.Charged {
			err = s.wallets.CheckPrice(stake.Amounts, all)
		}
		if refusal, refused := errors.AsType[*fault.Error](err); refused && stake.Single {
			return fault.New(refusal.Kind, refusal.Code, "%s", refusal.Message).At(g.Field + ".resource")
		} else if err != nil {
			return fault.Under(g.Field+"."+stake.Field, err)
		}
	}
	return nil
}

// gives takes any change of the rules for a new promise, since odds and prices decide what is paid.
func (g *Game) gives() (payouts []action.Payout) {
	terms := fmt.Sprintf("%s %s", encode(Terms{StartsAt: g.StartsAt, EndsAt: g.EndsAt, PerDay: g.PerDay, PerPlayer: g.PerPlayer, Price: g.Price}), encode(g.Rules))
	for _, stake := range g.Rules.Stakes() {
		if !stake.Charged {
			payouts = append(payouts, wallet.Promises(stake.Amounts, stake.Times, terms)...)
		}
	}
	return payouts
}

// changed holds the mini-game's row, so that it does not open or close in between.
func (s *Service) changed(ctx context.Context, tx *pg.Tx, name string, before, after *Game) error {
	q := db.New(tx)
	rows, err := q.MinigamesLock(ctx, []string{name})
	if err != nil {
		return fmt.Errorf("lock %s: %w", name, err)
	}
	state, played := planned, false
	if len(rows) > 0 {
		state, played = rows[0].State, rows[0].Plays > 0
	}
	switch begun := state == open || before != nil && before.live(s.frame.Clock.Now()); {
	case after == nil && state == open && played:
		return fault.New(fault.Conflict, "setting_in_use", "%s is being played; give it an endsAt that has passed, and delete it once it has closed", name)
	case after == nil:
		return q.MinigameForget(ctx, name)
	case state == closed:
		return fault.New(fault.Conflict, "minigame_closed", "%s has closed; use a new name", name)
	case begun && after.Type != before.Type:
		return fault.Field("type", "cannot change once the mini-game has begun")
	case begun && after.StartsAt.After(s.frame.Clock.Now()):
		return fault.Field("startsAt", "cannot be in the future once the mini-game has begun; pause it instead")
	case begun:
		if err := after.Rules.Validate(nil, before.Rules); err != nil {
			return fault.Under(after.Field, err)
		}
	}
	if err := q.MinigamePut(ctx, db.MinigamePutParams{Name: name, Type: after.Type, StartsAt: after.StartsAt, EndsAt: after.EndsAt}); err != nil {
		return fmt.Errorf("record %s: %w", name, err)
	}
	return s.tending.Prompt(ctx, tx)
}
