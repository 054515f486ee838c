package facebook_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/platform/config"
	"github.com/guildhall/guildhall/internal/platform/egress"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/provider"
	"github.com/guildhall/guildhall/internal/provider/facebook"
	"github.com/guildhall/guildhall/internal/provider/facebook/facebooktest"
	"github.com/guildhall/guildhall/internal/provider/idtoken/idtokentest"
)

const user = "10215241773831025"

func newVerifier(c config.Facebook) provider.Verifier {
	dialer := egress.NewDialer(promauto.With(nil))
	return facebook.New(c, dialer.Client("graph"), dialer.Client("keys"))
}

func accepts(t *testing.T, v provider.Verifier, proof provider.Proof) {
	t.Helper()
	subject, err := v.Verify(t.Context(), proof)
	require.NoError(t, err)
	assert.Equal(t, user, subject)
}

func refuses(t *testing.T, v provider.Verifier, token, code string) fault.Error {
	t.Helper()
	_, err := v.Verify(t.Context(), provider.Proof{Token: token})
	var failure *fault.Error
	require.ErrorAs(t, err, &failure)
	assert.Equal(t, code, failure.Code, failure.Error())
	return *failure
}

func TestBothKindsOfTokenNameTheUser(t *testing.T) {
	t.Parallel()
	server := facebooktest.New(t)
	v := newVerifier(server.Config())
	accepts(t, v, provider.Proof{Token: server.Limited.Token(user, idtokentest.Nonce("n")), Nonce: "n"})
	refuses(t, v, server.Limited.Token(user, idtokentest.WrongAudience), provider.CodeTokenWrongAudience)
	refuses(t, v, server.Limited.Token(user, idtokentest.Unsigned), provider.CodeTokenInvalid)
	assert.Zero(t, server.Requests())

	accepts(t, v, provider.Proof{Token: server.Token(user), Nonce: "n"})
	accepts(t, v, provider.Proof{Token: server.Token(user, func(g *facebooktest.Grant) { g.ExpiresAt = 0 })})
	server.AnswerNext(200, fmt.Sprintf(`{"data":{"is_valid":true,"app_id":%s,"user_id":%s}}`, server.Config().AppID, user))
	accepts(t, v, provider.Proof{Token: "EAAnumbers"})
}

func TestBadAccessTokensAreRefusedAndStopNobodyElse(t *testing.T) {
	t.Parallel()
	server := facebooktest.New(t)
	v := newVerifier(server.Config())
	for _, junk := range []string{"", "a&access_token=b", "a\nb", strings.Repeat("a", 3000)} {
		refuses(t, v, junk, provider.CodeTokenInvalid)
	}
	assert.Zero(t, server.Requests())
	changed := func(change func(*facebooktest.Grant)) string { return server.Token(user, change) }
	for token, code := range map[string]string{
		changed(facebooktest.Expired):                            provider.CodeTokenExpired,
		changed(func(g *facebooktest.Grant) { g.ExpiresAt = 1 }): provider.CodeTokenExpired,
		changed(facebooktest.WrongAudience):                      provider.CodeTokenWrongAudience,
		changed(facebooktest.Revoked):                            provider.CodeTokenInvalid,
		changed(func(g *facebooktest.Grant) { g.AppID = "" }):    provider.CodeTokenInvalid,
		changed(func(g *facebooktest.Grant) { g.Type = "PAGE" }): provider.CodeTokenInvalid,
		server.Token(""): provider.CodeTokenInvalid,
		"EAAunknown":     provider.CodeTokenInvalid,
	} {
		refuses(t, v, token, code)
	}
	accepts(t, v, provider.Proof{Token: server.Token(user)})
}

func TestARefusedCallIsThePlayersFaultIfOurOwnTokenWorks(t *testing.T) {
	t.Parallel()
	server := facebooktest.New(t)
	v := newVerifier(server.Config())
	for failure, code := range map[string]string{
		`"code":190,"message":"Invalid OAuth access token signature."`:                       provider.CodeTokenInvalid,
		`"code":190,"error_subcode":463,"message":"Session has expired"`:                     provider.CodeTokenExpired,
		`"code":100,"message":"The App_id in the input_token did not match the Viewing App"`: provider.CodeTokenWrongAudience,
	} {
		server.AnswerNext(400, `{"error":{`+failure+`}}`)
		refuses(t, v, "EAAbad", code)
	}
}

func TestOurWrongSecretIsNotThePlayersFault(t *testing.T) {
	t.Parallel()
	server := facebooktest.New(t)
	c := server.Config()
	c.AppSecret = "mistyped"
	failure := refuses(t, newVerifier(c), server.Token(user), provider.CodeUnavailable)
	require.ErrorContains(t, &failure, "check identities.facebook.appId and appSecret")
	assert.NotContains(t, failure.Detail(), "appSecret")
}

func TestOutagesAskForAnotherTryAndLogNoSecret(t *testing.T) {
	t.Parallel()
	server := facebooktest.New(t)
	v, token, secret := newVerifier(server.Config()), server.Token(user), server.Config().AppSecret
	for body, status := range map[string]int{
		`{"error":{"code":4,"message":"Too many calls by ` + secret + ` for ` + token + `"}}`: 403,
		`{"error":{"code":9999,"is_transient":true}}`:                                         400,
		`{"error":{"code":190}}`: 500,
		`<html>` + secret:        200,
		`{}`:                     200,
	} {
		server.AnswerNext(status, body)
		failure := refuses(t, v, token, provider.CodeUnavailable)
		assert.Positive(t, failure.RetryAfter)
		assert.NotContains(t, failure.Error(), secret)
		assert.NotContains(t, failure.Error(), token)
	}
	server.SetDown(true)
	refuses(t, v, token, provider.CodeUnavailable)
	refuses(t, v, server.Limited.Token(user), provider.CodeUnavailable)
}
