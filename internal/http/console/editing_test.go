package console_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/app/apptest"
	"github.com/guildhall/guildhall/internal/ops/staff"
)

func TestTheSecondOfTwoEditorsSeesTheConflict(t *testing.T) {
	g := apptest.New(t)
	g.Set("leaderboard/b", `{"minScore":1}`)
	const editor, stored = root + "/settings/leaderboard/b", "/ops/v1/config/leaderboard/b"
	open := func(login string) page { return signIn(t, g, login, staff.LiveOps).get(editor) }
	ada, bob, eve := open("ada@example.com"), open("bob@example.com"), open("eve@example.com")
	reviewed := bob.press("Review changes", "value.minScore", "3").is(200)
	ada.press("Review changes", "value.minScore", "2").press("Publish", "reason", "first").is(200)

	eve.press("Review changes", "value.minScore", "4").is(409).says("ada@example.com published version 2")
	conflict := reviewed.press("Publish", "reason", "second").is(409).says("ada@example.com published version 2", "minScore: 2", "minScore: 3")
	g.Ops.Get(stored).Has("[version,value.minScore]", "[2,2]")
	stale := ada.get(editor)
	conflict.press("Publish").is(200)
	stale.press("Roll back to version 1").is(409)
	g.Ops.Get(stored).Has("[version,value.minScore]", "[3,3]")
}

func TestANewSettingNeverReplacesOne(t *testing.T) {
	g := apptest.New(t)
	blank := signIn(t, g, "ada@example.com", staff.LiveOps).get(root + "/settings").follow("New leaderboard")
	blank.press("Review changes", "name", "no spaces").is(422).says("Expected up to 64 letters")
	first, second := blank.press("Review changes", "name", "b", "value.minScore", "1"), blank.press("Review changes", "name", "b")
	assert.Contains(t, first.press("Publish", "reason", "why").is(200).address, "/settings/leaderboard/b")
	second.press("Publish", "reason", "why").says("exists already")
	g.Ops.Get("/ops/v1/config/leaderboard/b").Has("value.minScore", "1")
}

func TestAChangeIsScheduledInTheGamesZone(t *testing.T) {
	g := apptest.New(t)
	g.Set("game/default", `{"timezone":"Asia/Shanghai"}`)
	g.Set("leaderboard/b", `{"minScore":1}`)
	v := signIn(t, g, "ada@example.com", staff.LiveOps)
	reviewed := v.get(root+"/settings/leaderboard/b").press("Review changes", "value.minScore", "2").says("Asia/Shanghai")
	assert.NotEmpty(t, reviewed.press("Publish", "reason", "why", "publishAt", "2027-01-04T19:00").is(422).where("id", "about-publishAt").all("p")[0].attrs["role"])
	for range 2 {
		reviewed.press("Publish", "reason", "why", "publishAt", "2027-01-04T21:00").is(200).says("2027-01-04 21:00:00")
	}
	g.Ops.Get("/ops/v1/tables/scheduled-changes").Has("rows.#.publishAt", `["2027-01-04T13:00:00Z"]`)
	g.Ops.Get("/ops/v1/config/leaderboard/b").Has("value.minScore", "1")
	v.get(root+"/settings/leaderboard/b").says("Scheduled", "2027-01-04 21:00:00")
	g.Advance("1h")
	g.Eventually("it is published", func() bool { return g.Ops.Get("/ops/v1/config/leaderboard/b").Text("value.minScore") == "2" })
}

func TestAMajorChangeAsksForANotice(t *testing.T) {
	g := apptest.New(t, withChannels(t))
	g.Set("subscription/studio", `{"channel":"first","events":["player.created"]}`)
	v := signIn(t, g, "ada@example.com", staff.Admin)
	notice := []string{
		"notice.reason", "a new host", "notice.time", "2027-01-04T12:30", "notice.scope", "all", "notice.rollbackPlan", "roll back",
		"notice.owner", "Ada", "notice.verification", "its log",
	}
	for _, asked := range []page{
		v.get(root+"/settings/subscription/studio").press("Review changes", "value.channel", "second").says("major change, since").press("Publish", "reason", "why"),
		v.get(root+"/settings/saves/default").press("Review changes", "value.maxClockSkew", "1h").press("Publish", "reason", "why", "major", "true"),
	} {
		asked.is(422).press("Publish", notice[:10]...).is(422).says("This is required")
		asked.press("Publish", notice...).is(200)
	}
	g.Ops.Get("/ops/v1/tables/change-notices").Has("rows.#.[settings,owner]", `[["saves/default","Ada"],["subscription/studio","Ada"]]`)
	assert.Equal(t, 2, g.Count("notifications"))
}

