package player

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/jobs"
	"github.com/guildhall/guildhall/internal/ops/action"
	"github.com/guildhall/guildhall/internal/ops/privacy"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/ops/table"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

const deletionChunk = 1000

// PendingDeletion is an account that is going to be deleted.
type PendingDeletion struct {
	DeleteAt time.Time `json:"deleteAt" doc:"Until then the account works as before, and the deletion can be cancelled."`
}

type exportRequest struct {
	Ref
	Cursor string `json:"cursor,omitzero" maxLength:"1024" doc:"The next of the page before."`
}

// Export returns a page of all that the game holds about a player.
func (s *Service) Export(ctx context.Context, player id.ID, cursor string) (privacy.Dossier, error) {
	return pg.InTxValue(ctx, s.frame.DB.Main, func(tx *pg.Tx) (privacy.Dossier, error) { return s.frame.Personal.Export(ctx, tx, player, cursor) })
}

// Delete has the account deleted once the grace period is over.
func (s *Service) Delete(ctx context.Context, player id.ID) (PendingDeletion, error) {
	return s.scheduleDeletion(ctx, db.New(s.frame.DB.Main), player)
}

// CancelDeletion keeps the account.
func (s *Service) CancelDeletion(ctx context.Context, player id.ID) error {
	return cancelDeletion(ctx, db.New(s.frame.DB.Main), player)
}

func (s *Service) scheduleDeletion(ctx context.Context, q *db.Queries, player id.ID) (PendingDeletion, error) {
	at, err := q.DeletionSchedule(ctx, db.DeletionScheduleParams{ID: player, DeleteAt: s.frame.Clock.Now().Add(time.Duration(s.rules.Only().DeletionGrace))})
	if pg.NoRows(err) {
		err = NotFound(player)
	}
	return PendingDeletion{at}, err
}

func cancelDeletion(ctx context.Context, q *db.Queries, player id.ID) error {
	found, err := q.DeletionCancel(ctx, player)
	if err == nil && found == 0 {
		return NotFound(player)
	}
	return err
}

func (s *Service) eraseDue(ctx context.Context) (failures error) {
	for {
		due, err := db.New(s.frame.DB.Main).DeletionsDue(ctx, db.DeletionsDueParams{Now: s.frame.Clock.Now(), Most: deletionChunk})
		if err != nil {
			return fmt.Errorf("find the accounts to delete: %w", err)
		}
		for _, player := range due {
			if err := s.signOutAndErase(ctx, player); err != nil {
				failures = errors.Join(failures, fmt.Errorf("delete player %s: %w", player, err))
			}
		}
		if len(due) < deletionChunk || failures != nil {
			return failures
		}
	}
}

// signOutAndErase first stops the player's writes, since a batch that holds one waits for the deletion, and others are in it.
func (s *Service) signOutAndErase(ctx context.Context, player id.ID) error {
	err := s.frame.DB.Main.InTx(ctx, func(tx *pg.Tx) error {
		if due, err := db.New(tx).DeletionIsDue(ctx, db.DeletionIsDueParams{ID: player, Now: s.frame.Clock.Now()}); err != nil || due == 0 {
			return err
		}
		_, err := s.SignOut(ctx, tx, player, AccountDeleted)
		return err
	})
	if err != nil {
		return err
	}
	return s.frame.DB.Main.InYieldingTx(ctx, func(tx *pg.Tx) error { return s.erase(ctx, tx, player) })
}

// erase deletes the player's own row last, so a table that lacks a rule fails it by its foreign key.
func (s *Service) erase(ctx context.Context, tx *pg.Tx, player id.ID) error {
	if due, err := db.New(tx).DeletionBegin(ctx, db.DeletionBeginParams{ID: player, Now: s.frame.Clock.Now()}); err != nil || due == 0 {
		return err
	}
	if _, err := s.SignOut(ctx, tx, player, AccountDeleted); err != nil { // A device may have activated again.
		return err
	}
	tx.OnEnd(func(pg.Outcome) { s.renames.Publish(player) })
	tx.OnCommit(s.deleted.Inc)
	if err := s.frame.Personal.Erase(ctx, tx, player); err != nil {
		return err
	}
	return s.Deletions.Publish(ctx, tx, []jobs.Event[struct{}]{{ID: id.Derive("deleted:" + player.String()), Player: player}})
}

