package push

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg"
	"github.com/guildhall/guildhall/internal/provider"
)

// The states of a push. A broadcast is pending, done, expired or cancelled.
const (
	pending       = "pending"
	sent          = "sent"
	rateLimited   = "rate_limited"
	noToken       = "no_token"
	templateError = "template_error"
	refused       = "refused"
	optedOut      = "opted_out"
	blocked       = "blocked"
	expired       = "expired"
	cancelled     = "cancelled"
	done          = "done"
)

func states() []string {
	return []string{pending, sent, rateLimited, noToken, templateError, refused, optedOut, blocked, expired, cancelled}
}

// notice is a push while a process decides on it.
type notice struct {
	db.PushesDueRow
	state string
	// calls is the devices to try now.
	calls []*call
}

// call is one attempt to reach one device.
type call struct {
	token db.PushToken
	push  provider.Push
	err   error
}

// decide ends a push. One that any device took was sent, whatever kept it from the others.
func (n *notice) decide(state, detail string) {
	if n.state, n.Detail, n.calls = state, detail, nil; n.Devices > 0 {
		n.state = sent
	}
}

// record stores what became of the notices, and ends any lease on them.
func (s *Service) record(ctx context.Context, tx *pg.Tx, notices []*notice, now time.Time) error {
	if len(notices) == 0 {
		return nil
	}
	rows := db.PushesRecordParams{Now: now}
	for _, n := range notices {
		rows.IDs, rows.Attempts, rows.Devices = append(rows.IDs, n.ID), append(rows.Attempts, n.Attempts), append(rows.Devices, n.Devices)
		rows.States, rows.Details, rows.Languages = append(rows.States, n.state), append(rows.Details, n.Detail), append(rows.Languages, n.Language)
		rows.Dues, rows.Expiries = append(rows.Dues, n.DueAt), append(rows.Expiries, n.ExpiresAt)
		rows.Answered = append(rows.Answered, strings.Join(batch.Column(n.Answered, id.ID.String), " "))
	}
	if err := db.New(tx).PushesRecord(ctx, rows); err != nil {
		return fmt.Errorf("store decisions: %w", err)
	}
	tx.OnCommit(func() {
		for _, state := range rows.States {
			if state != pending {
				s.decisions.WithLabelValues(state).Inc()
			}
		}
	})
	return nil
}
