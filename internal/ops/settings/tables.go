package settings

import (
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/ops/table"
)

func declareTables(tables *table.Registry) {
	tables.Declare(table.Spec{
		Name: "setting-versions", Summary: "Every version of every setting", Roles: staff.Readers(),
		From: "setting_versions", Key: []string{"kind", "name", "version"}, Sort: "-createdAt",
		Columns: []table.Column{
			table.Time("createdAt"), table.Text("kind"), table.Text("name"), table.Integer("version").Sorted(),
			table.Text("author"), table.Text("reason"), table.JSON("value").Detail(),
		},
	})
	tables.Declare(table.Spec{
		Name: "scheduled-changes", Summary: "Settings that are published at a set time", Section: table.LiveOps, Roles: staff.Readers(),
		From: "scheduled_changes", Sort: "-publishAt", Live: true,
		Columns: []table.Column{
			table.ID("id").Detail(), table.Time("publishAt"), table.Text("kind"), table.Text("name"), table.Text("author"), table.Text("reason"),
			table.State("pending", "published", "cancelled", "failed"), table.Text("error"),
			table.Integer("baseVersion").Detail(), table.JSON("value").Detail(),
		},
	})
	tables.Declare(table.Spec{
		Name: "change-notices", Summary: "What was announced for each major change", Roles: staff.Readers(), From: "change_notices", Sort: "-id",
		Columns: []table.Column{
			table.ID("id").Detail(), table.Time("time").SQL("takes_effect"), table.Text("settings"), table.Text("reason"), table.Text("owner"),
			table.Text("scope").Detail(), table.Text("rollbackPlan").Detail(), table.Text("verification").Detail(),
			table.Text("author"), table.Time("createdAt").Detail(),
		},
	})
	tables.Declare(table.Spec{
		Name: "pauses", Summary: "Settings and jobs that are on hold", Section: table.LiveOps, Roles: staff.Readers(),
		From: "pauses", Key: []string{"kind", "name"}, Sort: "-pausedAt", Live: true,
		Columns: []table.Column{table.Time("pausedAt"), table.Text("kind"), table.Text("name"), table.Text("pausedBy"), table.Text("reason")},
	})
}
