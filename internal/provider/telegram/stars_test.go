package telegram_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/money"
	"github.com/guildhall/guildhall/internal/provider"
	"github.com/guildhall/guildhall/internal/provider/telegram"
	"github.com/guildhall/guildhall/internal/provider/telegram/telegramtest"
)

var fiftyStars = money.Money{Amount: 50, Currency: money.Stars}

func parse(t *testing.T, body string) telegram.Update {
	t.Helper()
	update, err := telegram.ParseUpdate([]byte(body))
	require.NoError(t, err)
	return update
}

func TestABillIsAnInvoiceInStars(t *testing.T) {
	server, bot := newBot(t)
	link, err := bot.Bill(t.Context(), provider.Bill{Order: "o1", Title: strings.Repeat("宝", 300), Price: fiftyStars})
	require.NoError(t, err)
	_, err = bot.Bill(t.Context(), provider.Bill{Order: "o2", Title: "Gems", Price: money.Money{Amount: 50, Currency: "USD"}})
	assert.True(t, fault.Permanent(err))
	assert.Equal(t, []telegramtest.Invoice{{Link: link, Title: strings.Repeat("宝", 32), Order: "o1", Stars: 50}}, server.Invoices())
}

func TestACheckoutIsAnsweredAndIsNoPayment(t *testing.T) {
	server, bot := newBot(t)
	update := parse(t, telegramtest.Charge{ID: "q1", User: "4503599627370495", Order: "o1", Stars: 50}.Checkout(1))
	checkout, asked := update.Checkout()
	_, paid := update.Payment()
	assert.Equal(t, []bool{true, false}, []bool{asked, paid})
	assert.Equal(t, telegram.Checkout{ID: "q1", User: "4503599627370495", Order: "o1", Price: fiftyStars}, checkout)
	require.NoError(t, bot.AnswerCheckout(t.Context(), "q1", ""))
	require.NoError(t, bot.AnswerCheckout(t.Context(), "q2", "Sold out"))
	assert.Equal(t, []telegramtest.CheckoutAnswer{{"q1", ""}, {"q2", "Sold out"}}, server.CheckoutAnswers())
}

func TestAPaymentIsRefundedOnceThoughAReplyIsLost(t *testing.T) {
	server, bot := newBot(t)
	at := time.Unix(1_800_000_000, 0).UTC()
	charge := telegramtest.Charge{ID: "stx:1", User: "42", Order: "o1", Stars: 50, At: at}
	want := provider.Payment{Environment: "production", ID: "stx:1", Order: "o1", Quantity: 1, Price: fiftyStars, PurchasedAt: at, AsOf: at, Handle: "42:stx:1"}
	payment, _ := parse(t, charge.Paid(1)).Payment()
	assert.Equal(t, want, payment)

	server.ScriptMethod("refundStarPayment", telegramtest.Answer{Status: 400, Description: "Bad Request: CHARGE_NOT_FOUND"}, telegramtest.Lost())
	assert.True(t, fault.Permanent(bot.Refund(t.Context(), payment.Handle)))
	require.Error(t, bot.Refund(t.Context(), payment.Handle))
	require.NoError(t, bot.Refund(t.Context(), payment.Handle))
	assert.True(t, fault.Permanent(bot.Refund(t.Context(), "stx:1")))
	assert.Equal(t, []telegramtest.Refund{{"42", "stx:1"}}, server.Refunds())

	want.Refunded, want.PurchasedAt = provider.Whole, time.Time{}
	payment, _ = parse(t, charge.Refunded(2)).Payment()
	assert.Equal(t, want, payment)
}
