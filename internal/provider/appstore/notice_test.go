package appstore_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/provider"
	"github.com/guildhall/guildhall/internal/provider/appstore"
	fake "github.com/guildhall/guildhall/internal/provider/appstore/appstoretest"
)

func notice(t *testing.T, store *appstore.Store, body string) provider.Notice {
	t.Helper()
	n, err := store.Notice(t.Context(), nil, []byte(body))
	require.NoError(t, err)
	return n
}

func unnoticed(t *testing.T, store *appstore.Store, body, code, cause string) {
	t.Helper()
	n, err := store.Notice(t.Context(), nil, []byte(body))
	rejected(t, err, code, cause)
	assert.Zero(t, n)
}

func nesting(apple *fake.Store, transaction, renewal string) string {
	return fake.Posted(apple.SignPayload(object{"notificationType": "DID_RENEW", "signedDate": today.Add(time.Hour).UnixMilli(), "data": object{
		"bundleId": fake.BundleID, "appAppleId": fake.AppID, "environment": "Production",
		"signedTransactionInfo": transaction, "signedRenewalInfo": renewal,
	}}))
}

func TestASubscriptionThroughItsLife(t *testing.T) {
	t.Parallel()
	apple, store := setUp(t)
	expiry, grace := today.Add(-2*day), today.Add(day)
	for _, c := range []struct {
		kind     string
		state    bought
		until    time.Time
		refunded int32
		revised  bool
	}{
		{"SUBSCRIBED/INITIAL_BUY", bought{}, expiry, 0, false},
		{"DID_RENEW", bought{}, expiry, 0, false},
		{"DID_FAIL_TO_RENEW/GRACE_PERIOD", bought{GraceUntil: grace}, grace, 0, false},
		{"DID_CHANGE_RENEWAL_PREF/DOWNGRADE", bought{GraceUntil: grace}, grace, 0, false},
		{"DID_CHANGE_RENEWAL_STATUS", bought{GraceUntil: today.Add(-day)}, expiry, 0, false},
		{"DID_FAIL_TO_RENEW", bought{GraceUntil: grace}, expiry, 0, false},
		{"GRACE_PERIOD_EXPIRED", bought{GraceUntil: grace}, expiry, 0, false},
		{"EXPIRED/VOLUNTARY", bought{GraceUntil: grace}, expiry, 0, false},
		{"REFUND", bought{GraceUntil: grace}, expiry, provider.Whole, true},
		{"REFUND", bought{RevokedAt: today, RevokedShare: 40_000}, expiry, 40_000, true},
		{"REVOKE", bought{RevokedAt: today}, expiry, provider.Whole, true},
		{"REFUND_REVERSED", bought{RevokedAt: today}, expiry, 0, true},
	} {
		c.state.ID, c.state.OriginalID, c.state.Product, c.state.ExpiresAt = "2", "1", "pass", expiry
		expected := prove(t, store, apple.Sign(c.state))
		expected.AccessUntil, expected.Refunded, expected.Revised = c.until, c.refunded, c.revised
		kind, subtype, _ := strings.Cut(c.kind, "/")
		assert.Equal(t, provider.Notice{c.kind, []provider.Payment{expected}}, notice(t, store, apple.Notification(kind, subtype, c.state)))
	}
}

func TestOtherNoticesHaveNoPayments(t *testing.T) {
	t.Parallel()
	apple, store := setUp(t)
	for _, kind := range []string{"TEST", "CONSUMPTION_REQUEST", "REFUND_DECLINED", "TO_COME"} {
		assert.Equal(t, provider.Notice{Type: kind}, notice(t, store, apple.Notification(kind, "", bought{Product: "gems"})))
	}
	about := func(field string, appID int) string {
		subject := object{"bundleId": fake.BundleID, "appAppleId": appID, "environment": "Production"}
		return fake.Posted(apple.SignPayload(object{"notificationType": "RENEWAL_EXTENSION", "subtype": "SUMMARY", field: subject}))
	}
	for _, field := range []string{"data", "summary", "appData", "externalPurchaseToken"} {
		assert.Equal(t, provider.Notice{Type: "RENEWAL_EXTENSION/SUMMARY"}, notice(t, store, about(field, fake.AppID)))
		unnoticed(t, store, about(field, 5), provider.CodeWrongMerchant, "the app 5")
	}
	assert.Empty(t, notice(t, store, about("toCome", fake.AppID)).Payments)
}

func TestNestedDataIsVerifiedAndDatedByItsNotification(t *testing.T) {
	t.Parallel()
	apple, store := setUp(t)
	forger, period := fake.New(t), bought{Product: "pass", ExpiresAt: today}
	notRetrying := object{"environment": "Production", "gracePeriodExpiresDate": today.Add(day).UnixMilli()}
	transaction, renewal := apple.Sign(period), apple.SignPayload(notRetrying)
	payment := notice(t, store, nesting(apple, transaction, renewal)).Payments[0]
	assert.Equal(t, today.Add(time.Hour), payment.AsOf)
	assert.Equal(t, today, payment.AccessUntil)

	for body, cause := range map[string]string{
		nesting(forger, transaction, renewal):                                            "notification is not Apple's",
		nesting(apple, forger.Sign(period), renewal):                                     "transaction is not Apple's",
		nesting(apple, transaction, forger.SignPayload(notRetrying)):                     "renewal info is not Apple's",
		nesting(apple, apple.Sign(bought{Environment: fake.Sandbox}), renewal):           "another environment",
		nesting(apple, transaction, apple.SignPayload(object{"environment": "Sandbox"})): "another environment",
	} {
		unnoticed(t, store, body, provider.CodeForged, cause)
	}
	unnoticed(t, store, nesting(apple, apple.Sign(bought{BundleID: "other"}), ""), provider.CodeWrongMerchant, "transaction is for")
	for body, cause := range map[string]string{
		"": "signedPayload", `{"notification_type":"CANCEL"}`: "version 2", fake.Posted("a.b.c"): "JWS", fake.Posted(transaction): "no type",
	} {
		unnoticed(t, store, body, provider.CodeUnreadable, cause)
	}
}
