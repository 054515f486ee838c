package player

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/token"
)

// Session is the result of signing in.
type Session struct {
	Tokens
	Player  Profile
	Created bool
}

type device struct {
	hash   []byte
	bundle string
}

type owner struct {
	Profile
	epoch   int64
	created bool
}

// Activate signs in the account of a device and package, and creates it if there is none.
func (s *Service) Activate(ctx context.Context, deviceID, bundle string) (Session, error) {
	if allowed := s.rules.Only().Packages; len(allowed) > 0 && !slices.Contains(allowed, bundle) {
		return Session{}, fault.New(fault.Forbidden, "unknown_package", "this game does not accept that package").At("package")
	}
	hash := sha256.Sum256(slices.Concat(s.salt, []byte(bundle), []byte{0}, []byte(deviceID)))
	found, err := s.activations.Do(ctx, device{hash[:], bundle})
	if err != nil {
		return Session{}, err
	}
	if found.created {
		s.created.Inc()
	}
	tokens, err := s.issue(token.Subject{Player: found.ID, Session: id.New(), Epoch: found.epoch})
	return Session{tokens, found.Profile, found.created}, err
}

// activate only reads, unless a device is new.
func (s *Service) activate(ctx context.Context, devices []device) ([]batch.Result[owner], error) {
	q, owners := db.New(s.frame.DB.Batch), make([]batch.Result[owner], len(devices))
	unknown, err := findOwners(ctx, q, devices, owners)
	if err != nil || len(unknown) == 0 {
		return owners, err
	}

	rows := db.PlayersCreateParams{Now: s.frame.Clock.Now()}
	for _, i := range unknown {
		player := id.New()
		rows.Devices = append(rows.Devices, devices[i].hash)
		rows.Packages = append(rows.Packages, devices[i].bundle)
		rows.IDs = append(rows.IDs, player)
		rows.Nicknames = append(rows.Nicknames, "Player-"+player.String()[30:])
	}
	created, err := q.PlayersCreate(ctx, rows)
	if err != nil {
		return nil, fmt.Errorf("create players: %w", err)
	}
	if created < int64(len(unknown)) {
		// Another transaction claimed some of the devices first.
		if missing, err := findOwners(ctx, q, devices, owners); err != nil || len(missing) > 0 {
			return nil, fault.Retry(errors.Join(err, errors.New("a device that was just claimed cannot be read")))
		}
	}
	for n, i := range unknown {
		if found := owners[i].Value.ID; found.IsZero() || found == rows.IDs[n] {
			owners[i].Value = owner{Profile: Profile{rows.IDs[n], rows.Nicknames[n], rows.Now}, created: true}
		}
	}
	return owners, nil
}

// findOwners fills in the owners of the devices, and returns the positions of those without one.
func findOwners(ctx context.Context, q *db.Queries, devices []device, owners []batch.Result[owner]) (unknown []int, err error) {
	rows, err := q.DeviceOwners(ctx, batch.Column(devices, func(d device) []byte { return d.hash }))
	if err != nil {
		return nil, fmt.Errorf("look up devices: %w", err)
	}
	for _, row := range rows {
		owners[row.Position-1].Value = owner{Profile: Profile{row.ID, row.Nickname, row.CreatedAt}, epoch: row.SessionEpoch}
	}
	for i := range owners {
		if owners[i].Value.ID.IsZero() {
			unknown = append(unknown, i)
		}
	}
	return unknown, nil
}
