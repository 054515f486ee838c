package settings

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/ops/action"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/input"
	"github.com/guildhall/guildhall/internal/platform/page"
)

// Setting is a setting in force.
type Setting struct {
	Document
	Version int64 `json:"version"`
	Paused  bool  `json:"paused,omitzero"`
}

// SettingList holds settings, by kind and name.
type SettingList struct {
	Settings []Setting `json:"settings"`
}

// HistoryRequest asks for a page of a setting's versions.
type HistoryRequest struct {
	Key
	page.Request
}

// History is a page of a setting's versions, newest first.
type History struct {
	Versions []Version `json:"versions"`
	Next     string    `json:"next,omitzero"`
}

// Version is one write of a setting.
type Version struct {
	Version int64     `json:"version"`
	Value   input.Raw `json:"value" doc:"Null for a deletion."`
	Author  string    `json:"author"`
	Reason  string    `json:"reason"`
	// CreatedAt is by the game's clock.
	CreatedAt time.Time `json:"createdAt"`
}

type kindList struct {
	Kinds []kindSchema `json:"kinds"`
}

type kindSchema struct {
	Kind       string    `json:"kind"`
	Summary    string    `json:"summary"`
	Single     bool      `json:"single" doc:"Whether the kind has one setting, named default."`
	WhenPaused string    `json:"whenPaused" doc:"What pausing such a setting does."`
	Schema     input.Raw `json:"schema" doc:"The JSON Schema of its values."`
}

// All returns the settings in force.
func (s *Store) All() []Setting {
	snapshot := s.Snapshot()
	return batch.Column(snapshot.keys(), snapshot.setting)
}

func (s *Snapshot) setting(key Key) Setting {
	return Setting{Document{key, s.entries[key].encoded}, s.entries[key].version, s.paused[key]}
}

func (s *Store) listKinds(_ context.Context, call *action.Call, _ *struct{}) (list kindList, err error) {
	for _, kind := range s.Kinds(call.Actor) {
		registry := huma.NewMapRegistry("#/$defs/", huma.DefaultSchemaNamer)
		root := huma.Schema{Ref: registry.Schema(kind.of, true, "").Ref, Extensions: map[string]any{"$defs": registry}}
		schema, err := root.MarshalJSON()
		if err != nil {
			return list, fmt.Errorf("encode the schema of %s: %w", kind.Name, err)
		}
		list.Kinds = append(list.Kinds, kindSchema{kind.Name, kind.Summary, kind.Single, kind.WhenPaused, schema})
	}
	return list, nil
}

// list and get poll first, so that an operator sees at once what a command just wrote.
func (s *Store) list(ctx context.Context, call *action.Call, _ *struct{}) (SettingList, error) {
	err := s.PollOn(ctx, call.Tx)
	return SettingList{slices.DeleteFunc(s.All(), func(setting Setting) bool { return !s.kinds[setting.Kind].info().readableBy(call.Actor) })}, err
}

func (s *Store) get(ctx context.Context, call *action.Call, key *Key) (Setting, error) {
	if err := cmp.Or(s.checkRead(call.Actor, *key), s.PollOn(ctx, call.Tx)); err != nil {
		return Setting{}, err
	}
	setting := s.Snapshot().setting(*key)
	if s.kinds[key.Kind].info().Single && setting.Value == nil {
		defaults, err := s.parse(*key, input.Raw("{}"))
		setting.Value = defaults.encoded
		return setting, err
	}
	if setting.Value == nil {
		return setting, notFound(*key)
	}
	return setting, nil
}

func (s *Store) history(ctx context.Context, call *action.Call, in *HistoryRequest) (History, error) {
	before, err := page.Position(in.Request, int64(math.MaxInt64))
	if _, kindErr := s.Kind(call.Actor, in.Kind); err != nil || kindErr != nil {
		return History{}, cmp.Or(kindErr, err)
	}
	rows, err := db.New(call.Tx).SettingHistory(ctx, db.SettingHistoryParams{Kind: in.Kind, Name: in.Name, Before: before, Most: in.Fetch()})
	rows, next := page.Cut(rows, in.Limit, func(row db.SettingHistoryRow) int64 { return row.Version })
	return History{Next: next, Versions: batch.Column(rows, func(row db.SettingHistoryRow) Version {
		// As the setting itself is written, and not in the order that jsonb keeps.
		if e, err := s.parse(in.Key, row.Value); err == nil {
			row.Value = e.encoded
		}
		return Version{row.Version, row.Value, row.Author, row.Reason, row.CreatedAt}
	})}, err
}
