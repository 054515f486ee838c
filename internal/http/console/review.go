package console

import (
	"cmp"
	"errors"
	"net/http"
	"reflect"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/guildhall/guildhall/internal/http/console/form"
	"github.com/guildhall/guildhall/internal/ops/action"
	"github.com/guildhall/guildhall/internal/ops/approval"
	"github.com/guildhall/guildhall/internal/ops/settings"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/input"
	"github.com/guildhall/guildhall/internal/platform/page"
)

// release is what the review asks for.
type release struct {
	action.Why
	PublishAt *time.Time       `json:"publishAt,omitzero" doc:"Leave it empty to publish now."`
	Major     bool             `json:"major,omitzero" doc:"A major change needs a notice."`
	Notice    *settings.Notice `json:"notice,omitzero" doc:"It is kept, and sent to the operator channels."`
}

var releaseDecoder = input.NewDecoder(reflect.TypeFor[release]())

func (v *visit) review(e *editor) error {
	fromReview := e.reviewing
	e.reviewing = false
	if e.isNew && v.Settings.Snapshot().Has(e.key()) {
		return fault.Field("name", "%s exists already", e.key())
	}
	plan, err := run(v, v.Settings.Diff, settings.Bundle{Settings: []settings.Document{{Key: e.key(), Value: e.value}}})
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		local := *refusal
		local.Field = strings.TrimPrefix(refusal.Field, "settings[0].")
		return &local
	} else if err != nil {
		return err
	}
	if !e.isNew && e.base != e.current.Version {
		if e.overtaken, err = v.changesSince(e); err != nil {
			return err
		}
		e.base, v.status = e.current.Version, http.StatusConflict
	}
	if e.reviewing, e.release = true, form.New(releaseDecoder.Describe(), "", nil, v.zone()); fromReview {
		e.release = form.Read(releaseDecoder.Describe(), "", v.r.PostForm, v.zone())
	}
	if len(plan.Changes) > 0 {
		e.change = &plan.Changes[0]
	}
	if e.change != nil && e.change.Major != "" || e.release.Member("major").Text == "true" {
		e.release.Member("notice").Expand()
	}
	askReason(e.release)
	if !v.r.PostForm.Has("yaml") {
		return e.keepAsYAML()
	}
	return nil
}

func (v *visit) changesSince(e *editor) ([]diffLine, error) {
	var err error
	if e.history, err = run(v, v.Settings.History, settings.HistoryRequest{Key: e.key(), Request: page.Request{Limit: 1000}}); err != nil {
		return nil, err
	}
	var began input.Raw
	for _, version := range e.history.Versions {
		if version.Version == e.base {
			began = version.Value
		}
	}
	return append([]diffLine{}, diff(began, e.current.Value)...), nil
}

func (v *visit) publish(e *editor) (answered bool, err error) {
	var how release
	encoded, err := e.release.JSON()
	if err == nil {
		err = cmp.Or(requireReason(e.release), releaseDecoder.Decode(encoded, &how))
	}
	if err != nil {
		return false, err
	}
	change := settings.Replacement{
		Document: settings.Document{Key: e.key(), Value: e.value}, Expectation: settings.Expectation{ExpectedVersion: &e.base},
		Cause: settings.Cause{Why: how.Why, Major: how.Major, Notice: how.Notice},
	}
	ran, next := v.Settings.Put.Name, settingPath(e.key())
	if how.PublishAt == nil {
		_, err = run(v, v.Settings.Put, change)
	} else if encoded, err = json.Marshal(settings.Publication{Replacement: change, PublishAt: *how.PublishAt}); err == nil {
		ran, next = v.Settings.Schedule.Name, "/tables/scheduled-changes"
		_, err = v.Settings.Schedule.Serve(v.ctx(), action.Request{Actor: v.actor, Key: e.requestKey, Input: encoded})
	}
	switch {
	case fault.Is(err, approval.CodePending):
		return true, v.showHeld(err)
	case err != nil:
		return false, v.renewKey(err, &e.requestKey)
	}
	return true, v.done(next, ran)
}
