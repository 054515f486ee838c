package push

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/clock"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg"
	"github.com/guildhall/guildhall/internal/platform/token"
)

const apns = "apns"

var (
	apnsToken = regexp.MustCompile(`^([0-9a-f]{2})+$`)
	fcmToken  = regexp.MustCompile(`^[\w:.-]{16,}$`)
)

// Address is where a provider reaches a device.
type Address struct{ Provider, Token string }

// Device is what a device says of itself as it registers.
type Device struct {
	Address
	Sandbox            bool
	Language, Timezone string
}

// canonical spells a token one way, so that it has one owner.
func (a Address) canonical() (Address, error) {
	if a.Provider != apns {
		if !fcmToken.MatchString(a.Token) {
			return a, fault.Field("token", "expected an FCM registration token")
		}
		return a, nil
	}
	if a.Token = strings.ToLower(a.Token); len(a.Token) < 32 || len(a.Token) > 512 || !apnsToken.MatchString(a.Token) {
		return a, fault.Field("token", "expected the bytes of an APNs device token as hex digits, with no spaces or brackets")
	}
	return a, nil
}

// Register gives a token to the caller for as long as their session lasts, and reports whether its
// provider is configured. It is kept in any case, since a game may ship before its keys do.
func (s *Service) Register(ctx context.Context, caller token.Subject, device Device) (configured bool, err error) {
	if device.Address, err = device.canonical(); err != nil {
		return false, err
	}
	if _, err := clock.Zone(device.Timezone); err != nil {
		device.Timezone = "" // Devices know names that this server does not, and that must not cost them every push.
	}
	return s.pushers[device.Provider] != nil, s.frame.DB.Main.InTx(ctx, func(tx *pg.Tx) error {
		q := db.New(tx)
		if err := q.PushPlayerPut(ctx, db.PushPlayerPutParams{Player: caller.Player}); err != nil {
			return fmt.Errorf("lock a player's tokens: %w", err)
		}
		if err := q.PushTokenPut(ctx, db.PushTokenPutParams{
			ID: id.New(), Provider: device.Provider, Token: device.Token, Sandbox: device.Sandbox, Language: device.Language, Timezone: device.Timezone,
			Player: caller.Player, Session: caller.Session, Epoch: caller.Epoch, Package: caller.Client().Package,
		}); err != nil {
			return fmt.Errorf("store a token: %w", err)
		}
		return q.PushTokensTrim(ctx, db.PushTokensTrimParams{Player: caller.Player, Most: s.limits.Only().MaxTokens})
	})
}

// Unregister forgets a token, if it is the player's.
func (s *Service) Unregister(ctx context.Context, player id.ID, address Address) (err error) {
	if address, err = address.canonical(); err != nil {
		return err
	}
	return db.New(s.frame.DB.Main).PushTokenDelete(ctx, db.PushTokenDeleteParams{Provider: address.Provider, Token: address.Token, Player: player})
}

// OptOut stops a player's pushes on every device, or lets them through again.
func (s *Service) OptOut(ctx context.Context, player id.ID, out bool) error {
	return db.New(s.frame.DB.Main).PushPlayerPut(ctx, db.PushPlayerPutParams{Player: player, OptedOut: &out})
}

// OptedOut reports whether a player wants no pushes.
func (s *Service) OptedOut(ctx context.Context, player id.ID) (bool, error) {
	return db.New(s.frame.DB.Main).PushOptedOut(ctx, player)
}

// liveTokens returns each player's tokens, latest first. It removes those whose sessions have ended.
func (s *Service) liveTokens(ctx context.Context, tx *pg.Tx, players []id.ID) (map[id.ID][]db.PushToken, error) {
	q := db.New(tx)
	rows, err := q.PushTokensGet(ctx, players)
	if err != nil {
		return nil, fmt.Errorf("read tokens: %w", err)
	}
	tokens := batch.Column(rows, func(row db.PushTokensGetRow) db.PushToken { return row.PushToken })
	sessions, err := q.SessionsEnded(ctx, db.SessionsEndedParams{
		Players:  batch.Column(tokens, func(t db.PushToken) id.ID { return t.PlayerID }),
		Sessions: batch.Column(tokens, func(t db.PushToken) id.ID { return t.SessionID }),
		Devices:  batch.Column(tokens, func(t db.PushToken) id.ID { return token.Device(t.SessionID) }),
		Epochs:   batch.Column(tokens, func(t db.PushToken) int64 { return t.Epoch }),
	})
	if err != nil {
		return nil, fmt.Errorf("check sessions: %w", err)
	}
	live, ended := make(map[id.ID][]db.PushToken, len(players)), retirements{reason: "signed_out"}
	for i, t := range tokens {
		if sessions[i].Ended || rows[i].LoggedOut {
			ended.add(t.ID, t.RegisteredAt)
		} else {
			live[t.PlayerID] = append(live[t.PlayerID], t)
		}
	}
	return live, s.retire(ctx, tx, ended)
}

// retirements is tokens to remove, each unless it has been registered since a time.
type retirements struct {
	db.PushTokensRetireParams
	reason string
}

func (r *retirements) add(token id.ID, since time.Time) {
	r.IDs, r.Since = append(r.IDs, token), append(r.Since, since)
}

func (s *Service) retire(ctx context.Context, tx *pg.Tx, tokens retirements) error {
	if len(tokens.IDs) == 0 {
		return nil
	}
	removed, err := db.New(tx).PushTokensRetire(ctx, tokens.PushTokensRetireParams)
	if err != nil {
		return fmt.Errorf("retire tokens: %w", err)
	}
	tx.OnCommit(func() { s.retired.WithLabelValues(tokens.reason).Add(float64(removed)) })
	return nil
}
