package wallet

import (
	"context"
	"net/http"

	"github.com/guildhall/guildhall/internal/game/player"
	"github.com/guildhall/guildhall/internal/ops/action"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
)

type holdings struct {
	Balances Balances `json:"balances"`
}

type grant struct {
	player.Ref
	Rewards []Amount `json:"rewards" minItems:"1" maxItems:"100"`
	action.Why
}

func (s *Service) declareActions() {
	action.Declare(s.frame.Actions, action.Spec{
		Name: "wallet.get", Summary: "Read a player's balances", Method: http.MethodGet, Path: "/players/{id}/wallet", Roles: staff.Readers(),
	}, func(ctx context.Context, _ *action.Call, in *player.Ref) (holdings, error) {
		if _, err := s.players.Get(ctx, in.ID); err != nil {
			return holdings{}, err
		}
		balances, err := s.Balances(ctx, in.ID)
		return holdings{balances}, err
	})
	action.Declare(s.frame.Actions, action.Spec{
		Name: "wallet.grant", Summary: "Grant resources to a player", Method: http.MethodPost, Path: "/players/{id}/wallet/grant",
		Roles: []staff.Role{staff.LiveOps, staff.Finance}, Keyed: true,
	}, s.grant)
}

func (s *Service) grant(ctx context.Context, call *action.Call, in *grant) (holdings, error) {
	if err := s.Check(in.Rewards, s.frame.Settings.Snapshot()); err != nil {
		return holdings{}, fault.Under("rewards", err)
	}
	// The operator's reason stays in the audit trail: players can read their ledger.
	move := Move{Player: in.ID, Source: "grant:" + id.New().String(), Grant: in.Rewards}
	results, err := s.Apply(ctx, call.Tx, []Move{move})
	if err != nil {
		return holdings{}, err
	}
	call.Changed("player/"+in.ID.String(), nil, struct {
		Source  string   `json:"source"`
		Rewards []Amount `json:"rewards"`
	}{move.Source, in.Rewards})
	return holdings{results[0].Value}, results[0].Err
}
