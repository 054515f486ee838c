package audit

import (
	"context"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/ops/privacy"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/ops/table"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

// Table describes the record as operators list it. Before and after can hold whatever any role
// may write, so only admins see them.
func Table() table.Spec {
	return table.Spec{
		Name: "audit", Summary: "Every change by staff or a token: who, when and why", Section: table.Access,
		Roles: []staff.Role{staff.LiveOps, staff.Finance}, From: "audit", Sort: "-createdAt",
		Columns: []table.Column{
			table.Serial("id").Sorted().Detail(), table.Time("createdAt"), table.Text("actor"), table.Text("action"),
			table.Text("target").SQL(`target COLLATE "C"`), table.Text("reason"), table.ID("tokenId").Only().Detail(),
			table.JSON("before").Only().Detail(), table.JSON("after").Only().Detail(),
		},
	}
}

// Privacy returns the rule for the rows whose target is a player.
func Privacy() privacy.Rule {
	return privacy.Rule{
		Table: "audit", Match: `target COLLATE "C" = 'player/' || $1::uuid`, Section: "operatorActions", Order: "id", Columns: []string{"action", "created_at"},
		Kept: "They account for what operators did. All but wallet moves lose their reason and their values.",
		Before: func(ctx context.Context, tx *pg.Tx, player id.ID) error {
			return db.New(tx).AuditAnonymise(ctx, "player/"+player.String())
		},
	}
}
