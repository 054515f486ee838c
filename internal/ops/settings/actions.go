package settings

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/ops/action"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/input"
	"github.com/guildhall/guildhall/internal/platform/page"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

// Document is a setting as a file or a request gives it.
type Document struct {
	Key
	Value input.Raw `json:"value"`
}

// Setting is a setting in force.
type Setting struct {
	Document
	Version int64 `json:"version"`
}

// SettingList holds settings, by kind and name.
type SettingList struct {
	Settings []Setting `json:"settings"`
}

// Replacement asks to write one setting.
type Replacement struct {
	Document
	ExpectedVersion *int64 `json:"expectedVersion,omitzero" minimum:"0" doc:"Refuse unless this is the version in force; 0 for none."`
	action.Why
}

// Deletion asks to remove one setting.
type Deletion struct {
	Key
	action.Why
}

// Written is the version of a setting after a write.
type Written struct {
	Version int64 `json:"version"`
}

// Bundle is settings that are written together or not at all.
type Bundle struct {
	Settings []Document `json:"settings"`
	action.Why
}

// Plan holds the settings of a bundle that differ from those in force.
type Plan struct {
	Changes []Change `json:"changes"`
}

type historyRequest struct {
	Key
	page.Request
}

type settingHistory struct {
	Versions []settingVersion `json:"versions"`
	Next     string           `json:"next,omitzero"`
}

type settingVersion struct {
	Version   int64     `json:"version"`
	Value     input.Raw `json:"value" doc:"Null for a deletion."`
	Author    string    `json:"author"`
	Reason    string    `json:"reason"`
	CreatedAt time.Time `json:"createdAt"`
}

type kindList struct {
	Kinds []kindInfo `json:"kinds"`
}

type kindInfo struct {
	Kind    string    `json:"kind"`
	Summary string    `json:"summary"`
	Single  bool      `json:"single" doc:"Whether the kind has one setting, named default."`
	Schema  input.Raw `json:"schema" doc:"The JSON Schema of its values."`
}

func (s *Store) declareActions(r *action.Registry) {
	read := func(name, summary, path string) action.Spec {
		return action.Spec{Name: name, Summary: summary, Method: http.MethodGet, Path: path, Roles: staff.Readers()}
	}
	write := func(name, summary, method, path string) action.Spec {
		return action.Spec{Name: name, Summary: summary, Method: method, Path: path, Roles: []staff.Role{staff.LiveOps}}
	}
	const one = "/config/{kind}/{name}"
	action.Declare(r, read("config.kinds", "List the kinds of setting", "/config-kinds"), s.listKinds)
	action.Declare(r, read("config.list", "List the settings in force", "/config"), s.list)
	action.Declare(r, read("config.get", "Read a setting", one), s.get)
	action.Declare(r, read("config.history", "List a setting's versions", one+"/versions"), history)
	action.Declare(r, write("config.put", "Write a setting", http.MethodPut, one), s.put)
	s.Delete = action.Declare(r, write("config.delete", "Delete a setting", http.MethodDelete, one), s.delete)
	s.Apply = action.Declare(r, write("config.apply", "Write several settings, all or none", http.MethodPut, "/config"), s.apply)
	diff := write("config.diff", "Show what writing several settings would change", http.MethodPost, "/config-diff")
	diff.Preview = true
	s.Diff = action.Declare(r, diff, s.diff)
}

// All returns the settings in force.
func (s *Store) All() []Setting {
	snapshot := s.Snapshot()
	return batch.Column(snapshot.keys(), snapshot.setting)
}

func (s *Snapshot) setting(key Key) Setting {
	return Setting{Document{key, s.entries[key].encoded}, s.entries[key].version}
}

