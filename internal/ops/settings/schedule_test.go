package settings_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/app/apptest"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/platform/config"
	"github.com/guildhall/guildhall/internal/provider/webhook/webhooktest"
)

const notice = `{"reason":"moving","time":"2027-01-05T00:00:00Z","scope":"everyone","rollbackPlan":"roll back","owner":"Ada","verification":"watch"}`

func TestARollbackIsANewVersion(t *testing.T) {
	g := apptest.New(t)
	g.Set("leaderboard/b", `{"maxScore":1}`)
	g.Set("leaderboard/b", `{"maxScore":2}`)
	g.Ops.Delete(boardPath).OK()
	back := func(version int64, body string) apptest.Reply {
		return g.Ops.Post(fmt.Sprintf("%s/versions/%d/rollback", boardPath, version), "%s", body)
	}
	back(1, `{"expectedVersion":2}`).Fails(409, "version_conflict")
	apptest.Concurrently(4, func(int) apptest.Reply { return back(1, `{"reason":"too high"}`).Has("version", "4") })
	g.Player().Post("/v1/leaderboards/b/scores", `{"score":2}`).Fails(422, "score_out_of_bounds")
	back(3, "").Has("version", "5")
	g.Ops.Get(boardPath+"/versions").Has("versions.#.[value.maxScore,reason]", `[[""],[1,"too high"],[""],[2,""],[1,""]]`)
	back(6, "").Fails(404, "version_not_found")
	back(math.MaxInt64, "").Fails(404, "version_not_found")
}

func TestScheduledChangesArePublishedOnceAndInOrder(t *testing.T) {
	hook := webhooktest.New(t)
	g := apptest.New(t, apptest.WithWebhook(hook))
	liveops := g.Operator(staff.LiveOps)
	plan := func(board string, day, maxScore int) apptest.Reply {
		return liveops.Post("/ops/v1/config/leaderboard/"+board+"/schedule", `{"value":{"maxScore":%d},"publishAt":"2027-01-%02dT00:00:00Z"}`, maxScore, day)
	}
	cancel := func(change apptest.Reply) apptest.Reply {
		return liveops.Delete("/ops/v1/scheduled-changes/" + change.Text("id"))
	}
	g.Set("leaderboard/b", `{"maxScore":1}`)
	g.Set("leaderboard/edited", `{"maxScore":1}`)
	plan("b", 4, 2).Fails(422, "invalid_field").At("publishAt")
	liveops.Post(boardPath+"/schedule", `{"value":{"keep":"sum"},"publishAt":"2028-01-01T00:00:00Z"}`).Fails(422, "invalid_field").At("value.keep")
	plan("b", 8, 1).OK() // Back to the value of today.
	plan("b", 7, 3).OK()
	published, cancelled, overtaken := plan("b", 5, 2).OK(), plan("b", 6, 99).OK(), plan("edited", 6, 2).OK()
	plan("new", 9, 1).OK()
	cancel(cancelled).OK()
	cancel(cancelled).OK()
	g.Set("leaderboard/edited", `{"maxScore":7}`)
	g.RunJob("settings.publish")
	g.Ops.Get(boardPath).Has("version", "1")

	g.Advance("12h")
	g.Eventually("the first is in force", func() bool { return g.Ops.Get(boardPath).Text("value.maxScore") == "2" })
	cancel(published).Fails(409, "already_published")
	g.Stop()
	g.SetTime("2027-02-01T00:00:00Z")
	other := g.Beside() // Its sweep races with the server's.
	require.NoError(t, other.Jobs.Start(t.Context()))
	g.Start()
	g.RunJob("settings.publish")
	require.NoError(t, other.Jobs.Stop(t.Context()))

	g.Ops.Get(boardPath+"/versions").Has("versions.#.[value.maxScore,author]", `[[1,"liveops"],[3,"liveops"],[2,"liveops"],[1,"admin"]]`)
	g.Ops.Get("/ops/v1/config").Has("settings.#.[name,value.maxScore]", `[["b",1],["edited",7],["new",1]]`)
	cancel(overtaken).Fails(409, "change_failed")
	g.Ops.Table("scheduled-changes").Has("rows.#.state", `["published","published","published","failed","cancelled","published"]`)
	g.Ops.Table("audit", "action:eq:config.publish").Has("rows.#.before.maxScore", "[3,2,1]")
	assert.Contains(t, g.Cards(hook).Has("#", "1").Text("0.card.text"), "someone changed leaderboard/edited")
}

func TestAMajorChangeNeedsANoticeWhichIsKeptAndSent(t *testing.T) {
	hook := webhooktest.New(t)
	g := apptest.New(t, apptest.WithWebhook(hook), apptest.WithChannels(config.Channel{Name: "other", Webhook: new(hook.Hook()), EventsOnly: true}))
	const studio, moved = "/ops/v1/config/subscription/studio", `"value":{"channel":"other","events":["wallet.spent"]}`
	g.Set("subscription/studio", `{"channel":"hook","events":["wallet.spent"]}`)
	g.Ops.Put(boardPath, `{"value":{},"major":true}`).Fails(422, "notice_required").At("notice")
	g.Ops.Put(studio, `{%s}`, moved).Fails(422, "notice_required")
	g.Ops.Post(studio+"/schedule", `{%s,"publishAt":"2028-01-01T00:00:00Z"}`, moved).Fails(422, "notice_required")
	g.Ops.Post("/ops/v1/config-diff", `{"settings":[{"kind":"subscription","name":"studio",%s}]}`, moved).Has("changes.0.major", `"it sends the events to another server"`)
	g.Ops.Put(studio, `{%s,"notice":%s}`, moved, strings.Replace(notice, "Ada", " ", 1)).Fails(422, "invalid_field").At("notice.owner")
	assert.Zero(t, g.Count("change_notices"))

	apptest.Concurrently(4, func(int) apptest.Reply {
		return g.Ops.Put(studio, `{%s,"notice":%s}`, moved, notice).Has("version", "2")
	})
	g.Ops.Get(studio+"/versions").Has("versions.0.reason", `"moving"`)
	g.Ops.Table("audit", "target:eq:subscription/studio").Has("rows.0.reason", `"moving"`)
	g.Ops.Table("change-notices").Has("rows.#.{reason,time,scope,rollbackPlan,owner,verification}", "[%s]", notice)
	g.Cards(hook).Has("#.card.[text,fields.#.value]", `[["subscription/studio",["moving","2027-01-05T00:00:00Z","everyone","roll back","Ada","watch"]]]`)

	g.Ops.Post(studio+"/versions/1/rollback", "").Fails(422, "notice_required")
	g.Ops.Post(studio+"/schedule", `{"value":{"channel":"hook","events":["wallet.spent"]},"publishAt":"2027-01-05T00:00:00Z","notice":%s}`, notice).OK()
	g.Advance("12h")
	g.RunJob("settings.publish")
	g.Ops.Get(studio+"/versions").Has("versions.0.[value.channel,reason]", `["hook","moving"]`)
	g.Cards(hook).Has("#", "2")
}
