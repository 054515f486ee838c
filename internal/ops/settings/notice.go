package settings

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/ops/action"
	"github.com/guildhall/guildhall/internal/ops/notify"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/provider"
)

// Notice tells the team about a major change.
type Notice struct {
	Reason       string    `json:"reason" maxLength:"1000" doc:"Why the change is needed."`
	Time         time.Time `json:"time" doc:"When it takes effect."`
	Scope        string    `json:"scope" maxLength:"1000" doc:"Who and what it affects."`
	RollbackPlan string    `json:"rollbackPlan" maxLength:"1000" doc:"How it can be undone."`
	Owner        string    `json:"owner" maxLength:"200" doc:"Who answers for it."`
	Verification string    `json:"verification" maxLength:"1000" doc:"How it will be verified."`
}

// Cause is embedded in the input of every write of settings.
type Cause struct {
	action.Why
	Major  bool    `json:"major,omitzero" doc:"Marks the change as major. A change of data source or provider always is."`
	Notice *Notice `json:"notice,omitzero" doc:"Required for a major change. It is kept, and sent to the operator channels."`
}

// Because returns the reason, or else that of the notice.
func (c Cause) Because() string { return cmp.Or(c.Reason, cmp.Or(c.Notice, &Notice{}).Reason) }

// check refuses a major change that comes without a whole notice.
func (c Cause) check(changes []Change) error {
	if c.Notice != nil {
		for _, part := range c.Notice.parts() {
			if strings.TrimSpace(part.text) == "" {
				return fault.Field("notice."+part.field, "is required")
			}
		}
		return nil
	}
	missing := func(why string) error {
		return fault.New(fault.Invalid, "notice_required", "is required, since %s", why).At("notice")
	}
	for _, change := range changes {
		if change.Major != "" {
			return missing("the change to " + change.String() + " is major: " + change.Major)
		}
	}
	if c.Major {
		return missing("the change is marked major")
	}
	return nil
}

type noticePart struct{ field, label, text string }

func (n *Notice) parts() []noticePart {
	return []noticePart{
		{"reason", "Reason", n.Reason}, {"time", "Time", n.Time.Format(time.RFC3339)}, {"scope", "Scope", n.Scope},
		{"rollbackPlan", "Rollback plan", n.RollbackPlan}, {"owner", "Owner", n.Owner}, {"verification", "Verification", n.Verification},
	}
}

// announce keeps a notice, if there is one, and sends it.
func (s *Store) announce(ctx context.Context, call *action.Call, n *Notice, changes []Change) error {
	if n == nil {
		return nil
	}
	noticeID, keys := id.New(), strings.Join(batch.Column(changes, func(c Change) string { return c.String() }), ", ")
	if err := db.New(call.Tx).ChangeNoticeInsert(ctx, db.ChangeNoticeInsertParams{
		ID: noticeID, CreatedAt: call.Now, Author: call.Actor.Name, Settings: keys,
		Reason: n.Reason, TakesEffect: n.Time, Scope: n.Scope, RollbackPlan: n.RollbackPlan, Owner: n.Owner, Verification: n.Verification,
	}); err != nil {
		return fmt.Errorf("store a notice: %w", err)
	}
	return s.channels.Send(ctx, call.Tx, notify.Message{
		Key: "notice/" + noticeID.String(), Page: "/tables/change-notices/row?id=" + noticeID.String(),
		Card: provider.Card{
			Level: provider.Warning, Title: "A major change by " + call.Actor.Name, Text: keys,
			Fields: batch.Column(n.parts(), func(part noticePart) provider.Field { return provider.Field{Name: part.label, Value: part.text} }),
		},
	})
}
