package player

import (
	"context"
	"fmt"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/jobs"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

// Invited is a player's arrival by another's invitation.
type Invited struct {
	Inviter id.ID `json:"inviterId"`
}

type invitation struct{ player, inviter id.ID }

// invite passes over an inviter who cannot be one, since a stale or own link must not stop a sign-in.
func (s *Service) invite(ctx context.Context, tx *pg.Tx, invitations []invitation) ([]batch.Result[struct{}], error) {
	first, err := db.New(tx).InvitationsInsert(ctx, db.InvitationsInsertParams{
		Players:  batch.Column(invitations, func(i invitation) id.ID { return i.player }),
		Inviters: batch.Column(invitations, func(i invitation) id.ID { return i.inviter }),
		Now:      s.frame.Clock.Now(),
	})
	if err != nil {
		return nil, fmt.Errorf("record invitations: %w", err)
	}
	err = s.Invitations.Publish(ctx, tx, batch.Column(first, func(row db.InvitationsInsertRow) jobs.Event[Invited] {
		return jobs.Event[Invited]{ID: id.Derive("invited:" + row.PlayerID.String()), Player: row.PlayerID, Payload: Invited{row.InviterID}}
	}))
	if err != nil {
		return nil, err
	}
	return make([]batch.Result[struct{}], len(invitations)), s.Recruitments.Publish(ctx, tx, batch.Column(first, func(row db.InvitationsInsertRow) jobs.Event[struct{}] {
		return jobs.Event[struct{}]{ID: id.Derive("recruited:" + row.PlayerID.String()), Player: row.InviterID}
	}))
}
