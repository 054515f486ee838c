package player

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/token"
)

// errClaimedMeanwhile means that another process created the device's account during the statement.
var errClaimedMeanwhile = errors.New("the device was claimed by another transaction")

// Session is the result of signing in.
type Session struct {
	Token        string
	RefreshToken string
	Player       Profile
	Created      bool
}

type activation struct {
	device   [sha256.Size]byte
	bundle   string
	newID    id.ID
	nickname string
	refresh  refreshToken
}

// Activate signs in the account of a device and package, and creates it if there is none.
func (s *Service) Activate(ctx context.Context, deviceID, bundle string) (Session, error) {
	if allowed := s.rules.Only().Packages; len(allowed) > 0 && !slices.Contains(allowed, bundle) {
		return Session{}, fault.New(fault.Forbidden, "unknown_package", "this game does not accept that package").At("package")
	}
	a := &activation{bundle: bundle, newID: id.New(), refresh: newRefreshToken()}
	a.device = sha256.Sum256(slices.Concat(s.salt, []byte(bundle), []byte{0}, []byte(deviceID)))
	a.nickname = "Player-" + a.newID.String()[30:]

	session, err := s.activations.Do(ctx, a)
	if errors.Is(err, errClaimedMeanwhile) {
		session, err = s.activations.Do(ctx, a)
	}
	if err != nil {
		return Session{}, err
	}
	if session.Created {
		s.created.Inc()
	}
	a.refresh.Player = session.Player.ID
	session.RefreshToken = a.refresh.String()
	session.Token, err = s.signer.Issue(token.Subject{Player: session.Player.ID, Session: a.refresh.Session})
	return session, err
}

func (s *Service) activate(ctx context.Context, requests []*activation) ([]batch.Result[Session], error) {
	rows, err := db.New(s.frame.DB.Batch).PlayersActivate(ctx, db.PlayersActivateParams{
		Devices:        batch.Column(requests, func(a *activation) []byte { return a.device[:] }),
		Packages:       batch.Column(requests, func(a *activation) string { return a.bundle }),
		NewIDs:         batch.Column(requests, func(a *activation) id.ID { return a.newID }),
		Nicknames:      batch.Column(requests, func(a *activation) string { return a.nickname }),
		SessionIDs:     batch.Column(requests, func(a *activation) id.ID { return a.refresh.Session }),
		SecretHashes:   batch.Column(requests, func(a *activation) []byte { return a.refresh.hash() }),
		SessionSeconds: time.Duration(s.rules.Only().SessionLifetime).Seconds(),
		Now:            s.frame.Clock.Now(),
	})
	if err != nil {
		return nil, fmt.Errorf("activate devices: %w", err)
	}
	opened := make(map[id.ID]Profile, len(rows))
	for _, row := range rows {
		opened[row.SessionID] = Profile{ID: row.PlayerID, Nickname: row.Nickname, CreatedAt: row.CreatedAt}
	}
	return batch.Column(requests, func(a *activation) batch.Result[Session] {
		profile, ok := opened[a.refresh.Session]
		if !ok {
			return batch.Result[Session]{Err: errClaimedMeanwhile}
		}
		return batch.Result[Session]{Value: Session{Player: profile, Created: profile.ID == a.newID}}
	}), nil
}
