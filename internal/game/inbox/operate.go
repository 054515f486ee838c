package inbox

import (
	"context"
	"fmt"
	"time"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/game/wallet"
	"github.com/guildhall/guildhall/internal/jobs"
	"github.com/guildhall/guildhall/internal/ops/calendar"
	"github.com/guildhall/guildhall/internal/ops/settings"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/ops/table"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/id"
)

// Grace is how long players get to claim an item whose time a pause has used up.
const Grace = 24 * time.Hour

const extendChunk = 1000

func (s *Service) declareOperations() {
	s.frame.Tables.Declare(table.Spec{
		Name: "inbox", Summary: "The messages and rewards that players were sent", Section: table.Players, Roles: staff.Readers(),
		From: "inbox_items i", Sort: "-createdAt",
		Columns: []table.Column{
			table.ID("id").Detail(), table.Time("createdAt"), table.Player(), table.Text("kind"), table.Text("title"), table.Text("body").Detail(),
			table.JSON("rewards").As(table.AsRewards),
			table.State("waiting", "claimed", "expired", "recalled").SQL(`CASE WHEN claimed_at IS NOT NULL THEN 'claimed'
				WHEN i.source IN (SELECT m.source FROM mailings m WHERE m.state = 'recalled') THEN 'recalled'
				WHEN expires_at <= @now THEN 'expired' ELSE 'waiting' END`),
			table.Time("claimedAt").Detail(), table.Time("expiresAt"), table.Text("source").Detail(), table.JSON("data").Detail(),
		},
	})
	s.frame.Settings.Resumptions.Subscribe(jobs.Spec{
		Name: "inbox.extend", Summary: "Gives players another day for items that a pause kept them from claiming", DeliversValue: true, Timeout: time.Hour,
	}, s.extend)
}

func (s *Service) extend(ctx context.Context, pauses []jobs.Event[settings.Resumed]) error {
	for _, pause := range pauses {
		var resource string
		if pause.Payload.Kind == wallet.ResourceKind {
			resource = pause.Payload.Name
		} else if pause.Payload.Kind != calendar.Kind {
			continue
		}
		if err := s.extendBetween(ctx, resource, pause.Payload.PausedAt, pause.OccurredAt.Add(time.Hour)); err != nil {
			return fmt.Errorf("extend inbox items: %w", err)
		}
	}
	return nil
}

// extendBetween commits a few items at a time, since every player's claim waits behind one that is locked.
func (s *Service) extendBetween(ctx context.Context, resource string, from, through time.Time) error {
	q, until := db.New(s.frame.DB.Main), s.frame.Clock.Now().Add(Grace)
	next := db.InboxExpiringParams{AfterTime: from, AfterID: id.Last(), Through: through, Most: extendChunk}
	for {
		items, err := q.InboxExpiring(ctx, next)
		if err != nil || len(items) == 0 {
			return err
		}
		ids := batch.Column(items, func(item db.InboxExpiringRow) id.ID { return item.ID })
		if err := q.InboxExtend(ctx, db.InboxExtendParams{IDs: ids, Resource: resource, Until: until}); err != nil {
			return err
		}
		next.AfterTime, next.AfterID = items[len(items)-1].ExpiresAt, ids[len(ids)-1]
	}
}
