package signin

import (
	"github.com/guildhall/guildhall/internal/game/wallet"
	"github.com/guildhall/guildhall/internal/ops/settings"
	"github.com/guildhall/guildhall/internal/platform/fault"
)

// Rules is the setting signin/default.
type Rules struct {
	MakeUpDays      int             `json:"makeUpDays" required:"false" minimum:"0" maximum:"366" doc:"How many days back a missed day can be made up."`
	MakeUpsPerMonth int             `json:"makeUpsPerMonth" required:"false" minimum:"0" maximum:"31" doc:"How many days of one month can be."`
	MakeUpPrice     []wallet.Amount `json:"makeUpPrice,omitzero" maxItems:"100" doc:"Free, if empty."`
	PerAddress      int64           `json:"perAddress,omitzero" minimum:"1" maximum:"1000000000" doc:"How many players may sign in from one address in an hour. A mobile carrier puts many behind one."`
	PerDevice       int64           `json:"perDevice,omitzero" minimum:"1" maximum:"1000000000" doc:"How many accounts may sign in from one device in a game day."`
	LevelWeights    []LevelWeight   `json:"levelWeights,omitzero" minItems:"1" maxItems:"100" doc:"For the quality index: streak × weight ÷ (make-ups + 1)."`
}

// LevelWeight holds from a level up to that of the next.
type LevelWeight struct {
	FromLevel int64   `json:"fromLevel" minimum:"0" maximum:"1000000"`
	Weight    float64 `json:"weight" minimum:"0" maximum:"100"`
}

func declareRules(store *settings.Store, wallets *wallet.Service) *settings.Kind[Rules] {
	return settings.Declare(store, settings.Spec[Rules]{
		Kind: "signin", Summary: "Make-ups, limits and the quality index of the daily sign-in", Single: true,
		WhenPaused: "Nobody signs in or makes a day up. A day that passes meanwhile is missed.",
		Default:    Rules{MakeUpDays: 7, MakeUpsPerMonth: 3, PerAddress: 2000, PerDevice: 3, LevelWeights: []LevelWeight{{0, 1}, {10, 1.3}, {30, 1.8}}},
		Prepare: func(_ string, rules *Rules) error {
			for i, tier := range rules.LevelWeights {
				if i > 0 && tier.FromLevel <= rules.LevelWeights[i-1].FromLevel {
					return fault.Field(fault.Item("levelWeights", i)+".fromLevel", "must be above that of the weight before")
				}
			}
			return nil
		},
		Refers: func(rules *Rules, all *settings.Snapshot) error {
			return fault.Under("makeUpPrice", wallets.CheckPrice(rules.MakeUpPrice, all))
		},
	})
}

// weights returns the arguments of level_weight.
func (r *Rules) weights() (levels []int64, weights []float64) {
	for _, tier := range r.LevelWeights {
		levels, weights = append(levels, tier.FromLevel), append(weights, tier.Weight)
	}
	return levels, weights
}
