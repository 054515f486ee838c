package push_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/app/apptest"
	"github.com/guildhall/guildhall/internal/game/push"
	"github.com/guildhall/guildhall/internal/ops/settings"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

const everyEvening = `"when":{"kind":"schedule","value":"0 18 * * *"}`

func TestAFaultyRuleIsRefusedAtTheField(t *testing.T) {
	w := newWorld(t)
	w.Set("template/gift", `{"texts":[{"language":"en","body":"{event.gift}"}]}`)
	const hello = `"template":"hello",`
	for rule, field := range map[string]string{
		hello + `"when":{"kind":"moon","value":"full"}`:                         "when.kind",
		hello + `"when":{"kind":"event","value":"test.olds"}`:                   "when.value",
		hello + `"when":{"kind":"schedule","value":"0 25 * * *"}`:               "when.value",
		hello + everyEvening + `,"to":{"kind":"player"}`:                        "to.kind",
		hello + everyEvening + `,"to":{"kind":"whales"}`:                        "to.kind",
		hello + everyEvening + `,"to":{"kind":"everyone","value":"in Japan"}`:   "to.value",
		hello + everyEvening + `,"where":[{"field":"a","op":"eq","value":"1"}]`: "where",
		hello + onNews + `,"where":[{"field":"a","op":"gte","value":"many"}]`:   "where[0].value",
		hello + onNews + `,"quietHours":{"from":"22:00","until":"8"}`:           "quietHours.until",
		hello + onNews + `,"quietHours":{"from":"22:00","until":"22:00"}`:       "quietHours.until",
		hello + onNews + `,"expiresAfter":"1s"`:                                 "expiresAfter",
		onNews + `,"template":"none"`:                                           "template",
		everyEvening + `,"template":"gift"`:                                     "template",
	} {
		w.Ops.Put("/ops/v1/config/push-rule/r", `{"value":{%s}}`, rule).Fails(422, "invalid_field").At("value." + field)
	}
	w.Ops.Put("/ops/v1/config/push/default", `{"value":{"per":"48h","retention":"24h"}}`).Fails(422, "invalid_field").At("value.retention")

	assert.False(t, w.news.Wanted())
	w.rule("news", "")
	assert.True(t, w.news.Wanted())
	w.Ops.Delete("/ops/v1/config/template/hello").Fails(409, "setting_in_use")
	w.Ops.Put("/ops/v1/config/template/hello", `{"value":{"texts":[{"language":"en","body":"{name}"}]}}`).Fails(409, "setting_in_use")
}

func TestADelayedPushWaitsOutItsPlayersQuietHours(t *testing.T) {
	w := newWorld(t)
	w.Set("game/default", `{"timezone":"Asia/Tokyo"}`)
	w.rule("news", `,"delay":"2h","expiresAfter":"1h","quietHours":{"from":"22:00","until":"08:00"}`)
	berlin, tokyo := w.Player(), w.Player()
	register(berlin, "apns", `,"timezone":"Europe/Berlin"`)
	register(tokyo, "fcm", "")
	w.publish(`{}`, berlin, tokyo)
	w.pass("1h59m")
	assert.Empty(t, w.APNs.Delivered())
	w.pass("1m")
	assert.Len(t, w.APNs.Delivered(), 1)
	w.pushes(tokyo).Has("rows.#.[state,detail,dueAt]", `[["pending","held for quiet hours","2027-01-04T23:00:00Z"]]`)
	w.pass("9h30m")
	w.pushes(tokyo).Has("rows.#.[state,detail]", `[["sent",""]]`)

	w.publish(`{}`, tokyo)
	w.pass("3h")
	w.pushes(tokyo).Has("rows.#.state", `["expired","sent"]`)
}

