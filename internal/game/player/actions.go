package player

import (
	"context"
	"net/http"
	"time"

	"github.com/guildhall/guildhall/internal/ops/action"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/platform/id"
)

// Ref names a player in an action's input.
type Ref struct {
	ID id.ID `json:"id"`
}

type account struct {
	ID        id.ID     `json:"id"`
	Nickname  string    `json:"nickname"`
	CreatedAt time.Time `json:"createdAt"`
}

type signOut struct {
	Ref
	action.Why
}

func (s *Service) declareActions() {
	action.Declare(s.frame.Actions, action.Spec{
		Name: "players.get", Summary: "Read a player's profile", Method: http.MethodGet, Path: "/players/{id}", Roles: staff.Readers(),
	}, func(ctx context.Context, _ *action.Call, in *Ref) (account, error) {
		profile, err := s.Get(ctx, in.ID)
		return account(profile), err
	})
	action.Declare(s.frame.Actions, action.Spec{
		Name: "players.sign-out", Summary: "End all of a player's sessions", Method: http.MethodPost, Path: "/players/{id}/sign-out",
		Roles: []staff.Role{staff.Support},
	}, func(ctx context.Context, call *action.Call, in *signOut) (struct{}, error) {
		call.Changed("player/"+in.ID.String(), nil, nil)
		return struct{}{}, s.signOut(ctx, call.Tx, in.ID)
	})
}
