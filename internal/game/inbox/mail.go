package inbox

import (
	"context"
	"net/http"
	"time"

	"github.com/guildhall/guildhall/internal/game/wallet"
	"github.com/guildhall/guildhall/internal/ops/action"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
)

type mail struct {
	PlayerIDs []id.ID         `json:"playerIds" minItems:"1"`
	Title     string          `json:"title" minLength:"1" maxLength:"200"`
	Body      string          `json:"body,omitzero" maxLength:"5000"`
	Rewards   []wallet.Amount `json:"rewards,omitzero" maxItems:"100"`
	ExpiresAt *time.Time      `json:"expiresAt,omitzero" doc:"Never, unless given."`
	PaidFor   bool            `json:"paidFor,omitzero" doc:"The players paid for these rewards, so the mail cannot expire."`
	action.Why
}

type sentMail struct {
	ID   id.ID `json:"id"`
	Sent int64 `json:"sent" doc:"How many players got it."`
}

func (s *Service) declareActions() {
	action.Declare(s.frame.Actions, action.Spec{
		Name: "mail.send", Summary: "Send mail to players", Method: http.MethodPost, Path: "/mail",
		Roles: []staff.Role{staff.Support, staff.LiveOps}, Keyed: true,
	}, s.sendMail)
}

func (s *Service) sendMail(ctx context.Context, call *action.Call, in *mail) (result sentMail, err error) {
	switch {
	case in.ExpiresAt != nil && in.PaidFor:
		return result, fault.Field("expiresAt", "mail that was paid for cannot expire")
	case in.ExpiresAt != nil && !in.ExpiresAt.After(call.Now):
		return result, fault.Field("expiresAt", "has already passed")
	}
	if err := s.wallets.Check(in.Rewards, s.frame.Settings.Snapshot()); err != nil {
		return result, fault.Under("rewards", err)
	}
	if err := s.players.Require(ctx, in.PlayerIDs); err != nil {
		return result, fault.Under("playerIds", err)
	}
	result.ID = id.New()
	notice := Notice{Kind: "mail", Source: "mail:" + result.ID.String(), Title: in.Title, Body: in.Body, PaidFor: in.PaidFor, ExpiresAt: in.ExpiresAt}
	call.Changed("mail/"+result.ID.String(), nil, in)
	result.Sent, err = Send(ctx, s, call.Tx, notice, batch.Column(batch.Distinct(in.PlayerIDs), func(player id.ID) Recipient[struct{}] {
		return Recipient[struct{}]{Player: player, Rewards: in.Rewards}
	}))
	return result, err
}
