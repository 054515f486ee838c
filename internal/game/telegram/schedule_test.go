package telegram_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/guildhall/guildhall/internal/provider/telegram/telegramtest"
)

func TestPlayersWhoStartedTheBotGetEachSlotOnceInTheirLanguage(t *testing.T) {
	g := newGame(t)
	join := func(user, language string) string {
		return g.Guest.Post("/v1/activate", `{"telegramInitData":%q,"package":"com.example.test","language":%q}`, g.Telegram.InitData(user), language).OK().Text("player.id")
	}
	g.TellBot(1, 1, "/start")
	g.Set("template/daily", `{"texts":[{"language":"en","title":"Gift","body":"<b>For</b> {player.id}"},{"language":"zh","body":"礼物"}]}`)
	chinese, swede, cheat := join("1", "zh-CN"), join("2", "sv"), join("3", "en")
	join("4", "en") // Has not started the bot, as 5 is no player.
	for _, user := range []int64{2, 3, 5} {
		g.TellBot(1, user, "/start")
	}
	g.Ops.Post("/ops/v1/players/"+cheat+"/ban", `{"level":"blocked"}`).OK()
	g.Ops.Post("/ops/v1/players/"+swede+"/ban", `{"level":"mute"}`).OK()
	g.Set("telegram-message/twin", `{"template":"daily","timezone":"Asia/Shanghai","slots":[{"at":"21:00","days":["mon"]}]}`)

	sendAt(g, "2027-01-04T13:20:00Z")
	g.Restart()
	g.RunJob(job)
	assert.ElementsMatch(t, []telegramtest.Message{{User: "1", Text: "礼物"}, {User: "2", Text: "Gift\n\n<b>For</b> " + swede}}, g.Bot.Delivered())
	g.Ops.Table("telegram-messages").Has("rows.#.[playerId,state,language]", `[[%q,"banned",""],[%q,"sent","en"],[%q,"sent","zh"]]`, cheat, swede, chinese)
	g.Ops.Table("telegram-broadcasts").Has("rows.#.[schedule,state,sent]", `[["twin","done",0],["daily","done",2]]`)

	sendAt(g, "2027-01-05T13:00:00Z")
	assert.Len(t, g.Bot.Delivered(), 4)
	assert.Equal(t, 1, g.Count("telegram_broadcasts WHERE schedule = 'twin'"), "it is weekly")

	g.Ops.Delete("/ops/v1/config/telegram-message/daily").OK()
	g.Ops.Delete("/ops/v1/config/telegram-message/twin").OK()
	g.SetTime("2027-02-04T00:00:00Z")
	g.RunJob("telegram.prune")
	assert.Equal(t, []int{3, 1, 4}, []int{g.Count("telegram_messages"), g.Count("telegram_broadcasts"), g.Count("telegram_chats")})
	g.SetTime("2028-02-04T00:00:00Z")
	g.RunJob("telegram.prune")
	assert.Equal(t, []int{0, 0, 3}, []int{g.Count("telegram_messages"), g.Count("telegram_broadcasts"), g.Count("telegram_chats")})
}

func TestOnlyAFreshSlotOfTheSettingsOwnTimeIsSent(t *testing.T) {
	g := newGame(t)
	addReaders(g, 1)
	g.Set("telegram-message/daily", `{"template":"daily","slots":[{"at":"11:59"},{"at":"13:00"}]}`)
	g.RunJob(job)
	assert.Zero(t, g.Count("telegram_broadcasts"), "11:59 was before the setting")

	sendAt(g, "2027-01-09T14:01:00Z")
	g.Ops.Table("telegram-broadcasts").Has("rows.#.[slot,state]", `[["2027-01-09T13:00:00Z","too_late"]]`)
	assert.Zero(t, g.Bot.Attempts())

	// An edit keeps the slot that was due, and adds none that has passed.
	g.Pause("job/" + job)
	g.SetTime("2027-01-10T12:10:00Z")
	g.Set("telegram-message/daily", `{"template":"daily","slots":[{"at":"12:05"}]}`)
	g.Resume("job/" + job)
	g.RunJob(job)
	g.Ops.Table("telegram-messages").Has("rows.#.[slot,state]", `[["2027-01-10T11:59:00Z","sent"]]`)
}

func TestAPausedBroadcastWaitsUntilItIsResumedOvertakenOrCancelled(t *testing.T) {
	g := newGame(t)
	addReaders(g, 1)
	g.Set("telegram-message/daily", `{"template":"daily","slots":[{"at":"13:00"},{"at":"13:10"},{"at":"13:20"}]}`)
	for i, key := range []string{"template/daily", "telegram/default", "telegram-message/daily"} {
		g.Pause(key)
		sendAt(g, fmt.Sprintf("2027-01-04T13:%d0:00Z", i))
		assert.Zero(t, g.Bot.Attempts(), key)
		if i == 1 {
			g.Ops.Post("/ops/v1/telegram/broadcasts/1/cancel", "").Fails(409, "broadcast_ended")
			g.Ops.Post("/ops/v1/telegram/broadcasts/2/cancel", "").OK()
		}
	}
	g.Ops.Post("/ops/v1/telegram/broadcasts/x/cancel", "").Fails(404, "broadcast_not_found")
	g.Resume("template/daily")
	g.Resume("telegram/default")
	g.RunJob(job)
	assert.Zero(t, g.Bot.Attempts())
	g.Resume("telegram-message/daily")
	g.RunJob(job)
	g.Ops.Table("telegram-broadcasts").Has("rows.#.[state,sent]", `[["done",1],["cancelled",0],["overtaken",0]]`)
}

func TestMistakesInAScheduleNameTheField(t *testing.T) {
	g := newGame(t)
	g.Set("template/score", `{"texts":[{"language":"en","body":"{score}"}]}`)
	for fields, field := range map[string]string{
		`"template":"none","slots":[{"at":"9:00"}]`:                    "template",
		`"template":"score","slots":[{"at":"9:00"}]`:                   "template",
		`"template":"daily","slots":[]`:                                "slots",
		`"template":"daily","slots":[{"at":"24:00"}]`:                  "slots[0].at",
		`"template":"daily","slots":[{"at":"9:00","days":["1-5"]}]`:    "slots[0].days",
		`"template":"daily","slots":[{"at":"9:00"}],"timezone":"Mars"`: "timezone",
		`"template":"daily","slots":[{"at":"9:00"}],"maxDelay":"25h"`:  "maxDelay",
	} {
		reply := g.Ops.Put("/ops/v1/config/telegram-message/x", `{"value":{%s}}`, fields)
		assert.Equal(t, 422, reply.Status, fields)
		assert.Contains(t, reply.Text("field"), field)
	}
	g.Ops.Put("/ops/v1/config/telegram/default", `{"value":{"keepFor":"1h"}}`).Fails(422, "invalid_field")
	assert.NotEqual(t, 200, g.Ops.Delete("/ops/v1/config/template/daily").Status, "a schedule names it")
}
