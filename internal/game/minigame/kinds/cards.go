package kinds

import (
	"context"
	"slices"

	"github.com/guildhall/guildhall/internal/game/minigame"
	"github.com/guildhall/guildhall/internal/game/wallet"
	"github.com/guildhall/guildhall/internal/ops/settings"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/lot"
)

// CardSet draws a card for each play, and pays a player once for having them all.
type CardSet struct {
	minigame.Plain `json:"-"`
	Cards          []CollectedCard `json:"cards" minItems:"2" maxItems:"100"`
	Rewards        []wallet.Amount `json:"rewards" minItems:"1" maxItems:"100"`
}

// CollectedCard is one card of a set.
type CollectedCard struct {
	ID     string `json:"id" maxLength:"64" doc:"What players hold it by, wherever it stands in the list."`
	Weight int64  `json:"weight" minimum:"1" maximum:"1000000000"`
}

type hand struct {
	Cards    map[string]int64 `json:"cards"`
	Complete bool             `json:"complete"`
}

type cardDraw struct {
	Card string `json:"card"`
	// Hint is new, duplicate or full-set.
	Hint string `json:"hint"`
}

func (c *CardSet) ids() []string {
	return batch.Column(c.Cards, func(card CollectedCard) string { return card.ID })
}

func (c *CardSet) weights() []int64 {
	return batch.Column(c.Cards, func(card CollectedCard) int64 { return card.Weight })
}

// Validate implements minigame.Rules.
func (c *CardSet) Validate(_ *settings.Snapshot, before minigame.Rules) error {
	if former, begun := before.(*CardSet); begun && !slices.Equal(slices.Sorted(slices.Values(former.ids())), slices.Sorted(slices.Values(c.ids()))) {
		return fault.Field("cards", "must keep their ids once the mini-game has begun")
	}
	return checkOutcomes("cards", "id", c.ids(), c.weights())
}

// Stakes implements minigame.Rules.
func (c *CardSet) Stakes() []minigame.Stake {
	return []minigame.Stake{{Field: "rewards", Amounts: c.Rewards}}
}

// Play implements minigame.Rules.
func (c *CardSet) Play(_ context.Context, t *minigame.Table, turns []*minigame.Turn) error {
	random, weights := lot.Secret(), c.weights()
	for _, turn := range turns {
		if !turn.Is(minigame.Play) {
			continue
		}
		own, drawn := minigame.Read[hand](turn.State), cardDraw{c.Cards[lot.Weighted(random, weights)].ID, "new"}
		if t.Drew(drawn.Card); own.Cards == nil {
			own.Cards = map[string]int64{}
		}
		if own.Cards[drawn.Card]++; own.Cards[drawn.Card] > 1 {
			drawn.Hint = "duplicate"
		} else if len(own.Cards) == len(c.Cards) {
			own.Complete, drawn.Hint, turn.Rewards = true, "full-set", c.Rewards
		}
		minigame.Write(&turn.State, own)
		minigame.Tell(turn, drawn)
	}
	return nil
}

// Show implements minigame.Rules.
func (*CardSet) Show(_ context.Context, _ *minigame.Table, turn *minigame.Turn) error {
	minigame.Tell(turn, minigame.Read[hand](turn.State))
	return nil
}

// Odds implements minigame.Rules.
func (c *CardSet) Odds(*minigame.Table) (odds []minigame.Chance) {
	for i, probability := range probabilities(c.weights()) {
		odds = append(odds, minigame.Chance{Name: c.Cards[i].ID, Probability: probability})
	}
	return odds
}
