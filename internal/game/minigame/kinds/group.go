package kinds

import (
	"context"
	"slices"
	"time"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/game/minigame"
	"github.com/guildhall/guildhall/internal/game/wallet"
	"github.com/guildhall/guildhall/internal/ops/settings"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/clock"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

const (
	forming, filled, refunded    = "open", "filled", "refunded"
	groupsListed, refundedAtOnce = 20, 100
)

// GroupBuy holds its members' payments, and delivers to a group that fills in time or refunds one that does not.
type GroupBuy struct {
	minigame.Plain `json:"-"`
	Size           int             `json:"size" minimum:"2" maximum:"100"`
	Price          []wallet.Amount `json:"price" minItems:"1" maxItems:"100"`
	Window         clock.Duration  `json:"window" doc:"From a group's first member to its deadline."`
	Rewards        []wallet.Amount `json:"rewards" minItems:"1" maxItems:"100"`
}

type groupView struct {
	ID       id.ID     `json:"id"`
	State    string    `json:"state"`
	Members  int       `json:"members"`
	Size     int       `json:"size"`
	Deadline time.Time `json:"deadline"`
}

type groupList struct {
	Groups []groupView `json:"groups"`
}

// Validate implements minigame.Rules.
func (g *GroupBuy) Validate(_ *settings.Snapshot, before minigame.Rules) error {
	switch former, begun := before.(*GroupBuy); {
	case begun && former.Size != g.Size:
		return frozen("size")
	case begun && !slices.Equal(former.Price, g.Price):
		return frozen("price")
	case begun && !slices.Equal(former.Rewards, g.Rewards):
		return frozen("rewards")
	}
	return checkWindow(g.Window)
}

// Stakes implements minigame.Rules.
func (g *GroupBuy) Stakes() []minigame.Stake {
	return []minigame.Stake{{Field: "price", Charged: true, Amounts: g.Price}, {Field: "rewards", Amounts: g.Rewards}}
}

func (g *GroupBuy) view(group db.BuyingGroupGetRow) groupView {
	return groupView{group.ID, group.State, len(group.Members), g.Size, group.Deadline}
}

// findGroup refuses the turn if its target is not there.
func findGroup(ctx context.Context, t *minigame.Table, turn *minigame.Turn) (db.BuyingGroupGetRow, error) {
	group, err := t.DB.BuyingGroupGet(ctx, db.BuyingGroupGetParams{ID: turn.Target, Game: t.Name})
	if pg.NoRows(err) {
		turn.Refusal, err = fault.New(fault.NotFound, "group_not_found", "there is no such group").At("target"), nil
	}
	return group, err
}

// Others implements minigame.Rules.
func (*GroupBuy) Others(ctx context.Context, t *minigame.Table, turns []*minigame.Turn) ([]id.ID, error) {
	return t.DB.BuyingMembers(ctx, batch.Column(turns, func(turn *minigame.Turn) id.ID { return turn.Target }))
}

// Play joins the target, or without one begins a group.
func (g *GroupBuy) Play(ctx context.Context, t *minigame.Table, turns []*minigame.Turn) (err error) {
	for _, turn := range turns {
		group := db.BuyingGroupGetRow{ID: id.New(), State: forming, Deadline: deadline(t, g.Window)}
		if turn.Is(minigame.Play) && !turn.Target.IsZero() {
			group, err = findGroup(ctx, t, turn)
		}
		switch {
		case err != nil || turn.Refusal != nil:
		case slices.Contains(group.Members, turn.Player):
			turn.Refuse("already_member", "the player is in this group")
		case group.State != forming || !t.Now.Before(group.Deadline):
			turn.Refuse("group_closed", "this group is full, or past its deadline")
		case t.Charge(turn, g.Price):
			err = g.join(ctx, t, turn, group)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (g *GroupBuy) join(ctx context.Context, t *minigame.Table, turn *minigame.Turn, group db.BuyingGroupGetRow) error {
	others := slices.Clone(group.Members)
	if group.Members = append(group.Members, turn.Player); len(group.Members) == g.Size {
		group.State, turn.Rewards = filled, g.Rewards
		for _, member := range others {
			minigame.Tell(t.Give(member, "deliver", g.Rewards), g.view(group))
		}
	}
	minigame.Tell(turn, g.view(group))
	return t.DB.BuyingGroupJoin(ctx, db.BuyingGroupJoinParams{ID: group.ID, Game: t.Name, Deadline: group.Deadline, State: group.State, PlayerID: turn.Player})
}

// Close refunds the groups whose deadline has come.
func (g *GroupBuy) Close(ctx context.Context, t *minigame.Table, through time.Time) (more bool, _ error) {
	late, err := t.DB.BuyingGroupsOpen(ctx, db.BuyingGroupsOpenParams{Game: t.Name, Through: through, Most: refundedAtOnce})
	if err != nil || len(late) == 0 {
		return false, err
	}
	for _, group := range late {
		group.State = refunded
		for _, member := range group.Members {
			minigame.Tell(t.Refund(member, g.Price), g.view(db.BuyingGroupGetRow(group)))
		}
	}
	return len(late) == refundedAtOnce, t.DB.BuyingGroupsRefund(ctx, batch.Column(late, func(group db.BuyingGroupsOpenRow) id.ID { return group.ID }))
}

// Show has the target, or without one the open groups whose deadlines are nearest.
func (g *GroupBuy) Show(ctx context.Context, t *minigame.Table, turn *minigame.Turn) error {
	if !turn.Target.IsZero() {
		group, err := findGroup(ctx, t, turn)
		minigame.Tell(turn, g.view(group))
		return err
	}
	open, err := t.DB.BuyingGroupsOpen(ctx, db.BuyingGroupsOpenParams{Game: t.Name, After: t.Now, Through: minigame.Forever, Most: groupsListed})
	minigame.Tell(turn, groupList{batch.Column(open, func(group db.BuyingGroupsOpenRow) groupView { return g.view(db.BuyingGroupGetRow(group)) })})
	return err
}
