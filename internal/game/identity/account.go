package identity

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/game/player"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg"
	"github.com/guildhall/guildhall/internal/platform/token"
)

const attempts = 20

// errOvertaken means that what a change read before it had its locks is no longer true.
var errOvertaken = errors.New("other changes to this identity kept getting in first")

type device = db.AccountDevicesRow

// account is the ways into one player.
type account struct {
	id         id.ID
	devices    []device
	identities []db.AccountIdentitiesRow
	hasCode    bool
}

func readAccount(ctx context.Context, q *db.Queries, player id.ID) (a account, err error) {
	a.id = player
	if a.devices, err = q.AccountDevices(ctx, player); err == nil {
		a.identities, err = q.AccountIdentities(ctx, player)
	}
	if err == nil {
		a.hasCode, err = q.RecoveryCodeExists(ctx, player)
	}
	if err != nil {
		return a, fmt.Errorf("read an account's devices and identities: %w", err)
	}
	return a, nil
}

// deviceOf fails if the session's device has left the account since the session was checked.
func (a account) deviceOf(caller token.Subject) (device, error) {
	i := slices.IndexFunc(a.devices, func(d device) bool { return token.Device(d.Tag) == token.Device(caller.Session) })
	if i < 0 {
		return device{}, player.SignedOut("")
	}
	return a.devices[i], nil
}

func (a account) identity(kind string) *db.AccountIdentitiesRow {
	if i := slices.IndexFunc(a.identities, func(linked db.AccountIdentitiesRow) bool { return linked.Type == kind }); i >= 0 {
		return &a.identities[i]
	}
	return nil
}

// peersBy counts the devices that joined by an identity or, for "", the account's own.
func (a account) peersBy(kind string) (peers int) {
	for _, d := range a.devices {
		if d.Via == kind {
			peers++
		}
	}
	return peers
}

// canBeLeft reports whether the account's device may take another for good. No identity may be left
// behind, and a mini app takes its own along.
func (a account) canBeLeft() bool {
	return len(a.identities) == 0 || len(a.identities) == 1 && len(a.devices) == 1 && a.devices[0].MiniApp
}

// lockWith locks the caller's account and the one that find names, which is zero if there is none.
func lockWith(ctx context.Context, q *db.Queries, caller id.ID, find func() (id.ID, error)) (other id.ID, err error) {
	if other, err = find(); err != nil && !pg.NoRows(err) {
		return other, err
	}
	if _, err := q.PlayersLock(ctx, []id.ID{caller, other}); err != nil {
		return other, fmt.Errorf("lock accounts: %w", err)
	}
	again, err := find()
	switch {
	case err != nil && !pg.NoRows(err):
		return other, err
	case again != other:
		return other, errOvertaken
	}
	return other, nil
}

// change runs work in a transaction, and again while it is overtaken.
func change[T any](ctx context.Context, s *Service, work func(*pg.Tx) (T, error)) (result T, err error) {
	for range attempts {
		if result, err = pg.InTxValue(ctx, s.frame.DB.Main, work); !errors.Is(err, errOvertaken) {
			return result, err
		}
	}
	return result, fault.Retry(err)
}

// evict takes devices off an account. Each goes back to the account that it had before, or starts afresh.
func (s *Service) evict(ctx context.Context, tx *pg.Tx, from id.ID, devices []device, why player.Ending) error {
	q, hashes := db.New(tx), batch.Column(devices, func(d device) []byte { return d.Hash })
	err := s.tie(ctx, q, hashes, func() error {
		if err := q.DevicesSendHome(ctx, hashes); err != nil {
			return err
		}
		return q.DevicesDrop(ctx, db.DevicesDropParams{Hashes: hashes, PlayerID: from})
	})
	if err != nil {
		return fmt.Errorf("take devices off an account: %w", err)
	}
	return s.players.SignOutDevices(ctx, tx, batch.Column(devices, func(d device) id.ID { return d.Tag }), why)
}

// tie notes the accounts that devices have before and after a move, by which a shared device is told.
func (s *Service) tie(ctx context.Context, q *db.Queries, hashes [][]byte, move func() error) error {
	ties := db.DevicesTieParams{Hashes: hashes, Now: s.frame.Clock.Now()}
	if err := q.DevicesTie(ctx, ties); err != nil {
		return err
	}
	if err := move(); err != nil {
		return err
	}
	return q.DevicesTie(ctx, ties)
}

// vacate leaves an account with no device, and none that would return to it.
func (s *Service) vacate(ctx context.Context, tx *pg.Tx, account id.ID, why player.Ending) error {
	q := db.New(tx)
	// First, so that a device which is returning at this moment is among those read next.
	if err := q.DevicesForgetHome(ctx, account); err != nil {
		return fmt.Errorf("cut a peer from its former account: %w", err)
	}
	devices, err := q.AccountDevices(ctx, account)
	if err != nil {
		return fmt.Errorf("read devices: %w", err)
	}
	return s.evict(ctx, tx, account, devices, why)
}

func (s *Service) noteLeft(ctx context.Context, tx *pg.Tx, accounts ...id.ID) error {
	return db.New(tx).AccountsNoteLeft(ctx, db.AccountsNoteLeftParams{IDs: accounts, Now: s.frame.Clock.Now()})
}
