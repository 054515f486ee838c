package apptest

// TelegramUpdate posts to the webhook as Telegram does, in a game WithTelegram.
func (g *Game) TelegramUpdate(body string, args ...any) Reply {
	g.t.Helper()
	return g.Guest.With("X-Telegram-Bot-Api-Secret-Token", g.Bot.Config().WebhookSecret).Post("/v1/webhooks/telegram", body, args...)
}

// TellBot has a Telegram user write to the bot. Updates with higher ids are later.
func (g *Game) TellBot(updateID int, user int64, text string) {
	g.t.Helper()
	g.TelegramUpdate(`{"update_id":%d,"message":{"message_id":1,"date":1800000000,"chat":{"id":%d,"type":"private"},"text":%q}}`, updateID, user, text).OK()
}

// greetOnTelegram has a user start the bot and get one message, without moving the clock.
func (g *Game) greetOnTelegram(user int64) {
	g.t.Helper()
	g.TellBot(1, user, "/start")
	g.Set("template/greeting", `{"texts":[{"language":"en","body":"Hello"}]}`)
	g.Set("telegram-message/greeting", `{"template":"greeting","slots":[{"at":"00:00"}],"maxDelay":"24h"}`)
	g.Exec("UPDATE telegram_schedules SET planned_through = 'epoch' WHERE name = 'greeting'")
	g.RunJob("telegram.send")
	g.Ops.Delete("/ops/v1/config/telegram-message/greeting").OK()
}
