package kinds

import (
	"context"
	"slices"

	"github.com/guildhall/guildhall/internal/game/minigame"
	"github.com/guildhall/guildhall/internal/game/wallet"
	"github.com/guildhall/guildhall/internal/ops/settings"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/input"
	"github.com/guildhall/guildhall/internal/platform/lot"
)

// Lottery draws one of its prizes for each play.
type Lottery struct {
	minigame.Plain `json:"-"`
	Prizes         []LotteryPrize `json:"prizes" minItems:"1" maxItems:"100"`
	Pity           *Pity          `json:"pity,omitzero"`
}

// LotteryPrize is one outcome.
type LotteryPrize struct {
	Name      string          `json:"name" maxLength:"64"`
	Weight    int64           `json:"weight" minimum:"0" maximum:"1000000000"`
	Rewards   []wallet.Amount `json:"rewards,omitzero" maxItems:"100" doc:"Without any, it is a miss."`
	Stock     *int64          `json:"stock,omitzero" minimum:"0" maximum:"1000000000" doc:"No limit, unless set."`
	Animation string          `json:"animation,omitzero" maxLength:"64" doc:"A hint for the game."`
}

// Pity gives a prize, while it has stock, to a player who has gone without it.
type Pity struct {
	Plays int64  `json:"plays" minimum:"2" maximum:"100000" doc:"It comes with this play at the latest."`
	Prize string `json:"prize" maxLength:"64"`
}

// given counts the prizes that have been won, by name.
type given map[string]int64

type luck struct {
	// Dry counts the plays since the player last got the pity's prize.
	Dry int64 `json:"dry"`
}

type draw struct {
	Prize     string `json:"prize,omitzero"`
	Animation string `json:"animation,omitzero"`
	Pity      bool   `json:"pity,omitzero"`
	PityIn    int64  `json:"pityIn,omitzero"`
}

func (l *Lottery) position(name string) int {
	return slices.IndexFunc(l.Prizes, func(p LotteryPrize) bool { return p.Name == name })
}

func (l *Lottery) weights() []int64 {
	return batch.Column(l.Prizes, func(p LotteryPrize) int64 { return p.Weight })
}

// checkOutcomes refuses names that are not plain or not distinct, and a draw that could have no outcome.
func checkOutcomes(list, field string, names []string, weights []int64) error {
	for i, name := range names {
		if err := input.CheckName(name); err != nil {
			return fault.Under(fault.Item(list, i)+"."+field, err)
		} else if slices.Index(names, name) != i {
			return fault.Field(fault.Item(list, i)+"."+field, "%s is listed twice", name)
		}
	}
	if slices.Max(weights) == 0 {
		return fault.Field(list, "expected a weight above 0")
	}
	return nil
}

func probabilities(weights []int64) []float64 {
	var total float64
	for _, weight := range weights {
		total += float64(weight)
	}
	return batch.Column(weights, func(weight int64) float64 { return float64(weight) / total })
}

// Validate implements minigame.Rules.
func (l *Lottery) Validate(_ *settings.Snapshot, before minigame.Rules) error {
	if former, begun := before.(*Lottery); begun {
		if i := slices.IndexFunc(former.Prizes, func(p LotteryPrize) bool { return p.Stock != nil && l.position(p.Name) < 0 }); i >= 0 {
			return fault.Field("prizes", "must keep %s, whose stock is counted by that name; give it a weight of 0 instead", former.Prizes[i].Name)
		}
	}
	if l.Pity != nil && l.position(l.Pity.Prize) < 0 {
		return fault.Field("pity.prize", "there is no prize named %q", l.Pity.Prize)
	}
	return checkOutcomes("prizes", "name", batch.Column(l.Prizes, func(p LotteryPrize) string { return p.Name }), l.weights())
}

// Stakes implements minigame.Rules.
func (l *Lottery) Stakes() (stakes []minigame.Stake) {
	for i, p := range l.Prizes {
		stakes = append(stakes, minigame.Stake{Field: fault.Item("prizes", i) + ".rewards", Amounts: p.Rewards, Times: p.Stock})
	}
	return stakes
}

// Play draws among all prizes, so one that is sold out does not raise the others' odds.
func (l *Lottery) Play(_ context.Context, t *minigame.Table, turns []*minigame.Turn) error {
	won, random, weights := minigame.Read[given](t.Shared), lot.Secret(), l.weights()
	inStock := func(p LotteryPrize) bool { return p.Stock == nil || won[p.Name] < *p.Stock }
	for _, turn := range turns {
		if !turn.Is(minigame.Play) {
			continue
		}
		prize, own, told := l.Prizes[lot.Weighted(random, weights)], minigame.Read[luck](turn.State), draw{}
		t.Drew(prize.Name)
		if own.Dry++; l.Pity != nil && own.Dry >= l.Pity.Plays && inStock(l.Prizes[l.position(l.Pity.Prize)]) {
			told.Pity, prize = prize.Name != l.Pity.Prize, l.Prizes[l.position(l.Pity.Prize)]
		}
		if inStock(prize) {
			won[prize.Name]++
			turn.Rewards, told.Prize, told.Animation = prize.Rewards, prize.Name, prize.Animation
		}
		if l.Pity != nil && told.Prize == l.Pity.Prize {
			own.Dry = 0
		}
		told.PityIn = l.pityIn(own)
		minigame.Write(&turn.State, own)
		minigame.Tell(turn, told)
	}
	minigame.Write(&t.Shared, won)
	return nil
}

func (l *Lottery) pityIn(own luck) int64 {
	if l.Pity == nil {
		return 0
	}
	return max(l.Pity.Plays-own.Dry, 1)
}

// Show implements minigame.Rules.
func (l *Lottery) Show(_ context.Context, _ *minigame.Table, turn *minigame.Turn) error {
	minigame.Tell(turn, draw{PityIn: l.pityIn(minigame.Read[luck](turn.State))})
	return nil
}

// Odds implements minigame.Rules.
func (l *Lottery) Odds(t *minigame.Table) (odds []minigame.Chance) {
	won := minigame.Read[given](t.Shared)
	for i, probability := range probabilities(l.weights()) {
		p := l.Prizes[i]
		if odds = append(odds, minigame.Chance{Name: p.Name, Probability: probability, Rewards: p.Rewards}); p.Stock != nil {
			odds[i].Left = new(max(*p.Stock-won[p.Name], 0))
		}
	}
	return odds
}
