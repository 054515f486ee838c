package sso_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/provider/sso"
	"github.com/guildhall/guildhall/internal/provider/sso/ssotest"
)

func TestOnlyAVerifiedPlainEmailIsALogin(t *testing.T) {
	t.Parallel()
	server := ssotest.NewOIDC(t)
	for _, quirks := range [][]ssotest.Quirk{
		nil, {ssotest.VerifiedAsString}, {ssotest.EmailInUserInfoOnly}, {ssotest.NoBasicAuth},
	} {
		provider := sso.NewOIDC(server.Config(), client())
		server.SetQuirks(quirks...)
		for _, c := range []struct {
			email    string
			verified bool
			logins   []string
		}{
			{"Kim@Studio.example", true, []string{"kim@studio.example", "oidc:Ab1"}},
			{"kim@studio.example", false, []string{"oidc:Ab1"}},
			{"\u212aim@studio.example", true, []string{"oidc:Ab1"}},
			{" kim@studio.example", true, []string{"oidc:Ab1"}},
			{"oidc:kim@studio.example", true, []string{"oidc:Ab1"}},
			{"kim", true, []string{"oidc:Ab1"}},
			{"", true, []string{"oidc:Ab1"}},
		} {
			server.SignInAs("Ab1", c.email, c.verified)
			person, err := signIn(t, provider)
			require.NoError(t, err)
			assert.Equal(t, sso.Person{Logins: c.logins, Name: "Name of Ab1"}, person, "%q with %v", c.email, quirks)
		}
	}
}

func TestWithoutUserInfoTheSubjectStillSignsIn(t *testing.T) {
	t.Parallel()
	server := ssotest.NewOIDC(t)
	server.SignInAs("1", "kim@studio.example", true)
	server.SetQuirks(ssotest.EmailInUserInfoOnly, ssotest.UserInfoRefused)
	person, err := signIn(t, sso.NewOIDC(server.Config(), client()))
	require.NoError(t, err)
	assert.Equal(t, []string{"oidc:1"}, person.Logins)
}

func TestBadTokensAreRefused(t *testing.T) {
	t.Parallel()
	server := ssotest.NewOIDC(t)
	provider := sso.NewOIDC(server.Config(), client())
	server.SignInAs("1", "kim@studio.example", true)
	for quirk, reason := range map[ssotest.Quirk]string{
		ssotest.WrongAudience: "audience", ssotest.WrongParty: "another client", ssotest.WrongIssuer: "different provider",
		ssotest.WrongNonce: "another sign-in", ssotest.WrongKey: "signature", ssotest.Expired: "expired",
		ssotest.Unsigned: `"none"`, ssotest.NoIDToken: "malformed", ssotest.UserInfoOfAnother: "someone else",
	} {
		server.SetQuirks(quirk, ssotest.EmailInUserInfoOnly)
		_, err := signIn(t, provider)
		assertKind(t, fault.Unauthenticated, err)
		require.ErrorContains(t, err, reason)
	}

	server.SetQuirks()
	noNonce := sso.NewAttempt()
	noNonce.Nonce = ""
	_, err := provider.Identify(t.Context(), callback, authorize(t, provider, noNonce), noNonce)
	assertKind(t, fault.Unauthenticated, err)
	for _, subject := range []string{"", "a\x00"} {
		server.SignInAs(subject, "kim@studio.example", true)
		_, err = signIn(t, provider)
		assertKind(t, fault.Unauthenticated, err)
	}
}

func TestAnOutageIsReportedAndNotRemembered(t *testing.T) {
	t.Parallel()
	server := ssotest.NewOIDC(t)
	server.SignInAs("1", "kim@studio.example", true)
	server.SetQuirks(ssotest.EmailInUserInfoOnly)
	server.SetDown(ssotest.Discovery)
	provider := sso.NewOIDC(server.Config(), client())
	_, err := provider.AuthURL(t.Context(), callback, sso.NewAttempt())
	assertKind(t, fault.Unavailable, err)

	for _, endpoint := range []ssotest.Endpoint{ssotest.Token, ssotest.Keys, ssotest.UserInfo} {
		server.SetDown(endpoint)
		_, err = signIn(t, provider)
		assertKind(t, fault.Unavailable, err)
	}
	server.SetDown()
	_, err = signIn(t, provider)
	assert.NoError(t, err)
}