func (s *Service) declarePrivacy() {
	s.frame.Personal.Declare(
		// Events go last, when the deletion has waited for every writer of the player's rows, and so sees what they published.
		privacy.Rule{Table: "events", Section: "events", Order: "occurred_at, id", Columns: []string{"type", "occurred_at", "payload", "facts"}},
		privacy.Rule{
			Table: "players", Match: "id = $1", Section: "account", Order: "id",
			Columns: []string{"id", "nickname", "created_at", "country", "platform", "build", "delete_at"},
		},
		privacy.Rule{Table: "deleted_players", Kept: "The id alone, which explains the financial records."},
		privacy.Rule{Table: "revocations", Match: "id = $1", Kept: "They refuse the player's tokens, until none can be left."},
		privacy.Rule{Table: "devices", Section: "devices", Order: "hash", Columns: []string{"package", "via", "platform", "build", "language", "country", "address"}},
		privacy.Rule{
			Table: "invitations", Section: "invitation", Order: "player_id", Columns: []string{"inviter_id", "created_at"},
			Before: func(ctx context.Context, tx *pg.Tx, player id.ID) error { return db.New(tx).InviterForget(ctx, player) },
		},
		privacy.Rule{Table: "invitations", Match: "inviter_id = $1", Section: "invited", Order: "player_id", Columns: []string{"player_id", "created_at"}, Kept: "They are the invited players', and lose their inviter."},
	)
	s.frame.Jobs.Sweep("players.erase", "Deletes the accounts whose grace period is over", s.eraseDue)
	s.frame.Tables.Declare(table.Spec{
		Name: "deleted-players", Summary: "The ids of deleted accounts, whose financial records remain", Roles: staff.Readers(),
		From: "deleted_players", Sort: "id", Columns: []table.Column{table.ID("id").SQL("player_id"), table.Time("deletedAt")},
	})

	support := []staff.Role{staff.Support}
	action.Declare(s.frame.Actions, action.Spec{
		Name: "players.export", Summary: "Read all that is held about a player", Method: http.MethodGet, Path: "/players/{id}/export",
		Roles: support, Audited: true,
	}, func(ctx context.Context, call *action.Call, in *exportRequest) (privacy.Dossier, error) {
		if _, err := s.Get(ctx, in.ID); err != nil {
			return privacy.Dossier{}, err
		}
		call.Changed(Target(in.ID), nil, nil)
		return s.frame.Personal.Export(ctx, call.Tx, in.ID, in.Cursor)
	})
	action.Declare(s.frame.Actions, action.Spec{
		Name: "players.delete", Summary: "Delete an account after the grace period", Method: http.MethodDelete, Path: "/players/{id}",
		Roles: support, On: "players", While: []string{active},
	}, func(ctx context.Context, call *action.Call, in *Deed) (PendingDeletion, error) {
		deletion, err := s.scheduleDeletion(ctx, db.New(call.Tx), in.ID)
		call.Changed(Target(in.ID), nil, deletion)
		return deletion, err
	})
	action.Declare(s.frame.Actions, action.Spec{
		Name: "players.cancel-deletion", Summary: "Keep an account that was going to be deleted", Method: http.MethodPost, Path: "/players/{id}/cancel-deletion",
		Roles: support, On: "players", While: []string{deleting},
	}, func(ctx context.Context, call *action.Call, in *Deed) (struct{}, error) {
		call.Changed(Target(in.ID), nil, nil)
		return struct{}{}, cancelDeletion(ctx, db.New(call.Tx), in.ID)
	})
}
