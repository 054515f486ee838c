package settings

import (
	"context"
	"net/http"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/ops/action"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/input"
)

// Actions is what operators can do with settings.
type Actions struct {
	List     *action.Action[struct{}, SettingList]
	Get      *action.Action[Key, Setting]
	History  *action.Action[HistoryRequest, History]
	Put      *action.Action[Replacement, Written]
	Schedule *action.Action[Publication, Scheduled]
	Delete   *action.Action[Deletion, Written]
	// Apply writes several settings at once, and Diff shows what that would change.
	Apply, Diff *action.Action[Bundle, Plan]
}

// Document is a setting as a file or a request gives it.
type Document struct {
	Key
	Value input.Raw `json:"value"`
}

// Expectation keeps two people from overwriting each other.
type Expectation struct {
	ExpectedVersion *int64 `json:"expectedVersion,omitzero" minimum:"0" doc:"Refuse unless this is the version in force; 0 for none."`
}

// Replacement asks to write one setting.
type Replacement struct {
	Document
	Expectation
	Cause
}

// Deletion asks to remove one setting.
type Deletion struct {
	Key
	Cause
}

type rollback struct {
	Key
	Version int64 `json:"version" minimum:"1" doc:"The version whose value is written again."`
	Expectation
	Cause
}

// Written is the version of a setting after a write.
type Written struct {
	Version int64 `json:"version"`
}

// Bundle is settings that are written together or not at all.
type Bundle struct {
	Settings []Document `json:"settings"`
	Cause
}

// Plan holds the settings of a bundle that differ from those in force.
type Plan struct {
	Changes []Change `json:"changes"`
}

func (s *Store) declareActions(r *action.Registry) {
	// These roles get in; each kind then has its own readers and editors.
	read := func(name, summary, path string) action.Spec {
		return action.Spec{Name: name, Summary: summary, Method: http.MethodGet, Path: path, Roles: staff.Everyone()}
	}
	write := func(name, summary, method, path string) action.Spec {
		return action.Spec{Name: name, Summary: summary, Method: method, Path: path, Roles: []staff.Role{staff.LiveOps, staff.Release}}
	}
	const one = "/config/{kind}/{name}"
	action.Declare(r, read("config.kinds", "List the kinds of setting", "/config-kinds"), s.listKinds)
	s.List = action.Declare(r, read("config.list", "List the settings in force", "/config"), s.list)
	s.Get = action.Declare(r, read("config.get", "Read a setting", one), s.get)
	s.History = action.Declare(r, read("config.history", "List a setting's versions", one+"/versions"), s.history)
	s.Put = action.Declare(r, write("config.put", "Write a setting", http.MethodPut, one), s.put)
	s.Delete = action.Declare(r, write("config.delete", "Delete a setting", http.MethodDelete, one), s.delete)
	s.Apply = action.Declare(r, write("config.apply", "Write several settings, all or none", http.MethodPut, "/config"), s.apply)
	diff := write("config.diff", "Show what writing several settings would change", http.MethodPost, "/config-diff")
	diff.Preview = true
	s.Diff = action.Declare(r, diff, s.diff)

	back := write("config.rollback", "Roll a setting back to an earlier version", http.MethodPost, one+"/versions/{version}/rollback")
	back.On = "setting-versions"
	action.Declare(r, back, s.rollBack)
	later := write("config.schedule", "Write a setting at a set time", http.MethodPost, one+"/schedule")
	later.KeyOptional = true
	s.Schedule = action.Declare(r, later, s.schedule)
	cancel := write("config.cancel", "Cancel a scheduled change", http.MethodDelete, "/scheduled-changes/{id}")
	cancel.On, cancel.While = "scheduled-changes", []string{"pending"}
	action.Declare(r, cancel, s.unschedule)

	action.Declare(r, write("pauses.pause", "Pause a setting or a kind of job", http.MethodPut, "/pauses/{kind}/{name}"), s.pause)
	resume := write("pauses.resume", "Resume a setting or a kind of job", http.MethodDelete, "/pauses/{kind}/{name}")
	resume.On = "pauses"
	action.Declare(r, resume, s.resume)
}

// Write is Put as a part of another action.
func (s *Store) Write(ctx context.Context, call *action.Call, in *Replacement) (Written, error) {
	return s.put(ctx, call, in)
}

// WriteAll is Apply as a part of another action.
func (s *Store) WriteAll(ctx context.Context, call *action.Call, in *Bundle) (Plan, error) {
	return s.apply(ctx, call, in)
}

func (s *Store) put(ctx context.Context, call *action.Call, in *Replacement) (Written, error) {
	return s.writeOne(ctx, call, in.Cause, edit{Key: in.Key, value: in.Value, expectedVersion: in.ExpectedVersion})
}

func (s *Store) delete(ctx context.Context, call *action.Call, in *Deletion) (Written, error) {
	written, err := s.writeOne(ctx, call, in.Cause, edit{Key: in.Key})
	if err == nil && written.Version == 0 {
		err = notFound(in.Key)
	}
	return written, err
}

func (s *Store) rollBack(ctx context.Context, call *action.Call, in *rollback) (Written, error) {
	if err := s.checkEdit(call.Actor, in.Key); err != nil {
		return Written{}, err
	}
	rows, err := db.New(call.Tx).SettingHistory(ctx, db.SettingHistoryParams{Kind: in.Kind, Name: in.Name, Before: in.Version + 1, Most: 1})
	if err != nil {
		return Written{}, err
	}
	if len(rows) == 0 || rows[0].Version != in.Version {
		return Written{}, fault.New(fault.NotFound, "version_not_found", "%s has no version %d", in.Key, in.Version).At("version")
	}
	return s.writeOne(ctx, call, in.Cause, edit{Key: in.Key, value: rows[0].Value, expectedVersion: in.ExpectedVersion})
}

func (s *Store) writeOne(ctx context.Context, call *action.Call, cause Cause, e edit) (Written, error) {
	d, err := s.write(ctx, call, cause, []edit{e})
	if err != nil {
		return Written{}, err
	}
	return Written{d.after.entries[e.Key].version}, nil
}

func (s *Store) apply(ctx context.Context, call *action.Call, in *Bundle) (Plan, error) {
	d, err := s.write(ctx, call, in.Cause, in.edits())
	return Plan{d.changes()}, err
}

func (s *Store) diff(ctx context.Context, call *action.Call, in *Bundle) (Plan, error) {
	d, err := s.rehearse(ctx, call, in.edits())
	return Plan{d.changes()}, err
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
