package kinds

import (
	"context"
	"slices"
	"time"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/game/minigame"
	"github.com/guildhall/guildhall/internal/game/wallet"
	"github.com/guildhall/guildhall/internal/ops/settings"
	"github.com/guildhall/guildhall/internal/platform/clock"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/lot"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

const cut, buy = "cut", "buy"

// PriceSlash has other players cut the price of what a player then buys.
type PriceSlash struct {
	minigame.Plain `json:"-"`
	Resource       string          `json:"resource" maxLength:"64" format:"resource"`
	Price          int64           `json:"price" minimum:"1" maximum:"1000000000000000"`
	Floor          int64           `json:"floor" minimum:"0"`
	Cuts           int64           `json:"cuts" minimum:"1" maximum:"200" doc:"How many helpers bring it to the floor."`
	Window         clock.Duration  `json:"window" doc:"From the start of a slash to its deadline, for cutting and buying."`
	Rewards        []wallet.Amount `json:"rewards" minItems:"1" maxItems:"100"`
}

type slashView struct {
	ID       id.ID     `json:"id"`
	Starter  id.ID     `json:"playerId,omitzero"`
	Price    int64     `json:"price"`
	CutsLeft int       `json:"cutsLeft"`
	Deadline time.Time `json:"deadline"`
	Bought   bool      `json:"bought"`
	Cut      int64     `json:"cut,omitzero"`
}

func checkWindow(window clock.Duration) error {
	if time.Duration(window) < time.Second || time.Duration(window) > 366*24*time.Hour {
		return fault.Field("window", "expected between 1s and 8784h")
	}
	return nil
}

func deadline(t *minigame.Table, window clock.Duration) time.Time {
	return slices.MinFunc([]time.Time{t.Now.Add(time.Duration(window)), t.EndsAt}, time.Time.Compare).Truncate(time.Microsecond)
}

// Validate implements minigame.Rules.
func (p *PriceSlash) Validate(_ *settings.Snapshot, before minigame.Rules) error {
	switch former, begun := before.(*PriceSlash); {
	case p.Floor >= p.Price:
		return fault.Field("floor", "must be less than the price")
	case p.Cuts > p.Price-p.Floor:
		return fault.Field("cuts", "cannot be more than the units between the price and the floor")
	case begun && former.Resource != p.Resource:
		return frozen("resource")
	case begun && !slices.Equal(former.Rewards, p.Rewards):
		return frozen("rewards")
	}
	return checkWindow(p.Window)
}

// Stakes implements minigame.Rules.
func (p *PriceSlash) Stakes() []minigame.Stake {
	return []minigame.Stake{{Single: true, Charged: true, Amounts: []wallet.Amount{{p.Resource, p.Price}}}, {Field: "rewards", Amounts: p.Rewards}}
}

// findSlash returns the target, or without one the player's latest. If there is none, its id is zero.
func findSlash(ctx context.Context, t *minigame.Table, player, target id.ID) (s db.Slash, err error) {
	if target.IsZero() {
		s, err = t.DB.SlashNewest(ctx, db.SlashNewestParams{PlayerID: player, Game: t.Name})
	} else {
		s, err = t.DB.SlashGet(ctx, db.SlashGetParams{ID: target, Game: t.Name})
	}
	if pg.NoRows(err) {
		return db.Slash{}, nil
	}
	return s, err
}

func viewOf(s db.Slash) slashView {
	return slashView{ID: s.ID, Starter: s.PlayerID, Price: s.Price, CutsLeft: len(s.Cuts), Deadline: s.Deadline, Bought: s.Bought}
}

func noSlash() error {
	return fault.New(fault.NotFound, "slash_not_found", "there is no such slash").At("target")
}

// Play starts a slash, cuts another's, or buys at the price that the player's own has reached.
func (p *PriceSlash) Play(ctx context.Context, t *minigame.Table, turns []*minigame.Turn) error {
	for _, turn := range turns {
		var target id.ID
		if !turn.Is(minigame.Play, cut, buy) {
			continue
		} else if turn.Action == cut {
			target = turn.Target
		}
		s, err := findSlash(ctx, t, turn.Player, target)
		switch running := !s.Bought && t.Now.Before(s.Deadline); {
		case err != nil:
		case turn.Action == minigame.Play && running:
			turn.Refuse("slash_running", "the player's last slash is still open")
		case turn.Action == minigame.Play:
			s = db.Slash{ID: id.New(), PlayerID: turn.Player, Price: p.Price, Cuts: lot.Split(lot.Secret(), p.Price-p.Floor, p.Cuts), Deadline: deadline(t, p.Window)}
			err = t.DB.SlashInsert(ctx, db.SlashInsertParams{ID: s.ID, PlayerID: s.PlayerID, Game: t.Name, Price: s.Price, Cuts: s.Cuts, Deadline: s.Deadline})
			minigame.Tell(turn, viewOf(s))
		case s.ID.IsZero():
			turn.Refusal = noSlash()
		case !running:
			turn.Refuse("slash_over", "this slash has been bought, or is past its deadline")
		case turn.Action == cut:
			err = cutSlash(ctx, t, turn, s)
		case s.Price == 0 || t.Charge(turn, []wallet.Amount{{p.Resource, s.Price}}):
			s.Bought, turn.Rewards, err = true, p.Rewards, t.DB.SlashBuy(ctx, s.ID)
			minigame.Tell(turn, viewOf(s))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func cutSlash(ctx context.Context, t *minigame.Table, turn *minigame.Turn, s db.Slash) error {
	if s.PlayerID == turn.Player {
		turn.Refuse("own_slash", "only other players can cut the price")
		return nil
	} else if len(s.Cuts) == 0 {
		turn.Refuse("floor_reached", "the price can go no lower")
		return nil
	}
	made, err := t.DB.SlashCut(ctx, db.SlashCutParams{ID: s.ID, PlayerID: turn.Player})
	if made == 0 {
		turn.Refuse("already_cut", "each player cuts a price once")
	}
	view := viewOf(s)
	view.Cut, view.Price, view.CutsLeft = s.Cuts[0], s.Price-s.Cuts[0], len(s.Cuts)-1
	view.Starter = id.ID{} // The helper's record would outlive the starter's account.
	minigame.Tell(turn, view)
	return err
}

// Show implements minigame.Rules.
func (*PriceSlash) Show(ctx context.Context, t *minigame.Table, turn *minigame.Turn) error {
	s, err := findSlash(ctx, t, turn.Player, turn.Target)
	if !s.ID.IsZero() {
		minigame.Tell(turn, viewOf(s))
	} else if !turn.Target.IsZero() {
		turn.Refusal = noSlash()
	}
	return err
}
