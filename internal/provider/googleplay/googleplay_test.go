package googleplay_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/platform/config"
	"github.com/guildhall/guildhall/internal/platform/egress"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/money"
	"github.com/guildhall/guildhall/internal/provider"
	"github.com/guildhall/guildhall/internal/provider/googleplay"
	fake "github.com/guildhall/guildhall/internal/provider/googleplay/googleplaytest"
)

var (
	now     = time.Date(2027, 1, 10, 0, 0, 0, 0, time.UTC)
	earlier = now.Add(-time.Hour)
	later   = now.Add(time.Hour)
	price   = money.Money{Amount: 1990, Currency: "KWD"}
	gems    = fake.Purchase{Token: "tok1", OrderID: "GPA.1", Product: "gems", Account: "p1", Quantity: 3, Price: price, At: earlier}
	pass    = fake.Purchase{Token: "sub1", OrderID: "GPA.2", Product: "pass", Account: "p1", Price: price, At: earlier, ExpiresAt: later}
)

func connect(c config.GooglePlay) *googleplay.Store {
	return googleplay.New(c, "https://game.example/hook", egress.NewDialer(promauto.With(nil)).Client, func() time.Time { return now })
}

func setup(t *testing.T) (*fake.Server, *googleplay.Store) {
	t.Parallel()
	server := fake.New(t)
	server.Buy(gems)
	server.Buy(pass)
	return server, connect(server.Config())
}

func prove(t *testing.T, store provider.Store, token string) provider.Payment {
	t.Helper()
	payments, err := store.Prove(t.Context(), token)
	require.NoError(t, err)
	require.Len(t, payments, 1)
	return payments[0]
}

func assertCode(t *testing.T, code string, err error) {
	t.Helper()
	assert.True(t, fault.Is(err, code), "expected %s, got %v", code, err)
}

func assertRetryable(t *testing.T, err error) {
	t.Helper()
	assertCode(t, "service_unavailable", err)
}

func TestAProductIsWhatGoogleReports(t *testing.T) {
	server, store := setup(t)
	assert.Equal(t, provider.Payment{
		Environment: "production", ID: "tok1", Reference: "GPA.1", Product: "gems", Account: "p1", Quantity: 3, Price: price,
		PurchasedAt: earlier, AsOf: now, Handle: "products/gems/tok1", Unacknowledged: true,
	}, prove(t, store, "tok1"))
	server.VoidUnits("tok1", 1)
	assert.EqualValues(t, 33_334, prove(t, store, "tok1").Refunded)
	server.Void("tok1")
	assert.EqualValues(t, provider.Whole, prove(t, store, "tok1").Refunded)

	for _, p := range []fake.Purchase{{Token: "promo"}, {Token: "hidden", OrderID: "GPA.3", Test: true}} {
		server.Buy(p)
		payment := prove(t, store, p.Token)
		assert.Zero(t, payment.Price)
		assert.Equal(t, p.Test, payment.Test)
	}
}

func TestASubscriptionIsItsLatestPeriod(t *testing.T) {
	server, store := setup(t)
	renewed := pass
	renewed.OrderID, renewed.At, renewed.LinkedToken, renewed.Test = "GPA.2..0", now.Add(-time.Minute), "sub0", true
	for state, until := range map[string]time.Time{"ACTIVE": later, "IN_GRACE_PERIOD": later, "CANCELED": later, "ON_HOLD": now, "PAUSED": now, "EXPIRED": now} {
		renewed.State = state
		server.Buy(renewed)
		assert.Equal(t, provider.Payment{
			Environment: "production", ID: "GPA.2..0", Renewal: true, Test: true, Product: "pass", Account: "p1", Quantity: 1, Price: price, PurchasedAt: renewed.At, AsOf: now,
			Subscription: "sub1", Replaces: "sub0", AccessUntil: until, Handle: "subscriptions/pass/sub1", Unacknowledged: state != "EXPIRED",
		}, prove(t, store, "sub1"))
	}
}

func TestWhatWasNeverPaidIsNoPayment(t *testing.T) {
	server, store := setup(t)
	for _, p := range []fake.Purchase{{}, {State: "CANCELLED"}, {ExpiresAt: later}, {ExpiresAt: later, State: "PENDING_PURCHASE_CANCELED"}} {
		p.Token, p.Pending = "slow", true
		server.Buy(p)
		payments, err := store.Prove(t.Context(), "slow")
		require.NoError(t, err)
		assert.Empty(t, payments)
	}
}

