package telegram_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/guildhall/guildhall/internal/app/apptest"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/provider/telegram/telegramtest"
)

const (
	webhook      = "/v1/webhooks/telegram"
	secretHeader = "X-Telegram-Bot-Api-Secret-Token"
	start        = `{"update_id":1,"message":{"date":1,"chat":{"id":7,"type":"private"},"text":"/start"}}`
)

func TestTheWebhookLearnsWhoMayBeWrittenTo(t *testing.T) {
	g := apptest.New(t, apptest.WithTelegram, apptest.WithEnvelope)
	for _, stranger := range []apptest.Client{g.Guest, g.Guest.With(secretHeader, "guess"), g.Player().Client} {
		stranger.Post(webhook, start).Fails(401, "wrong_secret_token")
	}
	g.Ops.Put("/ops/v1/config/envelope/default", `{"value":{"routes":["telegram-webhook"]}}`).Fails(422, "invalid_field")
	g.Pause("game/default")
	for _, idle := range []string{
		"", "{", "[]", `{"update_id":"x"}`, `{"update_id":2,"poll":{}}`, `{"update_id":3,"message":{"date":1,"chat":{"id":7,"type":"private"},"text":"/starter"}}`,
		`{"update_id":4,"message":{"date":1,"chat":{"id":-7,"type":"group"},"text":"/start@a_bot"}}`,
	} {
		g.TelegramUpdate("%s", idle).OK()
	}
	assert.Zero(t, g.Count("telegram_chats"))

	const member = `"my_chat_member","new_chat_member":{"status":`
	for _, step := range []struct {
		id, date    int
		news, state string
	}{
		{10, 100, `"message","text":"/start ref-\ud83d","novel":[1]`, "started"},
		{12, 100, member + `"kicked"}`, "stopped"},
		{10, 100, `"message","text":"/start"`, "stopped"}, // A duplicate.
		{11, 100, member + `"member"}`, "stopped"},        // Out of order.
		{3, 900000, member + `"member"}`, "started"},      // Ids have started anew.
		{4, 900001, `"message","text":"/stop"`, "stopped"},
		{5, 900002, `"message","write_access_allowed":{"from_request":true}`, "started"},
	} {
		kind, rest, _ := strings.Cut(step.news, ",")
		g.TelegramUpdate(`{"update_id":%d,%s:{"date":%d,"chat":{"id":4503599627370001,"type":"private"},%s}}`, step.id, kind, step.date, rest).OK()
		g.Ops.Table("telegram-chats").Has("rows.#.[userId,state]", `[["4503599627370001",%q]]`, step.state)
	}
	assert.Contains(t, g.Ops.Get("/metrics").Body, `guildhall_telegram_updates_total{game="test",outcome="stale"} 2`)
}

func TestInitDataStartsAChatOfWhichNothingIsKnown(t *testing.T) {
	g := apptest.New(t, apptest.WithTelegram)
	g.TellBot(1, 2, "/stop")
	activate := func(user string, changes ...telegramtest.Change) apptest.Reply {
		initData := g.Telegram.InitData("", append(changes, telegramtest.Field("user", user))...)
		return g.Guest.Post("/v1/activate", `{"telegramInitData":%q,"package":"com.example.test"}`, initData)
	}
	activate(`{"id":1,"allows_write_to_pm":true}`).OK()
	activate(`{"id":2,"allows_write_to_pm":true}`).OK()
	activate(`{"id":3,"allows_write_to_pm":false}`).OK()
	activate(`{"id":4,"allows_write_to_pm":true}`, telegramtest.WrongAudience).Fails(401, "provider_token_invalid")
	g.Ops.Table("telegram-chats").Has("rows.#.[userId,state]", `[["1","started"],["2","stopped"]]`)
}

func TestAnAdminPointsTheWebhookAtThePublicURL(t *testing.T) {
	g := apptest.New(t, apptest.WithTelegram)
	const set = "/ops/v1/telegram/webhook"
	g.Operator(staff.LiveOps).Post(set, "").Fails(403, "forbidden")
	g.Ops.Post(set, "").Fails(409, "public_url_not_https")

	g.Config.PublicURL, g.Config.Games[0].Identities.Telegram.WebhookSecret = "https://game.example", ""
	g.Restart()
	g.Ops.Post(set, "").Has("url", `"https://game.example%s?game=test"`, webhook)
	derived := g.Bot.Webhook().Get("secret_token").Str
	g.Guest.Post(webhook, start).Fails(401, "wrong_secret_token")
	g.Guest.With(secretHeader, derived).Post(webhook+"?game=test", start).OK()
	assert.NotContains(t, g.Log()+g.Ops.Table("audit").Body, derived)

	g.Config.Games[0].Identities.Telegram = new(g.Telegram.ConfigWithoutToken())
	g.Restart()
	g.Ops.Post(set, "").Fails(404, "telegram_not_configured")
	g.Guest.Post(webhook, start).Fails(404, "telegram_not_configured")
}
