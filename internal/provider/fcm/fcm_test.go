package fcm_test

import (
	"cmp"
	"errors"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/guildhall/guildhall/internal/platform/config"
	"github.com/guildhall/guildhall/internal/platform/egress"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/provider"
	"github.com/guildhall/guildhall/internal/provider/fcm"
	"github.com/guildhall/guildhall/internal/provider/fcm/fcmtest"
)

const device = "dGVzdA:APA91bH-device_token"

func hello() provider.Push { return provider.Push{Token: device, Body: "Hello"} }

func connect(c config.FCM) *fcm.Client {
	dialer := egress.NewDialer(promauto.With(nil))
	return fcm.New(c, dialer.HTTP2Client("fcm"), dialer.HTTP2Client("token"))
}

func setup(t *testing.T) (*fcmtest.Server, *fcm.Client) {
	t.Parallel()
	server := fcmtest.New(t)
	return server, connect(server.Config())
}

func TestAMessageSpeaksToAndroidAndToIOS(t *testing.T) {
	server, c := setup(t)
	data := map[string]string{"screen": "map"}
	require.NoError(t, c.Push(t.Context(), provider.Push{Token: device, Title: "体力", Body: "<Full>", Data: data, CollapseID: "energy", TTL: 1000 * time.Hour}))
	require.NoError(t, c.Push(t.Context(), provider.Push{Token: device, Data: data, CollapseID: "sync"}))

	shown, silent := server.Delivered()[0], server.Delivered()[1]
	assert.Equal(t, fcmtest.Notification{Token: device, Title: "体力", Body: "<Full>", Data: data, Payload: shown.Payload}, shown)
	assert.JSONEq(t, `{"ttl":"2419200s","notification":{"tag":"energy"}}`, gjson.Get(shown.Payload, "android").Raw)
	assert.JSONEq(t, `{"token":"`+device+`","data":{"screen":"map"},"android":{"collapse_key":"sync"},"apns":{"payload":{"aps":{"content-available":1}},
		"headers":{"apns-push-type":"background","apns-priority":"5","apns-collapse-id":"sync"}}}`, silent.Payload)
}

func TestAnAccessTokenIsSharedUntilItIsRefusedOrNearItsEnd(t *testing.T) {
	server, c := setup(t)
	tokensAfter := func(pushes int) int {
		var group sync.WaitGroup
		for range pushes {
			group.Go(func() { assert.NoError(t, c.Push(t.Context(), hello())) })
		}
		group.Wait()
		return server.AccessTokens()
	}
	assert.Equal(t, 1, tokensAfter(20))
	server.RevokeAccessTokens(time.Hour)
	assert.Equal(t, 2, tokensAfter(20))
	server.RevokeAccessTokens(5 * time.Minute)
	assert.Equal(t, []int{3, 4}, []int{tokensAfter(1), tokensAfter(1)})
	assert.Len(t, server.Delivered(), 42)
}

func TestOnlyUnregisteredMeansADeadToken(t *testing.T) {
	server, c := setup(t)
	const dead, refused = -2, -1
	for answer, want := range map[fcmtest.Answer]time.Duration{
		fcmtest.Unregistered(): dead,
		{Status: 404}:          refused, {Status: 404, Word: "NOT_FOUND"}: refused,
		{Status: 400, Word: "INVALID_ARGUMENT", Code: "INVALID_ARGUMENT", Field: "message.token"}:        refused,
		{Status: 403, Word: "PERMISSION_DENIED", Code: "SENDER_ID_MISMATCH"}:                             refused,
		{Status: 401, Word: "UNAUTHENTICATED", Code: "THIRD_PARTY_AUTH_ERROR"}:                           refused,
		{Status: 429, Word: "RESOURCE_EXHAUSTED", Code: "QUOTA_EXCEEDED", RetryAfter: time.Second}:       time.Minute,
		{Status: 429, Word: "RESOURCE_EXHAUSTED", Code: "QUOTA_EXCEEDED", RetryAfter: 300 * time.Second}: 5 * time.Minute,
		{Status: 503, Word: "UNAVAILABLE", Code: "UNAVAILABLE", RetryAfter: 7 * time.Second}:             7 * time.Second,
		{Status: 500, Word: "INTERNAL", Code: "INTERNAL"}:                                                0, {Status: 502}: 0,
	} {
		server.Script(device, answer)
		err := c.Push(t.Context(), hello())
		require.ErrorContains(t, err, answer.Code)
		assert.Contains(t, err.Error(), answer.Field)
		assert.NotRegexp(t, device+"|ya29|html", err.Error())
		failure, ok := errors.AsType[*fault.Error](err)
		switch {
		case !ok:
			assert.Equal(t, &provider.DeadToken{Reason: "UNREGISTERED"}, err)
			assert.EqualValues(t, dead, want, answer)
		case fault.Permanent(err):
			assert.EqualValues(t, refused, want, answer)
		default:
			assert.Equal(t, want, failure.RetryAfter, answer)
		}
	}
	assert.Equal(t, 1, server.AccessTokens())
}

func TestOneDevicesLimitCannotStopTheRest(t *testing.T) {
	server, c := setup(t)
	for range 8 {
		server.Script("busy", fcmtest.Answer{Status: 429, Word: "RESOURCE_EXHAUSTED", Code: "QUOTA_EXCEEDED"})
		require.ErrorContains(t, c.Push(t.Context(), provider.Push{Token: "busy"}), "QUOTA_EXCEEDED")
	}
	require.NoError(t, c.Push(t.Context(), hello()))
}

func TestWhatGoogleWouldRefuseIsNotSent(t *testing.T) {
	server, c := setup(t)
	room := 4096 - len(`{"notification":{"body":""}}`)
	for words, push := range map[string]provider.Push{
		"not one of": {Token: "a b"}, `"from"`: {Data: map[string]string{"from": ""}}, `"google.x"`: {Data: map[string]string{"google.x": ""}},
		"UTF-8": {Body: "\xff"}, "4097 bytes": {Body: strings.Repeat("a", room-1) + `"`},
	} {
		push.Token = cmp.Or(push.Token, device)
		err := c.Push(t.Context(), push)
		require.ErrorContains(t, err, words)
		assert.True(t, fault.Permanent(err))
	}
	assert.Zero(t, server.Attempts(device))
	require.NoError(t, c.Push(t.Context(), provider.Push{Token: device, Body: strings.Repeat("<", room)}))
}

func TestTheFakeWantsTheRightAccountAndHTTP2(t *testing.T) {
	server, _ := setup(t)
	other := server.Config()
	other.Account.Email = "stranger@example.com"
	err := connect(other).Push(t.Context(), hello())
	require.EqualError(t, err, "Google gave the service account no access token: 400 invalid_grant")
	assert.True(t, fault.Permanent(err))

	err = fcm.New(server.Config(), nil, new(http.Client)).Push(t.Context(), hello())
	require.ErrorContains(t, err, "no access token from Google")
	assert.False(t, fault.Permanent(err))
}
