package approval_test

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/app/apptest"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/platform/config"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg/pgtest"
	"github.com/guildhall/guildhall/internal/provider/feishu/feishutest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const (
	capsPath = "/ops/v1/config/reward-caps/default"
	gift     = `{"playerIds":[%q],"title":"Sorry","rewards":[{"resource":%q,"amount":%d}],"reason":"outage"}`
)

func newGame(t *testing.T, changes ...func(*apptest.Game)) (*apptest.Game, apptest.Player) {
	t.Helper()
	g := apptest.New(t, changes...)
	g.Set("resource/gems", `{}`)
	g.Set("resource/coins", `{}`)
	const limits = `{"perPlayer":10,"perDay":50,"resources":[{"resource":"coins","perPlayer":1000,"perDay":1000}]}`
	g.Set("reward-caps/default", `{"support":`+limits+`,"liveops":`+limits+`}`)
	return g, g.Player()
}

func mail(operator apptest.Client, p apptest.Player, gems int) apptest.Reply {
	return operator.Post("/ops/v1/mail", gift, p.ID, "gems", gems)
}

// held returns the path of the approval that a request waits for.
func held(reply apptest.Reply) string {
	return "/ops/v1/approvals/" + regexp.MustCompile(`[0-9a-f-]{36}$`).FindString(reply.Fails(409, "approval_pending").Text("detail"))
}

func TestCapsAreExactForEachPersonResourceAndGameDay(t *testing.T) {
	g, p := newGame(t)
	g.Set("game/default", `{"timezone":"Asia/Shanghai"}`)
	support := g.Operator(staff.Support)
	assert.Contains(t, mail(support.Keyed(), p, 11).Text("detail"), "11 gems for a player is above the 10")
	replies := apptest.Concurrently(12, func(int) apptest.Reply { return mail(support.Keyed(), p, 10) })
	assert.Equal(t, map[string]int{"200": 5, "409 approval_pending": 7}, apptest.Tally(replies))
	assert.Equal(t, 5, g.Count("inbox_items"))

	support.Keyed().Post("/ops/v1/mail", gift, p.ID, "coins", 1000).OK()
	support.Keyed().Post("/ops/v1/mail", `{"everyone":true,"title":"No reward"}`).OK()
	mail(g.Operator(staff.Support).Keyed(), p, 10).OK()
	mail(g.Ops.Keyed(), p, math.MaxInt64).OK()
	g.SetTime("2027-01-04T15:59:59Z")
	held(mail(support.Keyed(), p, 1))
	g.SetTime("2027-01-04T16:00:00Z")
	g.AddPlayers(5)
	const toAll = `{"everyone":true,"title":"Hello","rewards":[{"resource":"gems","amount":%d}]}`
	assert.Contains(t, support.Keyed().Post("/ops/v1/mail", toAll, 9).Text("detail"), "54 gems in a day is above the 50")
	support.Keyed().Post("/ops/v1/mail", toAll, 8).OK()

	liveops := g.Operator(staff.LiveOps)
	liveops.Get(capsPath).Has("value.finance.perPlayer", "100000")
	liveops.Put(capsPath, `{"value":{}}`).Fails(403, "forbidden")
	liveops.Delete(capsPath).Fails(403, "forbidden")
	liveops.Post(capsPath+"/versions/1/rollback", "").Fails(403, "forbidden")
	g.Ops.Put(capsPath, `{"value":{"admin":{"perPlayer":1,"perDay":1,"resources":[{"resource":"gold","perPlayer":1,"perDay":1}]}}}`).
		Fails(422, "invalid_field").At("value.admin.resources[0].resource")
	g.Set("reward-caps/default", `{"admin":{"perPlayer":1,"perDay":1}}`)
	held(mail(g.Ops.Keyed(), p, 2))
}

func TestARequestIsHeldOnceAndPaidOnce(t *testing.T) {
	feishu := feishutest.New(t)
	g, p := newGame(t, apptest.WithChannels(config.Channel{Name: "chat", Feishu: &config.FeishuChat{FeishuApp: feishu.App(), ChatID: "oc_1"}}))
	author, colleague := g.Operator(staff.Support).Keyed(), g.Operator(staff.LiveOps)
	paths := slices.Compact(apptest.Concurrently(8, func(int) string { return held(mail(author, p, 500)) }))
	require.Len(t, paths, 1)
	mail(author, p, 501).Fails(422, "idempotency_key_reused")
	colleague.Table("approvals").Has("rows.#.[requester,action,reason,state,input.rewards.0.amount]", `[["support","mail.send","outage","pending",500]]`)
	author.Post(paths[0]+"/approve", "").Fails(403, "own_request")
	g.Operator(staff.Finance).Post(paths[0]+"/approve", "").Fails(403, "forbidden") // It could not send mail itself.
	colleague.Post("/ops/v1/approvals/"+id.New().String()+"/approve", "").Fails(404, "approval_not_found")
	assert.Zero(t, g.Count("inbox_items"))

	g.Await(1, "notifications WHERE sent_at IS NOT NULL")
	apptest.Concurrently(12, func(i int) apptest.Reply {
		if i%2 == 0 {
			return mail(author, p, 500)
		}
		return colleague.Post(paths[0]+"/approve", `{"reason":"checked"}`).OK()
	})
	mail(author, p, 500).Has("id", "%q", g.Ops.Table("mail").Has("rows.#.author", `["support"]`).Text("rows.0.id"))
	assert.Equal(t, 1, g.Count("inbox_items"))
	colleague.Post(paths[0]+"/reject", "").Fails(409, "approval_closed")
	colleague.Table("approvals").Has("rows.#.[state,decider]", `[["approved","liveops"]]`)
	g.Ops.Table("audit", "action:in:approvals.request,mail.send").Has("rows.#.[actor,action]", `[["support","mail.send"],["support","approvals.request"]]`)
	assert.Equal(t, 1, g.Count(`audit WHERE action = 'approvals.approve' AND actor = 'liveops' AND before = '"pending"'`))

	g.Await(2, "notifications WHERE sent_at IS NOT NULL")
	cards := feishu.Messages()
	require.Len(t, cards, 2)
	assert.Contains(t, cards[0].Content, "support needs an approval")
	assert.Contains(t, cards[1].Content, "liveops approved the request of support")
	assert.Equal(t, cards[0].ID, cards[1].ReplyTo)
}

