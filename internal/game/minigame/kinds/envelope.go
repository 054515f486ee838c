package kinds

import (
	"context"
	"slices"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/game/minigame"
	"github.com/guildhall/guildhall/internal/game/wallet"
	"github.com/guildhall/guildhall/internal/ops/settings"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/lot"
)

const (
	// packetsInARow is the chunk of envelope_packets.
	packetsInARow = 100
	claimsListed  = 100
)

// RedEnvelope is a total in packets of random size, one for each player while they last.
type RedEnvelope struct {
	minigame.Plain `json:"-"`
	Resource       string `json:"resource" maxLength:"64" format:"resource"`
	Total          int64  `json:"total" minimum:"1" maximum:"1000000000000000"`
	Packets        int64  `json:"packets" minimum:"1" maximum:"1000000"`
}

type emptying struct {
	Taken int64 `json:"taken"`
}

type envelopeView struct {
	Left   int64   `json:"left"`
	Claims []claim `json:"claims,omitzero"`
}

type claim struct {
	Player   id.ID  `json:"playerId"`
	Nickname string `json:"nickname"`
	Amount   int64  `json:"amount"`
}

// Validate implements minigame.Rules.
func (e *RedEnvelope) Validate(_ *settings.Snapshot, before minigame.Rules) error {
	switch former, begun := before.(*RedEnvelope); {
	case e.Packets > e.Total:
		return fault.Field("packets", "cannot be more than the total, since each holds at least 1")
	case begun && former.Total != e.Total:
		return frozen("total")
	case begun && former.Packets != e.Packets:
		return frozen("packets")
	case begun && former.Resource != e.Resource:
		return frozen("resource")
	}
	return nil
}

// Stakes implements minigame.Rules.
func (e *RedEnvelope) Stakes() []minigame.Stake {
	mean, largest := wallet.Amount{Resource: e.Resource, Amount: (e.Total + e.Packets - 1) / e.Packets}, wallet.Amount{Resource: e.Resource, Amount: e.Total - e.Packets + 1}
	// The largest counts against the cap for one player, and is part of the total already.
	return []minigame.Stake{{Single: true, Amounts: []wallet.Amount{mean}, Times: &e.Packets}, {Single: true, Amounts: []wallet.Amount{largest}, Times: new(int64)}}
}

// Once implements minigame.Rules.
func (*RedEnvelope) Once() bool { return true }

// Open fills the packets.
func (e *RedEnvelope) Open(ctx context.Context, t *minigame.Table) error {
	return t.DB.PacketsInsert(ctx, db.PacketsInsertParams{Game: t.Name, Amounts: lot.Split(lot.Secret(), e.Total, e.Packets)})
}

// Play hands out the next packets.
func (e *RedEnvelope) Play(ctx context.Context, t *minigame.Table, turns []*minigame.Turn) error {
	state := minigame.Read[emptying](t.Shared)
	first := state.Taken / packetsInARow
	chunks, err := t.DB.PacketsGet(ctx, db.PacketsGetParams{Game: t.Name, First: first, Last: (state.Taken + int64(len(turns))) / packetsInARow})
	if err != nil {
		return err
	}
	packets, claims := slices.Concat(chunks...), db.EnvelopeClaimsInsertParams{Game: t.Name}
	for _, turn := range turns {
		if turn.Void = state.Taken == e.Packets; turn.Is(minigame.Play) && !turn.Void {
			amount := packets[state.Taken-first*packetsInARow]
			claims.Players, claims.Amounts, claims.Positions = append(claims.Players, turn.Player), append(claims.Amounts, amount), append(claims.Positions, state.Taken)
			turn.Rewards, state.Taken = []wallet.Amount{{e.Resource, amount}}, state.Taken+1
			t.Drew("packet")
		}
		minigame.Tell(turn, envelopeView{Left: e.Packets - state.Taken})
	}
	minigame.Write(&t.Shared, state)
	return t.DB.EnvelopeClaimsInsert(ctx, claims)
}

// Show lists the largest claims, the luckiest first.
func (e *RedEnvelope) Show(ctx context.Context, t *minigame.Table, turn *minigame.Turn) error {
	rows, err := t.DB.EnvelopeLuckiest(ctx, db.EnvelopeLuckiestParams{Game: t.Name, Most: claimsListed})
	rows = slices.DeleteFunc(rows, func(row db.EnvelopeLuckiestRow) bool { return row.PlayerID != turn.Player && t.Hides(row.PlayerID) })
	minigame.Tell(turn, envelopeView{e.Packets - minigame.Read[emptying](t.Shared).Taken, batch.Column(rows, func(row db.EnvelopeLuckiestRow) claim {
		return claim{row.PlayerID, row.Nickname, row.Amount}
	})})
	return err
}

// Odds gives operators and players its stock.
func (e *RedEnvelope) Odds(t *minigame.Table) []minigame.Chance {
	return []minigame.Chance{{Name: "packet", Probability: 1, Left: new(e.Packets - minigame.Read[emptying](t.Shared).Taken)}}
}
