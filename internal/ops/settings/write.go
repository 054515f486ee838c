package settings

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/ops/action"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/input"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

// edit is one setting to write, or to delete if it has no value.
type edit struct {
	Key
	value           input.Raw
	expectedVersion *int64
	// field is where this edit stands in the request, for errors.
	field string
}

// Change is what happens to one setting.
type Change struct {
	Key
	Version int64     `json:"version" doc:"The version that the change creates."`
	Before  input.Raw `json:"before"`
	After   input.Raw `json:"after"`
}

// draft is the settings as they would be after some edits.
type draft struct {
	before, after *Snapshot
	edits         []edit // Those that change something.
}

// write makes all the edits or none. An edit that changes nothing makes no new version.
func (s *Store) write(ctx context.Context, call *action.Call, reason string, edits []edit) (draft, error) {
	d, err := s.prepare(ctx, call.Tx, edits)
	if err != nil || len(d.edits) == 0 {
		return d, err
	}
	rows := db.SettingsInsertParams{Author: call.Actor.Name, Reason: reason, Now: call.Now}
	for _, change := range d.changes() {
		rows.Kinds = append(rows.Kinds, change.Kind)
		rows.Names = append(rows.Names, change.Name)
		rows.Versions = append(rows.Versions, change.Version)
		rows.Contents = append(rows.Contents, change.After)
		call.Changed(change.String(), change.Before, change.After)
	}
	q := db.New(call.Tx)
	if err := q.SettingsInsert(ctx, rows); err != nil {
		return d, fmt.Errorf("store settings: %w", err)
	}
	if err := q.SettingsBumpRevision(ctx); err != nil {
		return d, fmt.Errorf("raise the settings' revision: %w", err)
	}
	call.Tx.OnCommit(func() { s.adopt(d.after) })
	return d, nil
}

// prepare checks the edits, and runs their kinds' hooks in tx.
func (s *Store) prepare(ctx context.Context, tx *pg.Tx, edits []edit) (draft, error) {
	if err := s.Hold(ctx, tx); err != nil {
		return draft{}, err
	}
	before := s.Snapshot()
	d := draft{before: before, after: &Snapshot{revision: before.revision + 1, entries: maps.Clone(before.entries)}}
	seen := map[Key]bool{}
	for _, e := range edits {
		if seen[e.Key] {
			return d, fault.Field(e.field, "%s is given twice", e.Key)
		}
		seen[e.Key] = true
		if err := s.stage(&d, e); err != nil {
			return d, fault.Under(e.field, err)
		}
	}
	if err := s.checkReferences(d); err != nil {
		return d, err
	}
	for _, e := range d.edits {
		if err := s.kinds[e.Kind].changed(ctx, tx, e.Name, before.entries[e.Key].value, d.after.entries[e.Key].value); err != nil {
			return d, e.locate(err)
		}
	}
	return d, nil
}

func (s *Store) stage(d *draft, e edit) error {
	if err := s.checkKey(e.Key); err != nil {
		return err
	}
	former := d.before.entries[e.Key]
	next, err := s.parse(e.Key, e.value)
	if err != nil {
		return fault.Under("value", err)
	}
	if bytes.Equal(next.encoded, former.encoded) && former.problem == "" {
		return nil
	}
	if want := e.expectedVersion; want != nil && *want != former.version && (*want != 0 || former.value != nil) {
		return fault.New(fault.Conflict, "version_conflict", "%s is at version %d", e.Key, former.version).At("expectedVersion")
	}
	next.version = former.version + 1
	d.after.entries[e.Key] = next
	d.edits = append(d.edits, e)
	return nil
}

func (s *Store) checkKey(key Key) error {
	kind := s.kinds[key.Kind]
	if kind == nil {
		return fault.New(fault.NotFound, "unknown_kind", "expected one of %s", strings.Join(s.kindNames(), ", ")).At("kind")
	}
	if _, single, _ := kind.describe(); single && key.Name != OnlyName {
		return fault.Field("name", "the one setting of this kind is named %s", OnlyName)
	}
	return fault.Under("name", input.CheckName(key.Name))
}

func (s *Store) checkReferences(d draft) error {
	for _, e := range d.edits {
		if err := s.kinds[e.Kind].refers(d.after.entries[e.Key].value, d.after); err != nil {
			return e.locate(err)
		}
	}
	for _, key := range d.after.keys() {
		err := s.kinds[key.Kind].refers(d.after.entries[key].value, d.after)
		if refusal, ok := errors.AsType[*fault.Error](err); ok {
			return fault.New(fault.Conflict, "setting_in_use", "this would break %s: %s", key, refusal.Detail())
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (e edit) locate(err error) error {
	if e.value != nil {
		err = fault.Under("value", err)
	}
	return fault.Under(e.field, err)
}

func (d draft) changes() []Change {
	changes := make([]Change, len(d.edits))
	for i, e := range d.edits {
		after := d.after.entries[e.Key]
		changes[i] = Change{Key: e.Key, Version: after.version, Before: d.before.entries[e.Key].encoded, After: after.encoded}
	}
	return changes
}
