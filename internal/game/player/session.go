package player

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
	"time"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg"
	"github.com/guildhall/guildhall/internal/platform/token"
)

// refreshToken owes nothing to the game's secret, so it outlives a rotation.
type refreshToken struct {
	token.Subject
	secret [16]byte
}

func newRefreshToken() refreshToken {
	t := refreshToken{Subject: token.Subject{Session: id.New()}}
	rand.Read(t.secret[:])
	return t
}

func parseRefreshToken(text string) (refreshToken, bool) {
	raw, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil || len(raw) != 48 {
		return refreshToken{}, false
	}
	return refreshToken{token.Subject{Player: id.ID(raw), Session: id.ID(raw[16:])}, [16]byte(raw[32:])}, true
}

func (t refreshToken) String() string {
	return base64.RawURLEncoding.EncodeToString(slices.Concat(t.Player[:], t.Session[:], t.secret[:]))
}

func (t refreshToken) hash() []byte {
	sum := sha256.Sum256(t.secret[:])
	return sum[:]
}

// Authenticate returns whom an access token stands for.
func (s *Service) Authenticate(accessToken string) (token.Subject, error) {
	subject, err := s.signer.Verify(accessToken)
	if err == nil && s.denied.Has(subject.Session) {
		return token.Subject{}, signedOut()
	}
	return subject, err
}

// Refresh returns a new access token and extends the session. The refresh token stays the same,
// so a lost reply locks nobody out.
func (s *Service) Refresh(ctx context.Context, text string) (id.ID, string, error) {
	refresh, ok := parseRefreshToken(text)
	if !ok {
		return id.ID{}, "", signedOut()
	}
	if _, err := s.refreshes.Do(ctx, refresh); err != nil {
		return id.ID{}, "", err
	}
	accessToken, err := s.signer.Issue(refresh.Subject)
	return refresh.Player, accessToken, err
}

func (s *Service) extend(ctx context.Context, requests []refreshToken) ([]batch.Result[struct{}], error) {
	live, err := db.New(s.frame.DB.Batch).SessionsExtend(ctx, db.SessionsExtendParams{
		Players:        batch.Column(requests, func(t refreshToken) id.ID { return t.Player }),
		IDs:            batch.Column(requests, func(t refreshToken) id.ID { return t.Session }),
		SecretHashes:   batch.Column(requests, refreshToken.hash),
		SessionSeconds: time.Duration(s.rules.Only().SessionLifetime).Seconds(),
	})
	if err != nil {
		return nil, fmt.Errorf("extend sessions: %w", err)
	}
	return batch.Column(requests, func(t refreshToken) (result batch.Result[struct{}]) {
		if !slices.Contains(live, t.Player) {
			result.Err = signedOut()
		}
		return result
	}), nil
}

// Logout ends a session: its refresh token and all its access tokens.
func (s *Service) Logout(ctx context.Context, subject token.Subject) error {
	return s.frame.DB.Main.InTx(ctx, func(tx *pg.Tx) error {
		_, err := s.revoke(ctx, tx, subject)
		return err
	})
}

// revoke ends the subject's session, or all the player's if it names none, and counts them.
func (s *Service) revoke(ctx context.Context, tx *pg.Tx, subject token.Subject) (int, error) {
	ended, err := db.New(tx).SessionsRevoke(ctx, db.SessionsRevokeParams{
		PlayerID: subject.Player, SessionID: subject.Session, Seconds: token.DenyFor.Seconds(),
	})
	if err != nil {
		return 0, fmt.Errorf("end sessions: %w", err)
	}
	tx.OnCommit(func() { s.denied.Add(ended) })
	return len(ended), nil
}

// Poll learns of sessions that were ended elsewhere, or before this process started.
func (s *Service) Poll(ctx context.Context) error {
	since := s.horizon.Load()
	revoked, err := db.New(s.frame.DB.Main).RevocationsSince(ctx, since)
	if err != nil {
		return fmt.Errorf("read ended sessions: %w", err)
	}
	s.denied.Add(revoked.IDs)
	s.horizon.CompareAndSwap(since, revoked.Horizon)
	return nil
}

func signedOut() error {
	return fault.New(fault.Unauthenticated, "signed_out", "this session has ended; activate again")
}