func TestAPauseHoldsEveryPushOrDropsSome(t *testing.T) {
	w := newWorld(t)
	for _, name := range []string{"kept", "paused", "deleted"} {
		w.rule(name, "")
	}
	w.Set("template/typo", `{"texts":[{"language":"en","body":"Helo"}]}`)
	w.Set("push-rule/typo", `{"template":"typo",`+onNews+`}`)
	p := w.Player()
	register(p, "fcm", "")
	w.Pause("push/default")
	w.tell(p)
	assert.Equal(t, 4, w.Count("pushes WHERE state = 'pending'"))
	w.Pause("push-rule/paused")
	w.Pause("template/typo")
	w.Ops.Delete("/ops/v1/config/push-rule/deleted").OK()
	w.Resume("push/default")
	w.Await(0, "pushes WHERE state = 'pending'")
	assert.ElementsMatch(t, []string{`["kept","sent"]`, `["paused","cancelled"]`, `["deleted","cancelled"]`, `["typo","template_error"]`}, w.pushes(p).Texts("rows.#.[rule,state]"))
	assert.Len(t, w.FCM.Delivered(), 1)
}

func TestAScheduleFiresOnceASlotOnAnyNumberOfProcesses(t *testing.T) {
	w := newWorld(t, apptest.WithRedis)
	w.Set("game/default", `{"timezone":"Europe/Berlin"}`)
	const rule = `{"template":"hello",` + everyEvening
	w.Set("push-rule/evening", rule+`,"expiresAfter":"72h"}`)
	players := w.Players(3)
	register(players[0], "apns", "")
	register(players[0], "fcm", "")
	register(players[1], "fcm", "")
	w.Join()
	at := func(now, broadcasts string) {
		t.Helper()
		w.SetTime(now)
		apptest.Concurrently(4, func(int) bool { w.RunJob("push.plan"); return true })
		w.Await(0, "push_broadcasts WHERE state = 'pending'")
		w.Await(0, "pushes WHERE state = 'pending'")
		w.Ops.Table("push-broadcasts").Has("rows.#.[state,players]", "%s", broadcasts)
	}
	at("2027-01-04T16:59:59Z", `[]`)
	at("2027-01-04T17:00:00Z", `[["done",2]]`)
	w.Set("push-rule/evening", rule+`,"expiresAfter":"48h"}`)
	at("2027-01-06T20:00:00Z", `[["done",2],["expired",0],["done",2]]`)
	w.Pause("push-rule/evening")
	at("2027-01-07T17:00:00Z", `[["cancelled",0],["done",2],["expired",0],["done",2]]`)
	assert.Equal(t, []int{2, 4}, []int{len(w.APNs.Delivered()), len(w.FCM.Delivered())})
}

// crowd is every player but the occasion's own. It fails after its first page until it is mended.
type crowd struct{ mended chan struct{} }

func (crowd) Check(*settings.Snapshot, string) error { return nil }

func (c crowd) Members(ctx context.Context, tx *pg.Tx, page push.Page) (members []id.ID, err error) {
	select {
	case <-c.mended:
	default:
		if !page.After.IsZero() {
			return nil, errors.New("the crowd is broken")
		}
	}
	return members, tx.QueryRow(ctx, "SELECT array(SELECT id FROM players WHERE id <> $1 AND (id > $2) IS NOT false ORDER BY id LIMIT $3)",
		page.About, page.After, page.Most).Scan(&members)
}

func TestABroadcastGoesOnFromWhereItFailed(t *testing.T) {
	w := newWorld(t, func(g *apptest.Game) { g.ExpectErrors = true })
	audience := crowd{make(chan struct{})}
	w.App().Features.Push.AddAudience("crowd", audience)
	w.rule("crowd", `,"to":{"kind":"crowd"}`)
	w.rule("everyone", `,"to":{"kind":"everyone"},"delay":"1s"`)
	w.Pause("push/default")
	w.AddPlayers(5100)
	p := w.Player()
	register(p, "fcm", "")
	w.publish(`{}`, p)
	w.Advance("1s")
	require.ErrorContains(t, w.App().Jobs.Run(t.Context(), "push.plan"), "the crowd is broken")
	w.Ops.Table("push-broadcasts").Has("rows.#.[rule,state,players]", `[["everyone","done",1],["crowd","pending",5000]]`)
	close(audience.mended)
	w.RunJob("push.plan")
	w.Ops.Table("push-broadcasts", "rule:eq:crowd").Has("rows.#.[state,players]", `[["done",5100]]`)
	assert.Equal(t, 5101, w.Count("pushes"))
	assert.Less(t, w.Count("river_job WHERE kind LIKE 'push.%'"), 100)
}
