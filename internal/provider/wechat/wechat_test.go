package wechat_test

import (
	"io"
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
	"github.com/guildhall/guildhall/internal/provider"
	"github.com/guildhall/guildhall/internal/provider/wechat"
	"github.com/guildhall/guildhall/internal/provider/wechat/wechattest"
)

func newVerifier(c config.WeChat) provider.Verifier {
	return wechat.New(c, egress.NewDialer(promauto.With(nil)).Client("wechat"))
}

func accepts(t *testing.T, v provider.Verifier, code string) {
	t.Helper()
	subject, err := v.Verify(t.Context(), provider.Proof{Token: code})
	require.NoError(t, err)
	assert.Equal(t, "o-Ada", subject)
}

func refuses(t *testing.T, v provider.Verifier, code, want string) fault.Error {
	t.Helper()
	_, err := v.Verify(t.Context(), provider.Proof{Token: code})
	var failure *fault.Error
	require.ErrorAs(t, err, &failure)
	assert.Equal(t, want, failure.Code, failure.Error())
	assert.NotContains(t, failure.Error(), wechattest.SessionKey)
	return *failure
}

func TestACodeGivesTheOpenIDOnceWithOrWithoutAUnionID(t *testing.T) {
	t.Parallel()
	server := wechattest.New(t)
	v, code := newVerifier(server.Config()), server.Code("o-Ada")
	accepts(t, v, code)
	assert.Contains(t, refuses(t, v, code, provider.CodeTokenInvalid).Message, "has been used")
	server.SetUnionID("u-Ada")
	accepts(t, v, server.Code("o-Ada"))
}

func TestEachErrcodeIsTheFaultOfTheRightSide(t *testing.T) {
	t.Parallel()
	server := wechattest.New(t)
	v := newVerifier(server.Config())
	for errcode, want := range map[int]struct {
		code, reason string
		wait         time.Duration
	}{
		wechattest.BadCode:     {provider.CodeTokenInvalid, "does not know", 0},
		wechattest.UsedCode:    {provider.CodeTokenInvalid, "used", 0},
		wechattest.BlockedUser: {provider.CodeTokenInvalid, "blocked", 0},
		wechattest.ExpiredCode: {provider.CodeTokenExpired, "expired", 0},
		wechattest.Busy:        {provider.CodeUnavailable, "try again", 5 * time.Second},
		wechattest.RateLimited: {provider.CodeUnavailable, "try again", time.Minute},
		12345:                  {provider.CodeUnavailable, "try again", 5 * time.Second},
	} {
		code := server.FailingCode(errcode)
		failure := refuses(t, v, code, want.code)
		assert.Contains(t, failure.Detail(), want.reason)
		assert.Equal(t, want.wait, failure.RetryAfter)
		assert.NotContains(t, failure.Detail(), "rejected")
		assert.NotContains(t, failure.Error(), server.Config().AppSecret)
		assert.NotContains(t, failure.Error(), code)
	}
	accepts(t, v, server.Code("o-Ada"))
}

func TestOurWrongCredentialsAreNotThePlayersFault(t *testing.T) {
	t.Parallel()
	server := wechattest.New(t)
	wrongID, wrongSecret := server.Config(), server.Config()
	wrongID.AppID, wrongSecret.AppSecret = "mistyped", "mistyped"
	for _, c := range []config.WeChat{wrongID, wrongSecret} {
		failure := refuses(t, newVerifier(c), server.Code("o-Ada"), provider.CodeUnavailable)
		require.ErrorContains(t, &failure, "check identities.wechat")
	}
}

func TestJunkIsRefusedEvenInAnOutage(t *testing.T) {
	t.Parallel()
	server := wechattest.New(t)
	v := newVerifier(server.Config())
	server.SetDown(true)
	for _, junk := range []string{"", "a&appid=b", "a\x00", strings.Repeat("a", 300)} {
		refuses(t, v, junk, provider.CodeTokenInvalid)
	}
	refuses(t, v, server.Code("o-Ada"), provider.CodeUnavailable)
}

func TestAnAnswerWithoutAnOpenIDIsAnOutage(t *testing.T) {
	t.Parallel()
	const key = `{"session_key":"` + wechattest.SessionKey + `"`
	for _, body := range []string{key + "}", key + `,"openid":7}`, key, "<html>"} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }))
		t.Cleanup(server.Close)
		refuses(t, newVerifier(config.WeChat{AppID: "a", AppSecret: "s", BaseURL: server.URL}), "code", provider.CodeUnavailable)
	}
}
