package settings

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/ops/action"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/input"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

const codeConflict = "version_conflict"

// edit is one setting to write, or to delete if it has no value.
type edit struct {
	Key
	value           input.Raw
	expectedVersion *int64
	// force counts the edit as a change even if the value is the one in force.
	force bool
	// field is where this edit stands in the request, for errors.
	field string
}

// Change is what happens to one setting.
type Change struct {
	Key
	Version int64     `json:"version" doc:"The version that the change creates."`
	Before  input.Raw `json:"before"`
	After   input.Raw `json:"after"`
	Major   string    `json:"major,omitzero" doc:"Why it needs a notice, if it does."`
}

// draft is the settings as they would be after some edits.
type draft struct {
	before, after *Snapshot
	edits         []edit // Those that change something.
	majors        map[Key]string
}

// write makes all the edits or none. An edit that changes nothing makes no new version.
func (s *Store) write(ctx context.Context, call *action.Call, cause Cause, edits []edit) (draft, error) {
	d, err := s.prepare(ctx, call, edits)
	if err != nil || len(d.edits) == 0 {
		return d, err
	}
	if err := s.authorise(ctx, call, cause, d); err != nil {
		return d, err
	}
	return d, s.store(ctx, call, cause.Because(), d)
}

// authorise asks of a change what its weight calls for: a notice, or a second person.
func (s *Store) authorise(ctx context.Context, call *action.Call, cause Cause, d draft) error {
	if err := cause.check(d.changes()); err != nil {
		return err
	}
	versions := batch.Column(d.changes(), func(c Change) string { return fmt.Sprintf("version %d of %s", c.Version-1, c.Key) })
	if err := call.RestsOn(strings.Join(versions, ", ")); err != nil {
		return err
	}
	var promised []action.Payout
	for _, key := range d.after.keys() { // All of them, since one setting can raise what another's formula gives.
		promised = append(promised, s.kinds[key.Kind].promises(key, d.before, d.after)...)
	}
	if err := call.Pays(ctx, promised); err != nil {
		return err
	}
	return s.announce(ctx, call, cause.Notice, d.changes())
}

func (s *Store) store(ctx context.Context, call *action.Call, reason string, d draft) error {
	rows := db.SettingsInsertParams{Author: call.Actor.Name, Reason: reason, Now: call.Now}
	for _, change := range d.changes() {
		rows.Kinds = append(rows.Kinds, change.Kind)
		rows.Names = append(rows.Names, change.Name)
		rows.Versions = append(rows.Versions, change.Version)
		rows.Contents = append(rows.Contents, change.After)
		call.Changed(change.String(), change.Before, change.After)
	}
	if err := db.New(call.Tx).SettingsInsert(ctx, rows); err != nil {
		return fmt.Errorf("store settings: %w", err)
	}
	return s.commit(ctx, call.Tx, d.after)
}

// commit has every process move to the next snapshot once tx has committed, and this one at once.
func (s *Store) commit(ctx context.Context, tx *pg.Tx, next *Snapshot) error {
	if err := db.New(tx).SettingsBumpRevision(ctx); err != nil {
		return fmt.Errorf("raise the settings' revision: %w", err)
	}
	tx.OnCommit(func() { s.adopt(next) })
	return nil
}

// rehearse is prepare under a savepoint that is undone, since the kinds' hooks write as well as check.
func (s *Store) rehearse(ctx context.Context, call *action.Call, edits []edit) (draft, error) {
	savepoint, err := call.Tx.Begin(ctx)
	if err != nil {
		return draft{}, fmt.Errorf("set a savepoint: %w", err)
	}
	d, err := s.prepare(ctx, &action.Call{Tx: &pg.Tx{Tx: savepoint}, Actor: call.Actor}, edits)
	if err != nil {
		return draft{}, err
	}
	return d, savepoint.Rollback(ctx)
}

// prepare checks the edits, and runs their kinds' hooks in the call's transaction.
func (s *Store) prepare(ctx context.Context, call *action.Call, edits []edit) (draft, error) {
	if err := s.Hold(ctx, call.Tx); err != nil {
		return draft{}, err
	}
	before := s.Snapshot()
	d := draft{before: before, after: before.next(), majors: map[Key]string{}}
	seen := map[Key]bool{}
	for _, e := range edits {
		if seen[e.Key] {
			return d, fault.Field(e.field, "%s is given twice", e.Key)
		}
		seen[e.Key] = true
		if err := s.stage(&d, call.Actor, e); err != nil {
			return d, fault.Under(e.field, err)
		}
	}
	if err := s.checkReferences(d); err != nil {
		return d, err
	}
	for _, e := range d.edits {
		if err := s.kinds[e.Kind].changed(ctx, call.Tx, e.Name, before.entries[e.Key].value, d.after.entries[e.Key].value); err != nil {
			return d, e.locate(err)
		}
	}
	return d, nil
}

func (s *Store) stage(d *draft, actor staff.Actor, e edit) error {
	if err := s.checkEdit(actor, e.Key); err != nil {
		return err
	}
	former := d.before.entries[e.Key]
	next, err := s.parse(e.Key, e.value)
	if err != nil {
		return fault.Under("value", err)
	}
	if bytes.Equal(next.encoded, former.encoded) && former.problem == "" && !e.force {
		return nil
	}
	if want := e.expectedVersion; want != nil && *want != former.version && (*want != 0 || former.value != nil) {
		return fault.New(fault.Conflict, codeConflict, "%s is at version %d", e.Key, former.version).At("expectedVersion")
	}
	if next.value == nil && d.before.paused[e.Key] {
		return fault.New(fault.Conflict, "setting_paused", "%s is paused, and may be holding work; resume it first", e.Key)
	}
	next.version = former.version + 1
	d.after.entries[e.Key] = next
	d.edits, d.majors[e.Key] = append(d.edits, e), s.kinds[e.Kind].major(former.value, next.value)
	return nil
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
		changes[i] = Change{Key: e.Key, Version: after.version, Before: d.before.entries[e.Key].encoded, After: after.encoded, Major: d.majors[e.Key]}
	}
	return changes
}
