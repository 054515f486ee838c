package player

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/id"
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
	if err := s.Check(subject); err != nil {
		return token.Subject{}, err
	}
	s.frame.Stats.Seen(subject.Player)
	return subject, nil
}

// Check returns an error once a session has ended. One that is held for long must be checked within every token.DenyFor.
func (s *Service) Check(subject token.Subject) error {
	if reason, denied := s.denied.Denies(subject); denied {
		return SignedOut(Ending(reason))
	}
	return nil
}

// Refresh returns new tokens for the same session, which may have moved to another version. The old
// refresh token lasts until its own expiry, so a lost reply locks nobody out.
func (s *Service) Refresh(ctx context.Context, refreshToken, version string) (Tokens, error) {
	subject, ok := s.signer.VerifyRefresh(refreshToken)
	if !ok {
		return Tokens{}, SignedOut("")
	}
	client := subject.Client()
	client.Version = cmp.Or(version, client.Version)
	if _, err := s.refreshes.Do(ctx, subject); err != nil {
		return Tokens{}, err
	}
	if err := s.Doors.Build(subject.Player, client); err != nil {
		return Tokens{}, err
	}
	if banned := s.Doors.Ban(subject.Player); banned != nil {
		return Tokens{}, banned
	}
	return s.issue(subject.On(client)), nil
}

func (s *Service) issue(subject token.Subject) Tokens {
	s.frame.Stats.Seen(subject.Player)
	return Tokens{subject, s.signer.Issue(subject), s.signer.IssueRefresh(subject, time.Duration(s.rules.Only().SessionLifetime))}
}

func (s *Service) checkRefreshes(ctx context.Context, subjects []token.Subject) ([]batch.Result[struct{}], error) {
	return checkSessions(ctx, db.New(s.frame.DB.Batch), subjects)
}

// checkSessions fails those that have ended.
func checkSessions(ctx context.Context, q *db.Queries, subjects []token.Subject) ([]batch.Result[struct{}], error) {
	rows, err := q.SessionsEnded(ctx, db.SessionsEndedParams{
		Players:  batch.Column(subjects, func(s token.Subject) id.ID { return s.Player }),
		Sessions: batch.Column(subjects, func(s token.Subject) id.ID { return s.Session }),
		Devices:  batch.Column(subjects, func(s token.Subject) id.ID { return token.Device(s.Session) }),
		Epochs:   batch.Column(subjects, func(s token.Subject) int64 { return s.Epoch }),
	})
	if err != nil {
		return nil, fmt.Errorf("check sessions: %w", err)
	}
	return batch.Column(rows, func(row db.SessionsEndedRow) (result batch.Result[struct{}]) {
		if row.Ended {
			result.Err = SignedOut(Ending(row.Reason))
		}
		return result
	}), nil
}
