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
)

// Grace is how long players get to claim an item whose time a pause has used up.
const Grace = 24 * time.Hour

func (s *Service) declareOperations() {
	s.frame.Tables.Declare(table.Spec{
		Name: "inbox", Summary: "The messages and rewards that players were sent", Section: table.Players, Roles: staff.Readers(),
		From: "inbox_items i", Sort: "-id",
		Columns: []table.Column{
			table.ID("id").Detail(), table.Time("createdAt"), table.Player(), table.Text("kind"), table.Text("title"), table.Text("body").Detail(),
			table.JSON("rewards").As(table.AsRewards),
			table.State("waiting", "claimed", "expired", "recalled").SQL(`CASE WHEN claimed_at IS NOT NULL THEN 'claimed'
				WHEN (SELECT m.state FROM mailings m WHERE m.source = i.source) = 'recalled' THEN 'recalled'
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
		items := db.InboxExtendParams{Since: pause.Payload.PausedAt, Until: s.frame.Clock.Now().Add(Grace), Resumed: pause.OccurredAt}
		if pause.Payload.Kind == wallet.ResourceKind {
			items.Resource = pause.Payload.Name
		} else if pause.Payload.Kind != calendar.Kind {
			continue
		}
		if err := db.New(s.frame.DB.Main).InboxExtend(ctx, items); err != nil {
			return fmt.Errorf("extend inbox items: %w", err)
		}
	}
	return nil
}
