package player

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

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

// Origin is where a player comes from. An account keeps that of its first activation.
type Origin struct {
	Package  string `json:"package"`
	Country  string `json:"country,omitzero"`
	Platform string `json:"platform,omitzero"`
	Build    string `json:"build,omitzero"`
}

// Login is what an activation says of itself. A device keeps that of its last.
type Login struct {
	Origin
	Language, Address string
	Inviter           id.ID
}

// Device is one activation of a device, or of what stands in for one.
type Device struct {
	Hash []byte
	Login
	// closed, if set, is the answer where the device has no account yet.
	closed error
}

type owner struct {
	Profile
	epoch   int64
	tag     id.ID
	said    string
	created bool
}

// Activate signs in the account of a device and package, and creates it if there is none.
func (s *Service) Activate(ctx context.Context, deviceID string, login Login) (Session, error) {
	if err := s.CheckPackage(login.Package); err != nil {
		return Session{}, err
	}
	d := newDevice(s.hash(deviceID, login.Package), login)
	d.closed = s.openToNewcomers(d)
	return s.signIn(ctx, d)
}

// CheckPackage refuses a bundle id that the game does not have.
func (s *Service) CheckPackage(bundle string) error {
	if allowed := s.rules.Only().Packages; len(allowed) > 0 && !slices.Contains(allowed, bundle) {
		return fault.New(fault.Forbidden, "unknown_package", "this game does not accept that package").At("package")
	}
	return nil
}

// MiniApp returns the device that stands for a person's account at a provider. No package is
// empty, so no device id has its hash.
func (s *Service) MiniApp(provider, subject string, login Login) Device {
	return newDevice(s.hash(provider+":"+subject, ""), login)
}

// Resume is Activate for a device that must have an account already. Otherwise it returns unknown.
func (s *Service) Resume(ctx context.Context, d Device, unknown error) (Session, error) {
	d.closed = unknown
	return s.signIn(ctx, d)
}

func newDevice(hash []byte, login Login) Device {
	login.Country, login.Platform = strings.ToUpper(login.Country), strings.ToLower(login.Platform)
	login.Language = strings.ToLower(strings.ReplaceAll(login.Language, "_", "-"))
	return Device{Hash: hash, Login: login}
}

func (s *Service) hash(deviceID, bundle string) []byte {
	sum := sha256.Sum256(slices.Concat(s.salt, []byte(bundle), []byte{0}, []byte(deviceID)))
	return sum[:]
}

func (d Device) client() token.Client { return token.Client{Package: d.Package, Version: d.Build} }

// says is the login as DeviceOwners writes the last one.
func (d Device) says() string {
	return d.Platform + " " + d.Build + " " + d.Language + " " + d.Country + " " + d.Address
}

func (s *Service) signIn(ctx context.Context, d Device) (Session, error) {
	found, err := s.activations.Do(ctx, d)
	if err == nil {
		err = s.Doors.Build(found.ID, d.client())
	}
	if err != nil {
		return Session{}, err
	}
	rules := s.rules.Only()
	if !d.Inviter.IsZero() && s.frame.Clock.Now().Sub(found.CreatedAt) <= time.Duration(rules.InviteWindow) {
		if _, err := s.invitations.Do(ctx, invitation{found.ID, d.Inviter}); err != nil {
			return Session{}, err
		}
	}
	if rules.SingleSession && !found.created {
		if found.epoch, err = s.takeovers.Do(ctx, found.ID); err != nil {
			return Session{}, err
		}
	}
	tokens := s.issue(token.Subject{Player: found.ID, Session: token.NewSession(found.tag), Epoch: found.epoch}.On(d.client()))
	if banned := s.Doors.Ban(found.ID); banned != nil {
		banned.Notice.Token = tokens.Access
		return Session{Player: found.Profile}, banned
	}
	return Session{tokens, found.Profile, found.created}, nil
}

// activate only reads, unless a device is new or says something new.
func (s *Service) activate(ctx context.Context, devices []Device) (owners []batch.Result[owner], err error) {
	q, owners := db.New(s.frame.DB.Batch), make([]batch.Result[owner], len(devices))
	// In a rush of newcomers the lookup would find nobody. Creating finds those who do have an account.
	if !s.rush.Load() || slices.ContainsFunc(devices, func(d Device) bool { return d.closed != nil }) {
		if err := findOwners(ctx, q, devices, owners); err != nil {
			return nil, err
		}
	}
	var unknown []int
	for i, d := range devices {
		if owners[i].Value.ID.IsZero() {
			if owners[i].Err = d.closed; d.closed == nil {
				unknown = append(unknown, i)
			}
		}
	}
	if unknown != nil {
		if owners, err = s.createAll(ctx, devices, unknown, owners); err != nil {
			return nil, err
		}
	}
	s.rush.Store(len(owners) > 1 && !slices.ContainsFunc(owners, func(found batch.Result[owner]) bool { return !found.Value.created }))
	return owners, describe(ctx, q, devices, owners)
}

// describe stores what the devices say, where that has changed.
func describe(ctx context.Context, q *db.Queries, devices []Device, owners []batch.Result[owner]) error {
	var changed db.DevicesDescribeParams
	for i, d := range devices {
		if found := owners[i].Value; !found.ID.IsZero() && !found.created && found.said != d.says() {
			d.addTo(&changed)
		}
	}
	if changed.Devices == nil {
		return nil
	}
	if err := q.DevicesDescribe(ctx, changed); err != nil {
		return fmt.Errorf("describe devices: %w", err)
	}
	return nil
}

func (d Device) addTo(rows *db.DevicesDescribeParams) {
	rows.Devices = append(rows.Devices, d.Hash)
	rows.Platforms = append(rows.Platforms, d.Platform)
	rows.Builds = append(rows.Builds, d.Build)
	rows.Languages = append(rows.Languages, d.Language)
	rows.Countries = append(rows.Countries, d.Country)
	rows.Addresses = append(rows.Addresses, d.Address)
}

// findOwners fills in the owners of those devices that have one.
func findOwners(ctx context.Context, q *db.Queries, devices []Device, owners []batch.Result[owner]) error {
	rows, err := q.DeviceOwners(ctx, batch.Column(devices, func(d Device) []byte { return d.Hash }))
	if err != nil {
		return fmt.Errorf("look up devices: %w", err)
	}
	for _, row := range rows {
		owners[row.Position-1] = batch.Result[owner]{Value: owner{
			Profile: Profile{row.ID, row.Nickname, row.CreatedAt, row.DeleteAt}, epoch: row.SessionEpoch, tag: row.Tag, said: row.Said,
		}}
	}
	return nil
}
