package apns

import (
	"cmp"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/platform/config"
	"github.com/guildhall/guildhall/internal/platform/egress"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/provider"
	"github.com/guildhall/guildhall/internal/provider/apns/apnstest"
)

const device = "00fc13adff785122b4ad28809a3420982341241421348097878e577c991de8f0"

func hello() provider.Push { return provider.Push{Token: device, Body: "Hello"} }

func connect(c config.APNs) *Client {
	dialer := egress.NewDialer(promauto.With(nil))
	return New(c, dialer.HTTP2Client("apns"), dialer.HTTP2Client("sandbox"))
}

func setup(t *testing.T) (*apnstest.Server, *Client) {
	t.Parallel()
	server := apnstest.New(t)
	return server, connect(server.Config())
}

func TestANotificationGoesToItsTokensHostWithItsHeaders(t *testing.T) {
	server, c := setup(t)
	now := time.Now()
	c.now = func() time.Time { return now }
	require.NoError(t, c.Push(t.Context(), provider.Push{
		Token: device, Title: "体力", Body: "<Full>", Data: map[string]string{"screen": "map"}, CollapseID: "energy", TTL: time.Hour,
	}))
	require.NoError(t, c.Push(t.Context(), provider.Push{Token: device, Package: "com.example.dev", Sandbox: true, CollapseID: "two\nlines"}))

	shown, silent := server.Delivered()[0], server.Delivered()[1]
	headers := func(n apnstest.Notification) (values []string) {
		for name := range strings.FieldsSeq("topic push-type priority expiration") {
			values = append(values, n.Header.Get("apns-"+name))
		}
		return values
	}
	assert.Equal(t, []bool{false, true}, []bool{shown.Sandbox, silent.Sandbox})
	assert.JSONEq(t, `{"aps":{"alert":{"title":"体力","body":"<Full>"},"sound":"default"},"screen":"map"}`, shown.Payload)
	assert.Equal(t, []string{apnstest.BundleID, "alert", "10", strconv.FormatInt(now.Unix()+3600, 10)}, headers(shown))
	assert.Equal(t, "energy", shown.Header.Get("Apns-Collapse-Id"))
	assert.JSONEq(t, `{"aps":{"content-available":1}}`, silent.Payload)
	assert.Equal(t, []string{"com.example.dev", "background", "5", ""}, headers(silent))
	assert.Len(t, silent.Header.Get("Apns-Collapse-Id"), 64)
}

func TestAProviderTokenServesFor20To60Minutes(t *testing.T) {
	server, c := setup(t)
	start := time.Now()
	tokensAt := func(ours, apples int) (int, error) {
		c.now = func() time.Time { return start.Add(time.Duration(ours) * time.Minute) }
		server.Now = func() time.Time { return start.Add(time.Duration(apples) * time.Minute) }
		err := c.Push(t.Context(), hello())
		return server.ProviderTokens(), err
	}
	var group sync.WaitGroup
	for range 20 {
		group.Go(func() { assert.NoError(t, c.Push(t.Context(), hello())) })
	}
	group.Wait()
	for _, step := range []struct {
		ours, apples int
		tokens       int
		fails        bool
	}{{49, 49, 1, false}, {51, 51, 2, false}, {60, 115, 2, true}, {75, 115, 3, false}} {
		tokens, err := tokensAt(step.ours, step.apples)
		assert.Equal(t, step.tokens, tokens, step)
		assert.Equal(t, step.fails, err != nil, "%v: %v", step, err)
		assert.False(t, fault.Permanent(err))
	}
}

func TestOnlyTwoAnswersMeanADeadToken(t *testing.T) {
	server, c := setup(t)
	const dead, refused = -2, -1
	since := time.UnixMilli(1800000000123).UTC()
	for answer, want := range map[apnstest.Answer]time.Duration{
		{Status: 410, Reason: "Unregistered", Since: since}: dead, {Status: 410, Reason: "ExpiredToken"}: dead,
		{Status: 410}: refused, {Status: 404, Reason: "Unregistered"}: refused, {Status: 400, Reason: "BadDeviceToken"}: refused,
		{Status: 400, Reason: "DeviceTokenNotForTopic"}: refused, {Status: 403, Reason: "Forbidden"}: refused,
		{Status: 413, Reason: "PayloadTooLarge"}: refused, {Status: 400, Reason: "IdleTimeout"}: time.Minute,
		{Status: 429, Reason: "TooManyRequests"}: time.Minute, {Status: 429, Reason: "TooManyProviderTokenUpdates"}: time.Minute,
		{Status: 503, Reason: "Shutdown"}: 15 * time.Minute, {Status: 502}: 15 * time.Minute,
	} {
		server.Script(device, answer)
		err := c.Push(t.Context(), hello())
		require.ErrorContains(t, err, answer.Reason)
		assert.NotContains(t, err.Error(), device)
		failure, ok := errors.AsType[*fault.Error](err)
		switch {
		case !ok:
			assert.Equal(t, &provider.DeadToken{Reason: answer.Reason, Since: answer.Since}, err)
			assert.EqualValues(t, dead, want, answer)
		case fault.Permanent(err):
			assert.EqualValues(t, refused, want, answer)
		default:
			assert.Equal(t, want, failure.RetryAfter, answer)
		}
	}
}

func TestOneDeviceOrTheSandboxCannotStopTheRest(t *testing.T) {
	server, c := setup(t)
	for range 8 {
		server.Script("aa", apnstest.Answer{Status: 429, Reason: "TooManyRequests"})
		server.Script("bb", apnstest.Answer{Status: 500})
		require.Error(t, c.Push(t.Context(), provider.Push{Token: "aa"}))
		require.Error(t, c.Push(t.Context(), provider.Push{Token: "bb", Sandbox: true}))
	}
	assert.Equal(t, []int{8, 5}, []int{server.Attempts("aa"), server.Attempts("bb")})
	require.NoError(t, c.Push(t.Context(), hello()))
}

func TestWhatAppleWouldRefuseIsNotSent(t *testing.T) {
	server, c := setup(t)
	room := maxPayloadBytes - len(`{"aps":{"alert":{"body":""},"sound":"default"}}`)
	for words, push := range map[string]provider.Push{
		"hex": {Token: "../" + device}, "bundle id": {Package: "a\nb"}, "reserves": {Data: map[string]string{"aps": ""}},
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

func TestTheFakeWantsTheRightKeyAndHTTP2(t *testing.T) {
	server, _ := setup(t)
	other := server.Config()
	other.SigningKey = apnstest.New(t).Config().SigningKey
	require.ErrorContains(t, connect(other).Push(t.Context(), hello()), "403 InvalidProviderToken")

	err := New(server.Config(), new(http.Client), nil).Push(t.Context(), hello())
	require.ErrorContains(t, err, "no answer")
	assert.NotContains(t, err.Error(), device)
	assert.Empty(t, server.Delivered())
}
