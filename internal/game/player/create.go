package player

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/jobs"
	"github.com/guildhall/guildhall/internal/ops/settings"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

var errClaimLost = errors.New("a device that was just claimed cannot be read")

// Create makes an account for a device, in the caller's transaction. It returns the zero id if the
// device has got one meanwhile.
func (s *Service) Create(ctx context.Context, tx *pg.Tx, d Device) (id.ID, error) {
	if err := s.openToNewcomers(d); err != nil {
		return id.ID{}, err
	}
	owners, err := s.createAndPublish(ctx, tx, []Device{d}, []int{0}, make([]batch.Result[owner], 1))
	if errors.Is(err, errClaimLost) {
		return id.ID{}, nil // And has left it again.
	}
	if err != nil || !owners[0].Value.created {
		return id.ID{}, err
	}
	tx.OnCommit(s.created.Inc)
	return owners[0].Value.ID, nil
}

func (s *Service) openToNewcomers(d Device) error {
	if err := s.Doors.Build(id.ID{}, d.client()); err != nil {
		return err
	}
	return s.rules.Running(settings.OnlyName)
}

// createAll is one statement unless someone subscribes to new players.
func (s *Service) createAll(ctx context.Context, devices []Device, unknown []int, owners []batch.Result[owner]) (results []batch.Result[owner], err error) {
	if err := s.notePackages(ctx, devices, unknown); err != nil {
		return nil, err
	}
	if pool := s.frame.DB.Batch; s.Arrivals.Wanted() {
		results, err = pg.InTxValue(ctx, pool, func(tx *pg.Tx) ([]batch.Result[owner], error) {
			return s.createAndPublish(ctx, tx, devices, unknown, slices.Clone(owners))
		})
	} else {
		results, err = s.create(ctx, db.New(pool), devices, unknown, owners)
	}
	for _, result := range results {
		if result.Value.created && err == nil {
			s.created.Inc()
		}
	}
	return results, err
}

func (s *Service) createAndPublish(ctx context.Context, tx *pg.Tx, devices []Device, unknown []int, owners []batch.Result[owner]) ([]batch.Result[owner], error) {
	results, err := s.create(ctx, db.New(tx), devices, unknown, owners)
	if err != nil || !s.Arrivals.Wanted() {
		return results, err
	}
	var events []jobs.Event[Origin]
	for i, d := range devices {
		if player := results[i].Value; player.created {
			events = append(events, jobs.Event[Origin]{ID: id.Derive("created:" + player.ID.String()), Player: player.ID, Payload: d.Origin})
		}
	}
	return results, s.Arrivals.Publish(ctx, tx, events)
}

// create makes a player for each device at the unknown positions, and fills in their owners.
func (s *Service) create(ctx context.Context, q *db.Queries, devices []Device, unknown []int, owners []batch.Result[owner]) ([]batch.Result[owner], error) {
	var said db.DevicesDescribeParams
	for _, i := range unknown {
		devices[i].addTo(&said)
	}
	rows := db.PlayersCreateParams{
		Now: s.frame.Clock.Now(), Devices: said.Devices, Platforms: said.Platforms, Builds: said.Builds,
		Languages: said.Languages, Countries: said.Countries, Addresses: said.Addresses,
		Packages: batch.Column(unknown, func(i int) string { return devices[i].Package }),
		IDs:      batch.Column(unknown, func(int) id.ID { return id.New() }),
	}
	rows.Nicknames = batch.Column(rows.IDs, func(player id.ID) string { return "Player-" + player.String()[30:] })
	created, err := q.PlayersCreate(ctx, rows)
	if err != nil {
		return nil, fmt.Errorf("create players: %w", err)
	}
	if created < int64(len(unknown)) {
		// Another transaction claimed some of the devices first.
		if err := findOwners(ctx, q, devices, owners); err != nil {
			return nil, fault.Retry(err)
		}
		if slices.ContainsFunc(unknown, func(i int) bool { return owners[i].Value.ID.IsZero() }) {
			return nil, fault.Retry(errClaimLost)
		}
	}
	for n, i := range unknown {
		if player, found := rows.IDs[n], owners[i].Value.ID; found.IsZero() || found == player {
			owners[i].Value = owner{Profile: Profile{ID: player, Nickname: rows.Nicknames[n], CreatedAt: rows.Now}, tag: player, created: true}
		}
	}
	return owners, nil
}

// notePackages keeps the names that a search by device id has to try.
func (s *Service) notePackages(ctx context.Context, devices []Device, unknown []int) error {
	var names []string
	for _, i := range unknown {
		if !s.packages.Get(devices[i].Package) {
			names = append(names, devices[i].Package)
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