func (s *Store) listKinds(context.Context, *action.Call, *struct{}) (list kindList, err error) {
	for _, name := range s.kindNames() {
		summary, single, of := s.kinds[name].describe()
		registry := huma.NewMapRegistry("#/$defs/", huma.DefaultSchemaNamer)
		root := huma.Schema{Ref: registry.Schema(of, true, "").Ref, Extensions: map[string]any{"$defs": registry}}
		schema, err := root.MarshalJSON()
		if err != nil {
			return list, fmt.Errorf("encode the schema of %s: %w", name, err)
		}
		list.Kinds = append(list.Kinds, kindInfo{name, summary, single, schema})
	}
	return list, nil
}

// list and get poll first, so that an operator sees at once what a command just wrote.
func (s *Store) list(ctx context.Context, call *action.Call, _ *struct{}) (SettingList, error) {
	err := s.poll(ctx, call.Tx)
	return SettingList{s.All()}, err
}

func (s *Store) get(ctx context.Context, call *action.Call, key *Key) (Setting, error) {
	if err := cmp.Or(s.checkKey(*key), s.poll(ctx, call.Tx)); err != nil {
		return Setting{}, err
	}
	setting := s.Snapshot().setting(*key)
	if _, single, _ := s.kinds[key.Kind].describe(); single && setting.Value == nil {
		defaults, err := s.parse(*key, input.Raw("{}"))
		setting.Value = defaults.encoded
		return setting, err
	}
	if setting.Value == nil {
		return setting, notFound(*key)
	}
	return setting, nil
}

func history(ctx context.Context, call *action.Call, in *historyRequest) (settingHistory, error) {
	before, err := page.Position(in.Request, int64(math.MaxInt64))
	if err != nil {
		return settingHistory{}, err
	}
	rows, err := db.New(call.Tx).SettingHistory(ctx, db.SettingHistoryParams{Kind: in.Kind, Name: in.Name, Before: before, Most: in.Fetch()})
	rows, next := page.Cut(rows, in.Limit, func(row db.SettingHistoryRow) int64 { return row.Version })
	return settingHistory{Next: next, Versions: batch.Column(rows, func(row db.SettingHistoryRow) settingVersion {
		return settingVersion{row.Version, row.Value, row.Author, row.Reason, row.CreatedAt}
	})}, err
}

func (s *Store) put(ctx context.Context, call *action.Call, in *Replacement) (Written, error) {
	return s.writeOne(ctx, call, in.Reason, edit{Key: in.Key, value: in.Value, expectedVersion: in.ExpectedVersion})
}

func (s *Store) delete(ctx context.Context, call *action.Call, in *Deletion) (Written, error) {
	written, err := s.writeOne(ctx, call, in.Reason, edit{Key: in.Key})
	if err == nil && written.Version == 0 {
		err = notFound(in.Key)
	}
	return written, err
}

func (s *Store) writeOne(ctx context.Context, call *action.Call, reason string, e edit) (Written, error) {
	d, err := s.write(ctx, call, reason, []edit{e})
	if err != nil {
		return Written{}, err
	}
	return Written{d.after.entries[e.Key].version}, nil
}

func (s *Store) apply(ctx context.Context, call *action.Call, in *Bundle) (Plan, error) {
	d, err := s.write(ctx, call, in.Reason, in.edits())
	return Plan{d.changes()}, err
}

func (s *Store) diff(ctx context.Context, call *action.Call, in *Bundle) (Plan, error) {
	// The kinds' hooks write as well as check, so they run under a savepoint that is undone.
	savepoint, err := call.Tx.Begin(ctx)
	if err != nil {
		return Plan{}, fmt.Errorf("set a savepoint: %w", err)
	}
	d, err := s.prepare(ctx, &pg.Tx{Tx: savepoint}, in.edits())
	if err != nil {
		return Plan{}, err
	}
	return Plan{d.changes()}, savepoint.Rollback(ctx)
}

func (b *Bundle) edits() []edit {
	edits := make([]edit, len(b.Settings))
	for i, document := range b.Settings {
		edits[i] = edit{Key: document.Key, value: document.Value, field: fault.Item("settings", i)}
	}
	return edits
}

func notFound(key Key) error {
	return fault.New(fault.NotFound, "setting_not_found", "there is no setting %s", key)
}
