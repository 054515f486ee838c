package identity

import (
	"bytes"
	"context"
	"fmt"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/game/player"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg"
	"github.com/guildhall/guildhall/internal/platform/token"
)

// Fate is what an unlink does to the calling device.
type Fate string

// The fates.
const (
	Stays        Fate = "stays"
	Returns      Fate = "returns"
	StartsAfresh Fate = "starts_afresh"
)

// Parting is what an unlink does.
type Parting struct {
	Device Fate
	// Releases means that the identity is then free, and Strands that nothing leads to the account any more.
	Releases, Strands bool
}

// PreviewUnlink returns what Unlink would do now.
func (s *Service) PreviewUnlink(ctx context.Context, caller token.Subject, kind string) (Parting, error) {
	return change(ctx, s, func(tx *pg.Tx) (Parting, error) {
		parting, _, err := plan(ctx, db.New(tx), caller, kind)
		return parting, err
	})
}

// Unlink takes the calling device out of an identity. One that would strand the account must be confirmed.
func (s *Service) Unlink(ctx context.Context, caller token.Subject, kind string, confirmed bool) (Parting, error) {
	return change(ctx, s, func(tx *pg.Tx) (Parting, error) {
		q := db.New(tx)
		parting, own, err := plan(ctx, q, caller, kind)
		if err != nil {
			return parting, err
		}
		if parting.Strands && !confirmed {
			return parting, fault.New(fault.Conflict, "confirmation_required", "nothing would lead to this account any more, and its progress would be lost for good").At("confirm")
		}
		if parting.Releases {
			if err := q.IdentityRelease(ctx, db.IdentityReleaseParams{PlayerID: caller.Player, Type: kind}); err != nil {
				return parting, fmt.Errorf("release an identity: %w", err)
			}
		}
		if s.count(tx, "unlinked"); parting.Device == Stays {
			return parting, nil
		}
		if err := s.evict(ctx, tx, caller.Player, []device{own}, player.AccountSwitched); err != nil {
			return parting, err
		}
		return parting, s.noteLeft(ctx, tx, caller.Player)
	})
}

func plan(ctx context.Context, q *db.Queries, caller token.Subject, kind string) (Parting, device, error) {
	if _, err := q.PlayersLock(ctx, []id.ID{caller.Player}); err != nil {
		return Parting{}, device{}, fmt.Errorf("lock an account: %w", err)
	}
	a, own, err := readCaller(ctx, q, caller)
	if err != nil {
		return Parting{}, own, err
	}
	parting, err := a.parting(own, kind)
	return parting, own, err
}

// parting follows from who the members of the identity are: the account's own device, and the peers that joined by it.
func (a account) parting(own device, kind string) (Parting, error) {
	linked, peers, rooted := a.identity(kind), a.peersBy(kind), a.peersBy("") > 0
	switch {
	case linked == nil:
		return Parting{}, fault.New(fault.Conflict, "not_linked", "this account has no identity of that type")
	case own.Via == "" && peers > 0:
		return Parting{Device: StartsAfresh}, nil
	case own.Via == "":
		return Parting{Device: Stays, Releases: true}, nil
	case own.Via != kind && (peers > 0 || rooted && !bytes.Equal(linked.LinkedBy, own.Hash)):
		return Parting{}, fault.New(fault.Conflict, "not_a_member", "this device did not join by that identity; unlink it on one that did")
	case own.Via != kind:
		return Parting{Device: Stays, Releases: true}, nil
	case own.MiniApp && peers > 1:
		return Parting{}, fault.New(fault.Conflict, "identity_in_use", "this session signs in by that identity, and other devices still depend on it")
	}
	// A mini app would come straight back by an identity that is not released.
	parting := Parting{Device: StartsAfresh, Releases: peers == 1 && (!rooted || own.MiniApp)}
	if !own.HomeID.IsZero() {
		parting.Device = Returns
	}
	parting.Strands = len(a.devices) == 1 && len(a.identities) == 1 && !a.hasCode
	return parting, nil
}
