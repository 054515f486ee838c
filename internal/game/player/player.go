// Package player keeps accounts, their sessions and their profiles.
package player

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/maypok86/otter/v2"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/game"
	"github.com/guildhall/guildhall/internal/ops/settings"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/clock"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/token"
)

// Rules is the setting players/default.
type Rules struct {
	Packages          []string       `json:"packages,omitzero" doc:"The bundle ids that may activate. Any, if empty."`
	NicknameMaxLength int            `json:"nicknameMaxLength,omitzero" minimum:"1" maximum:"64" doc:"In characters as people see them."`
	SessionLifetime   clock.Duration `json:"sessionLifetime,omitzero" doc:"How long an unused refresh token lasts."`
}

// Profile is a player as that player sees it.
type Profile struct {
	ID        id.ID
	Nickname  string
	CreatedAt time.Time
}

// Service is the players of one game.
type Service struct {
	frame  game.Frame
	rules  *settings.Kind[Rules]
	signer *token.Signer
	salt   []byte

	activations *batch.Group[*activation, Session]
	refreshes   *batch.Group[refreshToken, struct{}]
	profiles    *batch.Group[[]id.ID, []Profile]

	denied  *token.Denylist
	horizon atomic.Int64

	nicknames *otter.Cache[id.ID, string]
	renames   atomic.Uint64

	created prometheus.Counter
}

// New declares the feature.
func New(ctx context.Context, frame game.Frame, signer *token.Signer) (*Service, error) {
	salt, err := db.New(frame.DB.Main).DeviceSalt(ctx)
	if err != nil {
		return nil, fmt.Errorf("read the device salt: %w", err)
	}
	s := &Service{
		frame: frame, signer: signer, salt: salt, denied: token.NewDenylist(), nicknames: newNicknameCache(),
		created: frame.Metrics.NewCounter(prometheus.CounterOpts{Name: "players_created_total", Help: "New accounts."}),
		rules: settings.Declare(frame.Settings, settings.Spec[Rules]{
			Kind: "players", Summary: "Activation, sessions and nicknames", Single: true,
			Default: Rules{NicknameMaxLength: 24, SessionLifetime: clock.Duration(30 * 24 * time.Hour)},
			Prepare: func(_ string, rules *Rules) error {
				if time.Duration(rules.SessionLifetime) < token.Lifetime {
					return fault.Field("sessionLifetime", "expected at least 1h")
				}
				return nil
			},
		}),
	}
	s.activations = batch.New(batch.Config[*activation, Session]{
		Run: s.activate, Key: func(a *activation) id.ID { return id.ID(a.device[:]) },
	})
	s.refreshes = batch.New(batch.Config[refreshToken, struct{}]{
		Run: s.extend, Key: func(t refreshToken) id.ID { return t.Player },
	})
	s.profiles = batch.New(batch.Config[[]id.ID, []Profile]{
		Run: s.readProfiles, Size: func(ids []id.ID) int { return len(ids) * profileBytes },
	})
	s.declareActions()
	frame.Jobs.Every("sessions.prune", 24*time.Hour, db.New(frame.DB.Main).SessionsPrune)
	frame.Invariants.Declare("every player has a device", (*db.Queries).CheckPlayersHaveDevices)
	return s, nil
}

// Reset forgets what was cached, after a time in which another process may have served the game.
func (s *Service) Reset() {
	s.horizon.Store(0)
	s.nicknames.InvalidateAll()
	s.renames.Add(1)
}

// NotFound is the error for a player who does not exist.
func NotFound(player id.ID) *fault.Error {
	return fault.New(fault.NotFound, "player_not_found", "there is no player %s", player)
}
