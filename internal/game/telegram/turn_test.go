package telegram_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/guildhall/guildhall/internal/app/apptest"
	"github.com/guildhall/guildhall/internal/platform/pg/pgtest"
	"github.com/guildhall/guildhall/internal/provider/telegram/telegramtest"
	"github.com/guildhall/guildhall/internal/provider/webhook/webhooktest"
)

const (
	job       = "telegram.send"
	firstSlot = "2027-01-04T13:00:00Z"
	endWait   = "UPDATE telegram_turn SET free_at = now()"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// newGame has the template daily sent at 13:00, which is an hour from now.
func newGame(t *testing.T, changes ...func(*apptest.Game)) *apptest.Game {
	g := apptest.New(t, append([]func(*apptest.Game){apptest.WithTelegram}, changes...)...)
	g.Set("template/daily", `{"texts":[{"language":"en","body":"Daily"}]}`)
	g.Set("telegram-message/daily", `{"template":"daily","slots":[{"at":"13:00"}]}`)
	return g
}

// addNews adds a second message for the same slot.
func addNews(g *apptest.Game) {
	g.Set("template/news", `{"texts":[{"language":"en","body":"News"}]}`)
	g.Set("telegram-message/news", `{"template":"news","slots":[{"at":"13:00"}]}`)
}

// addReaders adds players who have started the bot, as the users from 1001 on.
func addReaders(g *apptest.Game, n int) {
	g.AddPlayers(n)
	g.Exec(`INSERT INTO identities SELECT 'telegram', 1000 + row_number() OVER (ORDER BY id), id, now(), '' FROM players;
		INSERT INTO telegram_chats SELECT subject, 'started', 'sent /start', now(), 1800000000, 1 FROM identities`)
}

func sendAt(g *apptest.Game, now string) {
	g.SetTime(now)
	g.RunJob(job)
}

// states returns those of a slot's messages, in the order of their users.
func states(g *apptest.Game, slot string) []string {
	states := g.Ops.Table("telegram-messages", "slot:eq:"+slot).OK().Texts("rows.#.state")
	slices.Reverse(states)
	return states
}

func TestSeveralProcessesKeepTelegramsLimitsAndSendNothingTwice(t *testing.T) {
	g := newGame(t, apptest.WithRedis, func(g *apptest.Game) {
		g.Bot.SetSecond(150 * time.Millisecond) // Far longer than a turn takes, so that a sender with no pace would pass the limits.
		g.Config.Games[0].Identities.Telegram = new(g.Bot.Config())
	})
	g.Join()
	g.Join()
	addReaders(g, 100)
	addNews(g)
	g.SetTime(firstSlot)
	apptest.Concurrently(9, func(int) error { return g.App().Jobs.Run(t.Context(), job) })
	g.Await(2, "telegram_broadcasts WHERE state = 'done' AND sent = 100")

	distinct := map[telegramtest.Message]bool{}
	for _, message := range g.Bot.Delivered() {
		distinct[message] = true
	}
	assert.Equal(t, []int{200, 200, 0}, []int{len(distinct), g.Bot.Attempts(), g.Bot.Excess()})
}

func TestBroadcastsTakeTurns(t *testing.T) {
	g := newGame(t)
	addNews(g)
	addReaders(g, 2)
	g.Set("telegram/default", `{"perSecond":1}`)
	sendAt(g, firstSlot)
	assert.Equal(t, []telegramtest.Message{{User: "1001", Text: "Daily"}, {User: "1001", Text: "News"}, {User: "1002", Text: "Daily"}, {User: "1002", Text: "News"}}, g.Bot.Delivered())
}

func TestEachAnswerHasItsOutcomeAndOnlyAStartUndoesAStop(t *testing.T) {
	g := newGame(t)
	addReaders(g, 7)
	for i, answer := range []telegramtest.Answer{
		telegramtest.Blocked(), telegramtest.ChatNotFound(), telegramtest.Lost(), {Status: 502}, {Status: 400, Description: "Bad Request: no"}, {Status: 403},
	} {
		g.Bot.Script(strconv.Itoa(1001+i), answer)
	}
	sendAt(g, firstSlot)
	assert.Equal(t, []string{"unreachable", "unreachable", "unknown", "unknown", "refused", "sent", "sent"}, states(g, firstSlot))
	assert.Equal(t, 8, g.Bot.Attempts(), "only what a proxy turned away is tried again")
	g.Ops.Table("telegram-chats", "state:eq:stopped").Has("rows.#.userId", `["1001","1002"]`).
		Has("rows.0.cause", `"Telegram answered 403 Forbidden: bot was blocked by the user"`)

	g.TellBot(1, 1001, "/start") // The first one again.
	g.TellBot(2, 1002, "/start")
	sendAt(g, "2027-01-05T13:00:00Z")
	assert.Equal(t, slices.Repeat([]string{"sent"}, 6), states(g, "2027-01-05T13:00:00Z"))
	assert.Contains(t, g.Ops.Get("/metrics").Body, `guildhall_telegram_messages_total{game="test",outcome="unknown"} 2`)
}

func TestRetryAfterHoldsAllSendingEvenOverARestart(t *testing.T) {
	g := newGame(t)
	addReaders(g, 5)
	g.Set("telegram/default", `{"perSecond":3}`)
	g.Bot.Script("1002", telegramtest.RetryAfter(50000))
	sendAt(g, firstSlot)
	g.Restart()
	g.RunJob(job)
	assert.Equal(t, []string{"sent", "postponed", "sent"}, states(g, firstSlot))
	assert.Equal(t, 3, g.Bot.Attempts())

	g.Exec(endWait)
	g.RunJob(job)
	assert.Equal(t, slices.Repeat([]string{"sent"}, 5), states(g, firstSlot))
	assert.Len(t, g.Bot.Delivered(), 5)
}

func TestWhatADeadProcessHadClaimedIsNotRepeated(t *testing.T) {
	g := newGame(t)
	addReaders(g, 3)
	g.Exec("UPDATE telegram_turn SET free_at = now() + interval '1 hour'")
	sendAt(g, firstSlot)
	g.Exec(`INSERT INTO telegram_messages (player_id, template, slot, broadcast_id, state, tried_at)
		SELECT player_id, template, slot, id, 'sending', slot FROM identities, telegram_broadcasts WHERE subject = '1001'`)
	g.Exec(endWait)
	g.RunJob(job)
	assert.Equal(t, []string{"unknown", "sent", "sent"}, states(g, firstSlot))
	assert.Equal(t, 2, g.Bot.Attempts())
}

func TestAWrongTokenAlertsAndCostsNobodyTheirMessage(t *testing.T) {
	const secret = "not-the-secret-of-this-bot"
	receiver := webhooktest.New(t)
	g := newGame(t, apptest.WithWebhook(receiver), func(g *apptest.Game) {
		bot := g.Config.Games[0].Identities.Telegram
		bot.BotToken, bot.Second = "7:"+secret, time.Minute
	})
	addReaders(g, 2)
	sendAt(g, firstSlot)
	assert.Equal(t, []string{"postponed", "postponed"}, states(g, firstSlot))
	g.Eventually("operators are told", func() bool { return strings.Contains(g.Cards(receiver).Body, "Telegram answered 401") })
	assert.NotContains(t, g.Log()+g.Cards(receiver).Body+g.Ops.Table("telegram-messages").Body, secret)

	g.Config.Games[0].Identities.Telegram = new(g.Bot.Config())
	g.Restart()
	g.Exec(endWait)
	g.RunJob(job)
	assert.Equal(t, []string{"sent", "sent"}, states(g, firstSlot))
}
