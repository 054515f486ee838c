package googleplay_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/provider"
	fake "github.com/guildhall/guildhall/internal/provider/googleplay/googleplaytest"
	"github.com/guildhall/guildhall/internal/provider/idtoken/idtokentest"
)

func push(t *testing.T, server *fake.Server, store provider.Store, kind fake.Kind, token string, changes ...idtokentest.Change) (provider.Notice, error) {
	header, body := server.Push(kind, token, changes...)
	return store.Notice(t.Context(), header, []byte(body))
}

func refund(id, reference string, share int32) provider.Payment {
	return provider.Payment{Environment: "production", ID: id, Reference: reference, Refunded: share, AsOf: now}
}

func TestANoticeTellsOfTheStateOrARefund(t *testing.T) {
	server, store := setup(t)
	expect := func(kind fake.Kind, token, noticeType string, payments ...provider.Payment) {
		t.Helper()
		notice, err := push(t, server, store, kind, token)
		require.NoError(t, err)
		assert.Equal(t, provider.Notice{Type: noticeType, Payments: payments}, notice)
	}
	expect(fake.PurchaseNotice, "tok1", "product.1", prove(t, store, "tok1"))
	expect(fake.SubscriptionNotice, "sub1", "subscription.4", prove(t, store, "sub1"))
	expect(fake.TestNotice, "", "test")
	expect(fake.UnknownNotice, "tok1", "unknown")
	server.VoidUnits("tok1", 2)
	expect(fake.VoidedNotice, "tok1", "voided", refund("tok1", "GPA.1", 66_667))

	server.Void("tok1")
	server.SetOutage(http.StatusServiceUnavailable)
	expect(fake.VoidedNotice, "tok1", "voided", refund("tok1", "GPA.1", provider.Whole))
	expect(fake.VoidedNotice, "sub1", "voided", refund("GPA.2", "", provider.Whole))
	expect(fake.VoidedNotice, "unseen", "voided", refund("unseen", "", provider.Whole))
	_, err := push(t, server, store, fake.PurchaseNotice, "tok1")
	assertRetryable(t, err)
}

func TestAPushNeedsOurAccountAndAudience(t *testing.T) {
	server, store := setup(t)
	for _, change := range []idtokentest.Change{
		fake.WrongAccount, idtokentest.WrongAudience, idtokentest.Expired, idtokentest.Forged, idtokentest.Unsigned, idtokentest.Claim("email_verified", false),
	} {
		_, err := push(t, server, store, fake.VoidedNotice, "tok1", change)
		assertCode(t, provider.CodeForged, err)
	}
	_, err := store.Notice(t.Context(), nil, nil)
	assertCode(t, provider.CodeForged, err)

	c := server.Config()
	c.PushAudience = ""
	_, err = push(t, server, connect(c), fake.TestNotice, "", idtokentest.Claim("aud", "https://game.example/hook"))
	require.NoError(t, err)
	c.PushAccount = ""
	_, err = push(t, server, connect(c), fake.TestNotice, "")
	require.ErrorContains(t, err, "pushAccount")

	server.Keys.SetDown(true)
	_, err = push(t, server, connect(server.Config()), fake.TestNotice, "")
	assertRetryable(t, err)
}

func TestAnAuthenticPushIsNeverCalledForged(t *testing.T) {
	server, store := setup(t)
	header, _ := server.Push(fake.TestNotice, "")
	for _, body := range []string{``, `{}`, `{"message":{"data":"?"}}`, `{"message":{"data":"e30="}}`} {
		_, err := store.Notice(t.Context(), header, []byte(body))
		assertCode(t, provider.CodeUnreadable, err)
	}
	server.VoidUnits("tok1", 1)
	server.Forget("tok1")
	for kind, token := range map[fake.Kind]string{fake.PurchaseNotice: "unseen", fake.SubscriptionNotice: "", fake.VoidedNotice: "tok1"} {
		_, err := push(t, server, store, kind, token)
		assertCode(t, provider.CodeUnreadable, err)
	}
	other := server.Config()
	other.Package = "com.example.other"
	_, err := push(t, server, connect(other), fake.TestNotice, "")
	assertCode(t, provider.CodeWrongMerchant, err)
}

func TestVoidedGivesEachOrderOnceUnderItsKey(t *testing.T) {
	server, store := setup(t)
	server.Buy(fake.Purchase{Token: "tok2", OrderID: "GPA.3", Quantity: 2})
	server.VoidUnits("tok1", 1)
	server.VoidUnits("tok2", 1)
	server.Void("sub1")
	server.VoidUnits("tok1", 1)
	server.VoidUnits("tok2", 1)
	renewed := pass
	renewed.OrderID = "GPA.2..0"
	server.Buy(renewed)
	server.Void("sub1")
	server.Forget("sub1")
	server.Forget("tok2")

	refunds, err := store.Voided(t.Context(), time.Time{}, later)
	require.NoError(t, err)
	assert.Equal(t, []provider.Payment{
		refund("tok1", "GPA.1", 66_667), refund("tok2", "GPA.3", provider.Whole), refund("GPA.2", "", provider.Whole), refund("GPA.2..0", "", provider.Whole),
	}, refunds)
	from, to := server.VoidedWindow()
	assert.WithinRange(t, from, now.AddDate(0, 0, -30), now.AddDate(0, 0, -29))
	assert.Equal(t, now, to)
}