func grant(v visitor, p apptest.Player, amount string) filled {
	return v.get(root+"/players/"+p.ID).follow("Grant").form("Grant", "rewards[0].resource", "coins", "rewards[0].amount", amount, "reason", "sorry")
}

func TestAGrantAboveTheCapWaitsForAnotherPerson(t *testing.T) {
	g := apptest.New(t)
	g.Set("resource/coins", `{}`)
	p, bob, eve := g.Player(), signIn(t, g, "bob@example.com", staff.Finance), signIn(t, g, "eve@example.com", staff.Finance)
	f := grant(bob, p, "100001")
	bob.send(f).is(202)
	bob.send(f).is(202).says("above the 100000").follow("See approvals").follow("Approve").press("Approve", "reason", "mine").is(403)
	approval := g.Ops.Get("/ops/v1/tables/approvals").Has("rows.#", "1").Text("rows.0.id")
	g.Ops.As(bob.newToken(staff.Finance)).Post("/ops/v1/approvals/"+approval+"/approve", `{}`).Fails(403, "own_request")
	require.Zero(t, g.Count("ledger"))

	eve.get(root+"/tables/approvals").follow("Approve").says("bob@example.com", "100001").press("Approve", "reason", "agreed").is(200).says("approved")
	bob.send(f).is(200)
	p.Get("/v1/wallet").Has("balances.coins", "100001")
}

func TestAFormThatIsSentTwicePaysOnce(t *testing.T) {
	g := apptest.New(t)
	g.Set("resource/coins", `{}`)
	p, v := g.Player(), signIn(t, g, "bob@example.com", staff.LiveOps)
	paid := grant(v, p, "10")
	mailed := v.get(root+"/players/"+p.ID).follow("Write mail").press("Preview", "title", "Hello", "reason", "why").form("Send to 1 player")
	for _, f := range []filled{paid, mailed} {
		for _, answer := range apptest.Concurrently(4, func(int) page { return v.send(f) }) {
			answer.is(200).says("Done")
		}
	}
	p.Get("/v1/inbox").Has("items.#.title", `["Hello"]`)
	p.Get("/v1/wallet").Has("balances.coins", "10")

	paid.values.Set("rewards[0].amount", "5") // After the browser's Back.
	warned := v.send(paid).is(409).says("once already")
	p.Get("/v1/wallet").Has("balances.coins", "10")
	warned.press("Grant").is(200)
	p.Get("/v1/wallet").Has("balances.coins", "15")
}

func TestADeletedSettingIsRestoredFromItsHistory(t *testing.T) {
	g := apptest.New(t)
	g.Set("leaderboard/b", `{"minScore":1}`)
	g.Ops.Delete("/ops/v1/config/leaderboard/b").OK()
	v := signIn(t, g, "ada@example.com", staff.LiveOps)
	v.get(root + "/settings/leaderboard/never").is(404)
	restored := v.get(root + "/settings/leaderboard/b").is(200).says("deleted").press("Roll back to version 1").is(200)
	g.Ops.Get("/ops/v1/config/leaderboard/b").Has("[version,value.minScore]", "[3,1]")
	assert.NotContains(t, restored.body, "Roll back to version 2", "that would delete it in one click")
}

func TestALongListIsEditedAsYAML(t *testing.T) {
	g := apptest.New(t)
	g.Set("word-list/long", `{"words":[`+strings.Repeat(`"darn",`, 12_000)+`"heck"]}`)
	opened := signIn(t, g, "ada@example.com", staff.LiveOps).get(root + "/settings/word-list/long")
	opened.press("Form").is(422).says("too many items")
	opened.press("Review changes", "yaml", "words: [gosh"+strings.Repeat(", darn", 12_000)+"]").press("Publish", "reason", "why").is(200)
	g.Ops.Get("/ops/v1/config/word-list/long").Has("value.words.[0,#]", `["gosh",12001]`)
}
