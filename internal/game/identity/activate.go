package identity

import (
	"context"
	"errors"
	"fmt"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/game/player"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg"
	"github.com/guildhall/guildhall/internal/provider"
)

var errNotSeated = errors.New("the mini app has no account")

// Activate signs in the root of an identity, and creates an account for one that is unclaimed. The
// mini app that proves it is a peer like any device, so the identity is not released while it plays.
func (s *Service) Activate(ctx context.Context, kind string, proof provider.Proof, login player.Login) (player.Session, error) {
	if err := s.players.CheckPackage(login.Package); err != nil {
		return player.Session{}, err
	}
	proven, err := s.verify(ctx, kind, proof)
	if err != nil {
		return player.Session{}, err
	}
	var created id.ID
	miniApp := s.players.MiniApp(kind, proven.Subject, login)
	for range attempts {
		session, err := s.players.Resume(ctx, miniApp, errNotSeated)
		if !errors.Is(err, errNotSeated) {
			session.Created = session.Player.ID == created
			return session, err
		}
		if created, err = change(ctx, s, func(tx *pg.Tx) (id.ID, error) { return s.seat(ctx, tx, proven, miniApp) }); err != nil {
			return player.Session{}, err
		}
	}
	return player.Session{}, fault.Retry(errOvertaken)
}

// seat returns the account, if it had to create one.
func (s *Service) seat(ctx context.Context, tx *pg.Tx, proven db.IdentityRootParams, miniApp player.Device) (created id.ID, err error) {
	q := db.New(tx)
	root, err := lockWith(ctx, q, id.ID{}, func() (id.ID, error) { return q.IdentityRoot(ctx, proven) })
	if err != nil {
		return created, err
	}
	if root.IsZero() {
		if created, err = s.players.Create(ctx, tx, miniApp); err != nil || created.IsZero() {
			return created, err
		}
		if err := s.claim(ctx, q, proven, created, miniApp.Hash); err != nil {
			return created, err
		}
		root = created
	}
	if err := q.MiniAppSeat(ctx, db.MiniAppSeatParams{Hash: miniApp.Hash, PlayerID: root, Package: miniApp.Package, Via: proven.Type}); err != nil {
		return created, fmt.Errorf("seat a mini app: %w", err)
	}
	return created, s.noteLeft(ctx, tx, root)
}
