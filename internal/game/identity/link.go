package identity

import (
	"context"
	"fmt"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/game/player"
	"github.com/guildhall/guildhall/internal/game/profile"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg"
	"github.com/guildhall/guildhall/internal/platform/token"
	"github.com/guildhall/guildhall/internal/provider"
)

// Status is how a link or a recovery went.
type Status string

// The statuses.
const (
	Linked      Status = "linked"
	Unconfirmed Status = "confirmation_required"
	Switched    Status = "switched"
)

// Result answers a link or a recovery. The accounts are set while it is Unconfirmed.
type Result struct {
	Status         Status
	Current, Other *profile.Summary
}

// Link makes the caller's account the root of an unclaimed identity. Where it leads to another
// account, the caller's device becomes a peer of that one, once switchTo names it.
func (s *Service) Link(ctx context.Context, caller token.Subject, kind string, proof provider.Proof, switchTo id.ID) (Result, error) {
	proven, err := s.verify(ctx, kind, proof)
	if err != nil {
		return Result{}, err
	}
	return change(ctx, s, func(tx *pg.Tx) (Result, error) {
		q := db.New(tx)
		root, err := lockWith(ctx, q, caller.Player, func() (id.ID, error) { return q.IdentityRoot(ctx, proven) })
		if err != nil {
			return Result{}, err
		}
		a, own, err := readCaller(ctx, q, caller)
		switch {
		case err != nil || root == a.id:
			return Result{Status: Linked}, err
		case a.identity(kind) != nil:
			return Result{}, fault.New(fault.Conflict, "type_already_linked", "this account has another %s identity; unlink that first", kind)
		case root.IsZero() && !switchTo.IsZero():
			return Result{}, fault.New(fault.Conflict, "identity_released", "this identity no longer leads to the account to switch to").At("switchTo")
		case root.IsZero():
			s.count(tx, "linked")
			return Result{Status: Linked}, s.claim(ctx, q, proven, a.id, own.Hash)
		case len(a.identities) > 0:
			return Result{}, claimed()
		}
		if result, err := s.offer(ctx, q, a, root, switchTo); err != nil || result.Status == Unconfirmed {
			return result, err
		}
		s.count(tx, "switched")
		return Result{Status: Switched}, s.reseat(ctx, tx, a, db.DeviceMoveParams{PlayerID: root, Via: &kind, HomeID: a.id})
	})
}

func readCaller(ctx context.Context, q *db.Queries, caller token.Subject) (account, device, error) {
	a, err := readAccount(ctx, q, caller.Player)
	if err != nil {
		return a, device{}, err
	}
	own, err := a.deviceOf(caller)
	return a, own, err
}

func (s *Service) claim(ctx context.Context, q *db.Queries, proven db.IdentityRootParams, root id.ID, by []byte) error {
	inserted, err := q.IdentityClaim(ctx, db.IdentityClaimParams{Type: proven.Type, Subject: proven.Subject, PlayerID: root, LinkedBy: by, Now: s.frame.Clock.Now()})
	if err == nil && inserted == 0 {
		return errOvertaken
	}
	return err
}

func claimed() *fault.Error {
	return fault.New(fault.Conflict, "identity_claimed", "that leads to another account, and this one cannot be left while it has linked an identity")
}

// offer shows the account that a device would leave and the one that it would get, until switchTo names that one.
func (s *Service) offer(ctx context.Context, q *db.Queries, from account, to, switchTo id.ID) (result Result, err error) {
	if banned := s.players.Doors.Ban(to); banned != nil {
		return result, fault.New(fault.Conflict, "other_account_banned", "that leads to an account which is blocked").With(banned.Notice)
	}
	if switchTo == to {
		return result, nil
	}
	result.Status = Unconfirmed
	if result.Current, err = profile.Summarise(ctx, q, from.id); err == nil {
		result.Other, err = profile.Summarise(ctx, q, to)
	}
	return result, err
}

// reseat moves the one device of an account.
func (s *Service) reseat(ctx context.Context, tx *pg.Tx, from account, move db.DeviceMoveParams) error {
	move.Hash = from.devices[0].Hash
	q := db.New(tx)
	if err := s.tie(ctx, q, [][]byte{move.Hash}, func() error { return q.DeviceMove(ctx, move) }); err != nil {
		return fmt.Errorf("move a device: %w", err)
	}
	if _, err := s.players.SignOut(ctx, tx, from.id, player.AccountSwitched); err != nil {
		return err
	}
	// An activation that is under way may yet get the new epoch.
	if err := s.players.SignOutDevices(ctx, tx, []id.ID{from.devices[0].Tag}, player.AccountSwitched); err != nil {
		return err
	}
	return s.noteLeft(ctx, tx, from.id, move.PlayerID)
}