func TestWhatIsRejectedOrExpiredIsNeverPaid(t *testing.T) {
	g, p := newGame(t)
	support := g.Operator(staff.Support)
	rejected, withdrawn, expired := support.Keyed(), support.Keyed(), support.Keyed()
	paths := []string{held(mail(rejected, p, 20)), held(mail(withdrawn, p, 20)), held(mail(expired, p, 20))}
	g.Ops.Post(paths[0]+"/reject", "").OK()
	support.Post(paths[1]+"/reject", "").OK()
	g.SetTime("2027-01-11T12:00:00Z")
	g.Ops.Table("approvals").Has("rows.#.state", `["expired","rejected","rejected"]`)
	for _, caps := range []string{`{"support":{"perPlayer":10,"perDay":10}}`, `{}`} { // A retry stays refused when the cap has made room.
		g.Set("reward-caps/default", caps)
		for i, author := range []apptest.Client{rejected, withdrawn, expired} {
			g.Ops.Post(paths[i]+"/approve", "").Fails(409, "approval_closed")
			mail(author, p, 20).Fails(409, "approval_refused")
		}
	}
	assert.Zero(t, g.Count("inbox_items"))
}

func TestGrantsCorrectionsAndPrizesAreHeldToo(t *testing.T) {
	g, p := newGame(t)
	liveops, wallet := g.Operator(staff.LiveOps), "/ops/v1/players/"+p.ID+"/wallet/"
	approve := func(reply apptest.Reply) { g.Ops.Post(held(reply)+"/approve", "").OK() }
	approve(liveops.Keyed().Post(wallet+"grant", `{"rewards":[{"resource":"gems","amount":100}]}`))
	approve(liveops.Keyed().Post(wallet+"correct", `{"resource":"gems","change":100}`))
	liveops.Keyed().Post(wallet+"correct", `{"resource":"gems","change":-150}`).Has("balances.gems", "50")

	const board = "/ops/v1/config/leaderboard/b"
	prizes := func(reset string, toRank, gems int) string {
		return fmt.Sprintf(`{"reset":%q,"rewards":[{"fromRank":1,"toRank":%d,"rewards":[{"resource":"gems","amount":%d}]}]}`, reset, toRank, gems)
	}
	put := func(value string) apptest.Reply { return liveops.Put(board, `{"value":%s}`, value) }
	first := held(put(prizes("@weekly", 6, 10)))
	assert.Equal(t, first, held(put(prizes("@weekly", 6, 10))))
	liveops.Get(board).Fails(404, "setting_not_found")
	g.Ops.Post(first+"/approve", "").OK()
	put(strings.Replace(prizes("@weekly", 6, 10), "{", `{"maxScore":9,`, 1)).Has("version", "2") // It promises nothing new.
	held(put(prizes("* * * * *", 6, 10)))                                                        // The same prizes, but far more often.
	held(liveops.Put("/ops/v1/config", `{"settings":[{"kind":"leaderboard","name":"c","value":%s}]}`, prizes("@daily", 1, 11)))
	held(liveops.Post(board+"/schedule", `{"value":%s,"publishAt":"2028-01-01T00:00:00Z"}`, prizes("@weekly", 1, 11)))
	put(`{}`).OK()
	held(liveops.Post(board+"/versions/1/rollback", ""))

	g.Pause("reward-caps/default")
	waiting := held(mail(g.Ops.Keyed(), p, 1))
	g.Ops.Post(waiting+"/approve", "").Fails(403, "own_request")
	liveops.Post(waiting+"/approve", "").OK()
	g.Resume("reward-caps/default")
	mail(g.Ops.Keyed(), p, 1).OK()
	assert.Equal(t, 2, g.Count("inbox_items"))
}

func TestAnApprovedPrizeCannotBePaidAgainOrUndoALaterChange(t *testing.T) {
	g, _ := newGame(t)
	const path, board = "/ops/v1/config/leaderboard/b", `{"value":{"reset":%q,"rewards":[{"fromRank":1,"toRank":2,"rewards":[{"resource":"gems","amount":20},{"resource":"coins","amount":5000}]}]}}`
	author := g.Operator(staff.LiveOps)
	g.Ops.Post(held(author.Put(path, board, "@yearly"))+"/approve", "").OK()
	g.Ops.Table("approvals").Has("rows.0.gives", `"5,000 coins × 2; 20 gems × 2"`)

	sooner := held(author.Put(path, board, "5 12 4 1 *"))
	g.Set("leaderboard/b", `{"serverOnly":true}`)
	g.Ops.Post(sooner+"/approve", "").Fails(409, "version_conflict")
	g.Ops.Get(path).Has("value.serverOnly", "true")
	metrics := g.Ops.Get("/metrics").Body
	assert.Contains(t, metrics, `guildhall_approvals_total{game="test",state="pending"} 2`)
	assert.Contains(t, metrics, `guildhall_approvals_total{game="test",state="approved"} 1`)
}
