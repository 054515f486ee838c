// Package kinds has the types of mini-game, each in a file of its own, and the setting that chooses among them.
package kinds

import (
	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/game"
	"github.com/guildhall/guildhall/internal/game/minigame"
	"github.com/guildhall/guildhall/internal/ops/privacy"
	"github.com/guildhall/guildhall/internal/platform/fault"
)

// Minigame is a setting of the kind minigame.
type Minigame struct {
	Type string `json:"type" enum:"lottery,red-envelope,collect-cards,farm,quiz,price-slash,group-buy"`
	minigame.Terms

	Lottery      *Lottery     `json:"lottery,omitzero"`
	RedEnvelope  *RedEnvelope `json:"redEnvelope,omitzero"`
	CollectCards *CardSet     `json:"collectCards,omitzero"`
	Farm         *Farm        `json:"farm,omitzero"`
	Quiz         *Quiz        `json:"quiz,omitzero"`
	PriceSlash   *PriceSlash  `json:"priceSlash,omitzero"`
	GroupBuy     *GroupBuy    `json:"groupBuy,omitzero"`
}

type choice struct {
	name, field string
	given       bool
	rules       minigame.Rules
}

// Declare gives the engine its types.
func Declare(frame game.Frame, engine *minigame.Service) {
	banks := declareBanks(frame)
	minigame.Declare(engine, func(m *Minigame) (minigame.Game, error) {
		return m.choose([]choice{
			{"lottery", "lottery", m.Lottery != nil, m.Lottery},
			{"red-envelope", "redEnvelope", m.RedEnvelope != nil, m.RedEnvelope},
			{"collect-cards", "collectCards", m.CollectCards != nil, m.CollectCards},
			{"farm", "farm", m.Farm != nil, m.Farm},
			{"quiz", "quiz", m.Quiz != nil, quizRules{Quiz: m.Quiz, banks: banks}},
			{"price-slash", "priceSlash", m.PriceSlash != nil, m.PriceSlash},
			{"group-buy", "groupBuy", m.GroupBuy != nil, m.GroupBuy},
		})
	})
	// Deletion takes the last first, so the engine's rows are still there to find the claims by.
	frame.Personal.Declare(
		privacy.Rule{Table: "envelope_claims", Match: `(game, amount) IN (
			SELECT p.game, (p.rewards->0->>'amount')::bigint FROM minigame_plays p WHERE p.player_id = $1) AND player_id = $1`},
		privacy.Rule{Table: "slashes"}, privacy.Rule{Table: "slash_cuts"}, privacy.Rule{Table: "buying_members"},
	)
	frame.Invariants.Declare("every member of a buying group gets the goods or a refund, once", (*db.Queries).CheckBuyingGroups)
}

func (m *Minigame) choose(choices []choice) (chosen minigame.Game, _ error) {
	for _, c := range choices {
		switch {
		case c.name == m.Type && !c.given:
			return chosen, fault.Field(c.field, "is needed for the type %s", m.Type)
		case c.name == m.Type:
			chosen = minigame.Game{Terms: &m.Terms, Type: c.name, Field: c.field, Rules: c.rules}
		case c.given:
			return chosen, fault.Field(c.field, "is only for the type %s", c.name)
		}
	}
	return chosen, nil
}

func frozen(field string) error {
	return fault.Field(field, "cannot change once the mini-game has begun")
}
