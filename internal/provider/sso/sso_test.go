package sso_test

import (
	"net/http"
	"testing"

	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/platform/config"
	"github.com/guildhall/guildhall/internal/platform/egress"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/provider/feishu/feishutest"
	"github.com/guildhall/guildhall/internal/provider/sso"
	"github.com/guildhall/guildhall/internal/provider/sso/ssotest"
)

// callback is never fetched, as the client follows no redirect.
const callback = "https://console.example/callback?game=a"

func client() *http.Client { return egress.NewDialer(promauto.With(nil)).Client("sso") }

// authorize does a browser's part, and returns the code.
func authorize(t *testing.T, provider sso.Provider, attempt sso.Attempt) string {
	t.Helper()
	page, err := provider.AuthURL(t.Context(), callback, attempt)
	require.NoError(t, err)
	request, err := egress.NewRequest(t.Context(), http.MethodGet, page, nil)
	require.NoError(t, err)
	response, err := client().Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	back, err := response.Location()
	require.NoError(t, err)
	require.Equal(t, attempt.State, back.Query().Get("state"))
	return back.Query().Get("code")
}

func signIn(t *testing.T, provider sso.Provider) (sso.Person, error) {
	t.Helper()
	attempt := sso.NewAttempt()
	return provider.Identify(t.Context(), callback, authorize(t, provider, attempt), attempt)
}

func assertKind(t *testing.T, want fault.Kind, err error) {
	t.Helper()
	var failure *fault.Error
	require.ErrorAs(t, err, &failure)
	assert.Equal(t, want, failure.Kind, failure.Message)
}

func TestAttemptsAreDistinctAndFitInACookie(t *testing.T) {
	t.Parallel()
	seen := map[string]bool{}
	for _, attempt := range []sso.Attempt{sso.NewAttempt(), sso.NewAttempt()} {
		for _, secret := range []string{attempt.State, attempt.Nonce, attempt.Verifier} {
			assert.Regexp(t, `^[\w-]{26,}$`, secret)
			seen[secret] = true
		}
	}
	assert.Len(t, seen, 6)
}

func TestACodeServesOnceAndOnlyItsOwnAttempt(t *testing.T) {
	t.Parallel()
	oidc, feishu := ssotest.NewOIDC(t), feishutest.New(t)
	oidc.SignInAs("1", "kim@studio.example", true)
	feishu.SignInAs("ou_1", "studio", "Kim")
	for name, provider := range map[string]sso.Provider{
		"oidc":   sso.NewOIDC(oidc.Config(), client()),
		"feishu": sso.NewFeishu(config.Feishu{FeishuApp: feishu.App(), TenantKey: "studio"}, client()),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			attempt := sso.NewAttempt()
			code := authorize(t, provider, attempt)
			_, err := provider.Identify(t.Context(), callback, code, attempt)
			require.NoError(t, err)
			_, err = provider.Identify(t.Context(), callback, code, attempt)
			assertKind(t, fault.Unauthenticated, err)

			otherVerifier := attempt
			otherVerifier.Verifier = sso.NewAttempt().Verifier
			_, err = provider.Identify(t.Context(), callback, authorize(t, provider, attempt), otherVerifier)
			assertKind(t, fault.Unauthenticated, err)
			_, err = provider.Identify(t.Context(), callback+"b", authorize(t, provider, attempt), attempt)
			assertKind(t, fault.Unauthenticated, err)
			for _, garbage := range []string{"", "\xff\x00"} {
				_, err = provider.Identify(t.Context(), callback, garbage, attempt)
				assertKind(t, fault.Unauthenticated, err)
			}
		})
	}
}
