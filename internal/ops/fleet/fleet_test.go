package fleet_test

import (
	"testing"

	"github.com/guildhall/guildhall/internal/app/apptest"
	"github.com/guildhall/guildhall/internal/platform/pg/pgtest"
	"github.com/guildhall/guildhall/internal/provider/webhook/webhooktest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestALaggingServerIsShownAndMadeToReload(t *testing.T) {
	hook := webhooktest.New(t)
	g := apptest.New(t, apptest.WithWebhook(hook))
	const shown = "rows.#.[state,settingsRevision,latestRevision,reloads]"
	g.Set("leaderboard/b", `{"maxScore":1}`)
	g.Set("leaderboard/b", `{"maxScore":2}`)
	g.Await(1, "processes WHERE settings_revision = 2")
	g.Ops.Table("servers").Has(shown, `[["current",2,2,0]]`).Has("rows.0.roles", `"api, ops, worker"`)

	// After a restore the revision is an older one, which no poll follows.
	g.Exec("DELETE FROM setting_versions WHERE version = 2; UPDATE game_state SET settings_revision = 1")
	g.Ops.Table("servers").Has(shown, `[["lagging",2,1,0]]`)
	g.Await(1, "processes WHERE lagging_since IS NOT NULL")
	g.Exec("UPDATE processes SET lagging_since = now() - interval '1 minute'")
	g.RunJob("servers.watch")
	g.Await(1, "processes WHERE settings_revision = 1 AND lagging_since IS NULL AND reloads > 0")
	g.Ops.Get("/ops/v1/config/leaderboard/b").Has("value.maxScore", "1")
	g.Cards(hook).Has("#.card.title", `["[test] A server runs old settings"]`)

	g.Exec(`UPDATE setting_versions SET value = '{"maxScore":3}'`)
	first := g.Ops.Table("servers").Has("rows.0.state", `"current"`).Text("rows.0.id")
	g.Ops.Post("/ops/v1/servers/"+first+"/reload", "").OK()
	g.Eventually("it has reloaded", func() bool { return g.Ops.Get("/ops/v1/config/leaderboard/b").Text("value.maxScore") == "3" })

	g.Exec(`INSERT INTO processes (id, host, pid, roles, release, seen_at, settings_revision, unreadable)
		SELECT gen_random_uuid(), 'crashed', 1, '', '', now() - unnest('{5 minutes,2 hours}'::interval[]), 0, 0`)
	g.Restart()
	g.RunJob("servers.watch")
	g.Ops.Table("servers", "host:eq:crashed").Has("rows.#.state", `["silent"]`)
	g.Ops.Post("/ops/v1/servers/"+first+"/reload", "").Fails(404, "server_not_found")
}
