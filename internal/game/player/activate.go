package player

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/jobs"
	"github.com/guildhall/guildhall/internal/ops/settings"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg"
	"github.com/guildhall/guildhall/internal/platform/token"
)

// Session is the result of signing in.
type Session struct {
	Tokens
	Player  Profile
	Created bool
}

// Origin is where a player comes from. An account keeps that of its first activation.
type Origin struct {
	Package  string `json:"package"`
	Country  string `json:"country,omitzero"`
	Platform string `json:"platform,omitzero"`
	Build    string `json:"build,omitzero"`
}

type device struct {
	hash []byte
	Origin
}

type owner struct {
	Profile
	epoch   int64
	created bool
}

// Activate signs in the account of a device and package, and creates it if there is none.
func (s *Service) Activate(ctx context.Context, deviceID string, origin Origin) (Session, error) {
	if allowed := s.rules.Only().Packages; len(allowed) > 0 && !slices.Contains(allowed, origin.Package) {
		return Session{}, fault.New(fault.Forbidden, "unknown_package", "this game does not accept that package").At("package")
	}
	origin.Country, origin.Platform = strings.ToUpper(origin.Country), strings.ToLower(origin.Platform)
	found, err := s.activations.Do(ctx, device{s.hash(deviceID, origin.Package), origin})
	if err != nil {
		return Session{}, err
	}
	if found.created {
		s.created.Inc()
	}
	tokens, err := s.issue(token.Subject{Player: found.ID, Session: id.New(), Epoch: found.epoch})
	return Session{tokens, found.Profile, found.created}, err
}

func (s *Service) hash(deviceID, bundle string) []byte {
	sum := sha256.Sum256(slices.Concat(s.salt, []byte(bundle), []byte{0}, []byte(deviceID)))
	return sum[:]
}

// activate only reads, unless a device is new.
func (s *Service) activate(ctx context.Context, devices []device) ([]batch.Result[owner], error) {
	pool, owners := s.frame.DB.Batch, make([]batch.Result[owner], len(devices))
	unknown, err := findOwners(ctx, db.New(pool), devices, owners)
	if err != nil || len(unknown) == 0 {
		return owners, err
	}
	if paused := s.rules.Running(settings.OnlyName); paused != nil {
		for _, i := range unknown {
			owners[i].Err = paused
		}
		return owners, nil
	}
	if err := s.notePackages(ctx, devices); err != nil {
		return nil, err
	}
	if !s.Arrivals.Wanted() {
		return create(ctx, db.New(pool), s.frame.Clock.Now(), devices, unknown, owners)
	}
	return pg.InTxValue(ctx, pool, func(tx *pg.Tx) ([]batch.Result[owner], error) {
		results, err := create(ctx, db.New(tx), s.frame.Clock.Now(), devices, unknown, slices.Clone(owners))
		if err != nil {
			return nil, err
		}
		var events []jobs.Event[Origin]
		for i, result := range results {
			if player := result.Value.ID; result.Value.created {
				events = append(events, jobs.Event[Origin]{ID: id.Derive("created:" + player.String()), Player: player, Payload: devices[i].Origin})
			}
		}
		return results, s.Arrivals.Publish(ctx, tx, events)
	})
}

// notePackages keeps the names that a search by device id has to try.
func (s *Service) notePackages(ctx context.Context, devices []device) error {
	var names []string
	for _, d := range devices {
		if !s.packages.Get(d.Package) {
			names = append(names, d.Package)
		}
	}
	if names == nil {
		return nil
	}
	if err := db.New(s.frame.DB.Batch).PackagesInsert(ctx, names); err != nil {
		return fmt.Errorf("note packages: %w", err)
	}
	for _, name := range names {
		s.packages.Set(name, true, s.packages.Version())
	}
	return nil
}

// create makes a player for each device at the unknown positions, and fills in their owners.
func create(ctx context.Context, q *db.Queries, now time.Time, devices []device, unknown []int, owners []batch.Result[owner]) ([]batch.Result[owner], error) {
	rows := db.PlayersCreateParams{Now: now}
	for _, i := range unknown {
		player := id.New()
		rows.Devices = append(rows.Devices, devices[i].hash)
		rows.Packages = append(rows.Packages, devices[i].Package)
		rows.Countries = append(rows.Countries, devices[i].Country)
		rows.Platforms = append(rows.Platforms, devices[i].Platform)
		rows.Builds = append(rows.Builds, devices[i].Build)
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
