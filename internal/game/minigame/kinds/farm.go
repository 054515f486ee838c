package kinds

import (
	"context"
	"time"

	"github.com/guildhall/guildhall/internal/game/minigame"
	"github.com/guildhall/guildhall/internal/game/wallet"
	"github.com/guildhall/guildhall/internal/ops/settings"
	"github.com/guildhall/guildhall/internal/platform/clock"
	"github.com/guildhall/guildhall/internal/platform/fault"
)

const harvest = "harvest"

// Farm is a plant that each play waters, and that is harvested once.
type Farm struct {
	minigame.Plain `json:"-"`
	Stages         []FarmStage     `json:"stages" minItems:"1" maxItems:"20" doc:"It is mature at the last."`
	Gain           int64           `json:"gain,omitzero" default:"1" minimum:"1" maximum:"1000000" doc:"The progress of one watering."`
	Cooldown       clock.Duration  `json:"cooldown,omitzero"`
	Rewards        []wallet.Amount `json:"rewards" minItems:"1" maxItems:"100"`
}

// FarmStage is reached at a progress.
type FarmStage struct {
	Name     string `json:"name" maxLength:"64"`
	Progress int64  `json:"progress" minimum:"0" maximum:"1000000000"`
}

type plot struct {
	Progress  int64     `json:"progress"`
	WaterAt   time.Time `json:"waterAt,omitzero"`
	Harvested bool      `json:"harvested"`
}

type plotView struct {
	plot
	Stage  string `json:"stage,omitzero"`
	Mature bool   `json:"mature"`
}

// Validate implements minigame.Rules.
func (f *Farm) Validate(*settings.Snapshot, minigame.Rules) error {
	for i := 1; i < len(f.Stages); i++ {
		if f.Stages[i].Progress <= f.Stages[i-1].Progress {
			return fault.Field(fault.Item("stages", i)+".progress", "must be more than that of the stage before")
		}
	}
	if last := len(f.Stages) - 1; f.Stages[last].Progress == 0 {
		return fault.Field(fault.Item("stages", last)+".progress", "must be at least 1 for the last stage")
	}
	return nil
}

// Stakes implements minigame.Rules.
func (f *Farm) Stakes() []minigame.Stake {
	return []minigame.Stake{{Field: "rewards", Amounts: f.Rewards}}
}

func (f *Farm) view(own plot) plotView {
	v := plotView{plot: own}
	for _, stage := range f.Stages {
		if v.Mature = own.Progress >= stage.Progress; v.Mature {
			v.Stage = stage.Name
		}
	}
	return v
}

// Play waters, or harvests.
func (f *Farm) Play(_ context.Context, t *minigame.Table, turns []*minigame.Turn) error {
	for _, turn := range turns {
		own := minigame.Read[plot](turn.State)
		switch mature := f.view(own).Mature; {
		case !turn.Is(minigame.Play, harvest):
		case own.Harvested:
			turn.Refuse("harvested", "the plant has been harvested")
		case turn.Action == harvest && mature:
			own.Harvested, turn.Rewards = true, f.Rewards
		case turn.Action == harvest:
			turn.Refuse("not_mature", "the plant needs more water")
		case mature:
			turn.Refuse("mature", "the plant needs no more water; harvest it")
		case t.Now.Before(own.WaterAt):
			turn.Refuse("cooling_down", "the plant can be watered again at %s", own.WaterAt.Format(time.RFC3339))
		default:
			own.Progress, own.WaterAt = own.Progress+f.Gain, t.Now.Add(time.Duration(f.Cooldown))
		}
		minigame.Write(&turn.State, own)
		minigame.Tell(turn, f.view(own))
	}
	return nil
}

// Show implements minigame.Rules.
func (f *Farm) Show(_ context.Context, _ *minigame.Table, turn *minigame.Turn) error {
	minigame.Tell(turn, f.view(minigame.Read[plot](turn.State)))
	return nil
}
