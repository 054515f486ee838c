package appstore_test

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/provider"
	fake "github.com/guildhall/guildhall/internal/provider/appstore/appstoretest"
)

func TestAReceiptIsReadWithEitherDigestAndWithLineBreaks(t *testing.T) {
	t.Parallel()
	for _, flaws := range [][]fake.Flaw{nil, {fake.SHA1}} {
		apple, store := setUp(t, flaws...)
		receipt := apple.Receipt(bought{ID: "7", Product: "gems", Quantity: 2, Environment: fake.Sandbox, PurchasedAt: today.Add(-day)})
		assert.Equal(t, provider.Payment{
			Environment: "sandbox", ID: "7", Test: true, Product: "gems", Quantity: 2, PurchasedAt: today.Add(-day), AsOf: today,
		}, prove(t, store, regexp.MustCompile(`.{64}`).ReplaceAllString(receipt, "$0\r\n")))

		none, err := store.Prove(t.Context(), apple.Receipt())
		require.NoError(t, err)
		assert.Empty(t, none)
	}
}

func TestARestoreInAReceiptIsNoNewPurchase(t *testing.T) {
	t.Parallel()
	apple, store := setUp(t)
	const line = 1 << 50
	payments, err := store.Prove(t.Context(), apple.Receipt(
		bought{ID: "100", OriginalID: "20", Product: "pass", LineID: line, ExpiresAt: today.Add(day)},
		bought{ID: "20", Product: "pass", LineID: line, ExpiresAt: today.Add(day)},
		bought{ID: "21", OriginalID: "20", Product: "pass", LineID: line + 1, ExpiresAt: today.Add(2 * day)},
		bought{ID: "101", OriginalID: "9", Product: "map", RevokedAt: today},
		bought{ID: "9", Product: "map"},
		bought{ID: "102", OriginalID: "8", Product: "hat"},
	))
	require.NoError(t, err)
	expected := []provider.Payment{
		{ID: "9", Product: "map", Refunded: provider.Whole, Roughly: true},
		{ID: "20/1125899906842624/pass", Reference: "20", Product: "pass", Subscription: "20", Renewal: true, AccessUntil: today.Add(day)},
		{ID: "20/1125899906842625/pass", Reference: "21", Product: "pass", Subscription: "20", Renewal: true, AccessUntil: today.Add(2 * day)},
		{ID: "8", Reference: "102", Product: "hat"},
	}
	for i := range expected {
		p := &expected[i]
		p.Environment, p.Quantity, p.PurchasedAt, p.AsOf = "production", 1, today, today
	}
	assert.Equal(t, expected, payments)
}
