package player

import (
	"context"
	"fmt"
	"time"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg"
	"github.com/guildhall/guildhall/internal/platform/token"
)

// Tokens is what a signed-in device holds.
type Tokens struct {
	Subject         token.Subject
	Access, Refresh string
}

// Authenticate returns whom an access token stands for.
func (s *Service) Authenticate(accessToken string) (token.Subject, error) {
	subject, err := s.signer.Verify(accessToken)
	if err != nil {
		return token.Subject{}, err
	}
	if s.denied.Denies(subject) {
		return token.Subject{}, signedOut()
	}
	s.frame.Stats.Seen(subject.Player)
	return subject, nil
}

// Refresh returns new tokens for the same session. The old refresh token lasts until its own
// expiry, so a lost reply locks nobody out.
func (s *Service) Refresh(ctx context.Context, refreshToken string) (Tokens, error) {
	subject, ok := s.signer.VerifyRefresh(refreshToken)
	if !ok {
		return Tokens{}, signedOut()
	}
	live, err := s.refreshes.Do(ctx, subject)
	if err != nil {
		return Tokens{}, err
	}
	if !live {
		return Tokens{}, signedOut()
	}
	return s.issue(subject)
}

func (s *Service) issue(subject token.Subject) (Tokens, error) {
	s.frame.Stats.Seen(subject.Player)
	access, err := s.signer.Issue(subject)
	return Tokens{subject, access, s.signer.IssueRefresh(subject, time.Duration(s.rules.Only().SessionLifetime))}, err
}

func (s *Service) areLive(ctx context.Context, subjects []token.Subject) ([]batch.Result[bool], error) {
	live, err := db.New(s.frame.DB.Batch).SessionsLive(ctx, db.SessionsLiveParams{
		Players:  batch.Column(subjects, func(s token.Subject) id.ID { return s.Player }),
		Sessions: batch.Column(subjects, func(s token.Subject) id.ID { return s.Session }),
		Epochs:   batch.Column(subjects, func(s token.Subject) int64 { return s.Epoch }),
	})
	if err != nil {
		return nil, fmt.Errorf("check sessions: %w", err)
	}
	return batch.Column(live, func(live bool) batch.Result[bool] { return batch.Result[bool]{Value: live} }), nil
}

// Logout ends a session: all its refresh tokens and access tokens.
func (s *Service) Logout(ctx context.Context, subject token.Subject) error {
	return s.frame.DB.Main.InTx(ctx, func(tx *pg.Tx) error {
		return s.revoke(ctx, tx, token.Revocation{ID: subject.Session, Epoch: subject.Epoch})
	})
}

// signOut ends all of a player's sessions, by starting a new epoch.
func (s *Service) signOut(ctx context.Context, tx *pg.Tx, player id.ID) error {
	epoch, err := db.New(tx).PlayerNextEpoch(ctx, player)
	if pg.NoRows(err) {
		return NotFound(player)
	} else if err != nil {
		return fmt.Errorf("start a new epoch: %w", err)
	}
	return s.revoke(ctx, tx, token.Revocation{ID: player, Epoch: epoch - 1})
}

func (s *Service) revoke(ctx context.Context, tx *pg.Tx, revocation token.Revocation) error {
	if err := db.New(tx).RevocationInsert(ctx, db.RevocationInsertParams(revocation)); err != nil {
		return fmt.Errorf("store a revocation: %w", err)
	}
	tx.OnCommit(func() { s.denied.Add(revocation) })
	return nil
}

// Poll learns of sessions that were ended elsewhere, or before this process started.
func (s *Service) Poll(ctx context.Context) error {
	since := s.horizon.Load()
	found, err := db.New(s.frame.DB.Main).RevocationsSince(ctx, db.RevocationsSinceParams{Since: since, Seconds: token.DenyFor.Seconds()})
	if err != nil {
		return fmt.Errorf("read revocations: %w", err)
	}
	revocations := make([]token.Revocation, len(found.IDs))
	for i := range revocations {
		revocations[i] = token.Revocation{ID: found.IDs[i], Epoch: found.Epochs[i]}
	}
	s.denied.Add(revocations...)
	s.horizon.CompareAndSwap(since, found.Horizon)
	return nil
}

func (s *Service) pruneRevocations(ctx context.Context) error {
	return db.New(s.frame.DB.Main).RevocationsPrune(ctx, (token.MaxRefreshLifetime + token.DenyFor).Seconds())
}

func signedOut() error {
	return fault.New(fault.Unauthenticated, "signed_out", "this session has ended; activate again")
}