func TestABadProofIsRefusedAndJunkCausesNoCall(t *testing.T) {
	server, store := setup(t)
	for _, junk := range []string{"", "..", "a/b", "a b", "tok1?x", "tok1:consume", "\xff", strings.Repeat("a", 2000)} {
		_, err := store.Prove(t.Context(), junk)
		assertCode(t, provider.CodeUnreadable, err)
	}
	assert.Zero(t, server.Requests())
	for range 6 {
		_, err := store.Prove(t.Context(), "invented")
		assertCode(t, provider.CodeForged, err)
	}
	for _, token := range []string{"tok1", "sub1"} {
		server.Forget(token)
		_, err := store.Prove(t.Context(), token)
		assertCode(t, provider.CodeUnreadable, err)
	}
}

func TestOnlyGooglesWordOnATokenIsFinal(t *testing.T) {
	server, _ := setup(t)
	const retry = "service_unavailable"
	for _, c := range []struct {
		status     int
		body, code string
	}{
		{404, `<html>`, retry}, {200, `{}`, retry}, {200, `<html>`, retry},
		{401, `{"error":{"code":401}}`, retry}, {403, `{"error":{"code":403}}`, retry}, {429, `{"error":{"code":429}}`, retry},
		{404, `{"error":{"code":404,"errors":[{"reason":"applicationNotFound"}]}}`, retry},
		{400, `{"error":{"code":400,"errors":[{"reason":"purchaseTokenDoesNotMatchPackageName"}]}}`, provider.CodeWrongMerchant},
	} {
		api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		}))
		moved := server.Config()
		moved.BaseURL = api.URL
		_, err := connect(moved).Prove(t.Context(), "tok1")
		api.Close()
		assertCode(t, c.code, err)
	}
	stranger := server.Config()
	stranger.Account.Email = "stranger@example.com"
	_, err := connect(stranger).Prove(t.Context(), "tok1")
	assertRetryable(t, err)
	require.ErrorContains(t, err, "invalid_grant")
}

func TestARevokedAccessTokenIsReplaced(t *testing.T) {
	server, store := setup(t)
	prove(t, store, "tok1")
	server.RevokeAccessTokens(time.Hour)
	prove(t, store, "sub1")
	assert.Equal(t, 2, server.AccessTokens())
}

func TestFailingProofsDoNotPauseTheGamesOwnCalls(t *testing.T) {
	server, store := setup(t)
	handle := prove(t, store, "tok1").Handle
	server.SetOutage(http.StatusInternalServerError)
	for range 6 {
		_, err := store.Prove(t.Context(), "odd")
		assertRetryable(t, err)
	}
	server.SetOutage(0)
	require.NoError(t, store.Acknowledge(t.Context(), handle, true))
}

func TestAcknowledgingGoesByTheStateAfterAnError(t *testing.T) {
	server, store := setup(t)
	for _, c := range []struct {
		token             string
		consume, consumed bool
	}{{"tok1", false, false}, {"tok1", true, true}, {"sub1", true, false}} {
		handle := prove(t, store, c.token).Handle
		server.FailAcknowledgements(1)
		assertRetryable(t, store.Acknowledge(t.Context(), handle, c.consume))
		server.LoseAcknowledgements(1)
		for range 2 {
			require.NoError(t, store.Acknowledge(t.Context(), handle, c.consume))
		}
		acknowledged, consumed := server.Acknowledged(c.token)
		assert.Equal(t, []bool{true, c.consumed, false}, []bool{acknowledged, consumed, prove(t, store, c.token).Unacknowledged})
	}
	server.Buy(fake.Purchase{Token: "late", Product: "gems"})
	handle := prove(t, store, "late").Handle
	server.Void("late")
	require.NoError(t, store.Acknowledge(t.Context(), handle, true))
	server.Forget("late")
	assert.True(t, fault.Permanent(store.Acknowledge(t.Context(), handle, true)))
	assert.True(t, fault.Permanent(store.Acknowledge(t.Context(), "late", true)))
}
