package telegram_test

import (
	"errors"
	"strconv"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/platform/egress"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/provider/telegram"
	"github.com/guildhall/guildhall/internal/provider/telegram/telegramtest"
)

// newBot has seconds that outlast the test.
func newBot(t *testing.T) (*telegramtest.Bot, *telegram.Bot) {
	t.Parallel()
	server := telegramtest.New().Bot(t)
	server.SetSecond(time.Hour)
	return server, telegram.NewBot(server.Config(), egress.NewDialer(promauto.With(nil)).Client("telegram"))
}

func TestPassingEitherLimitIsAnsweredWithAWait(t *testing.T) {
	server, bot := newBot(t)
	require.NoError(t, bot.SendText(t.Context(), "0", "Hello"))
	sameChat := bot.SendText(t.Context(), "0", "Hello")
	for user := range 28 {
		require.NoError(t, bot.SendText(t.Context(), strconv.Itoa(user+1), "Hello"))
	}
	for _, err := range []error{sameChat, bot.SendText(t.Context(), "99", "Hello")} {
		var failure *fault.Error
		require.ErrorAs(t, err, &failure)
		require.ErrorIs(t, err, egress.ErrNotSent)
		assert.Equal(t, time.Hour, failure.RetryAfter)
	}
	assert.Equal(t, 2, server.Excess())
}

func TestOnlyACallThatNeverLeftIsKnownNotToBeSent(t *testing.T) {
	server, bot := newBot(t)
	for user := range 6 {
		server.Script(strconv.Itoa(user), telegramtest.Lost())
		err := bot.SendText(t.Context(), strconv.Itoa(user), "Hello")
		require.Error(t, err)
		assert.NotContains(t, err.Error(), server.Config().BotToken)
		assert.Equal(t, user == 5, errors.Is(err, egress.ErrNotSent), "the circuit breaker opens after five")
	}
	assert.Len(t, server.Delivered(), 5)
}

func TestSetWebhookAsksForTheUpdatesThatAreRead(t *testing.T) {
	server, bot := newBot(t)
	require.ErrorContains(t, bot.SetWebhook(t.Context(), "http://game.example"), "An HTTPS URL must be provided")
	require.NoError(t, bot.SetWebhook(t.Context(), "https://game.example"))
	assert.JSONEq(t, `{"url":"https://game.example","secret_token":"`+server.Config().WebhookSecret+`","allowed_updates":["message","my_chat_member","pre_checkout_query"]}`, server.Webhook().Raw)
}
