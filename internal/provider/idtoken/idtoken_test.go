package idtoken_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/golang-jwt/jwt/v5"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/platform/egress"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/provider"
	"github.com/guildhall/guildhall/internal/provider/idtoken"
	fake "github.com/guildhall/guildhall/internal/provider/idtoken/idtokentest"
)

func client() *http.Client { return egress.NewDialer(promauto.With(nil)).Client("identity") }

func newApple(t *testing.T) (*fake.Server, *idtoken.Verifier) {
	server := fake.New(t, fake.Apple)
	return server, idtoken.NewApple(server.Config(), client())
}

func accepts(t *testing.T, v provider.Verifier, token string) {
	t.Helper()
	subject, err := v.Verify(t.Context(), provider.Proof{Token: token})
	require.NoError(t, err)
	assert.Equal(t, "ada", subject)
}

func refuses(t *testing.T, v provider.Verifier, token, code, reason string) fault.Error {
	t.Helper()
	subject, err := v.Verify(t.Context(), provider.Proof{Token: token})
	var failure *fault.Error
	require.ErrorAs(t, err, &failure, reason)
	assert.Empty(t, subject)
	assert.Equal(t, code, failure.Code, failure.Error())
	assert.Contains(t, failure.Detail(), reason)
	assert.NotContains(t, failure.Detail(), "127.0.0.1")
	return *failure
}

func TestEachProviderTakesItsOwnIssuersAlone(t *testing.T) {
	t.Parallel()
	server := fake.NewOIDC(t)
	own := map[*idtoken.Verifier][]string{
		idtoken.NewApple(server.Config(), client()):      {"https://appleid.apple.com"},
		idtoken.NewGoogle(server.Config(), client()):     {"https://accounts.google.com", "accounts.google.com"},
		idtoken.NewFacebook(server.Config(), client()):   {"https://www.facebook.com", "https://facebook.com"},
		idtoken.NewOIDC(server.OIDC("studio"), client()): {server.OIDC("studio").Issuer},
	}
	assert.Zero(t, server.Requests())
	for owner, issuers := range own {
		for _, issuer := range issuers {
			token := server.Token("ada", fake.Claim("iss", issuer))
			for v := range own {
				if v == owner {
					accepts(t, v, token)
				} else {
					refuses(t, v, token, provider.CodeTokenInvalid, "another issuer")
				}
			}
		}
	}
}

func TestBadTokensAreRefusedWithTheirCause(t *testing.T) {
	t.Parallel()
	server, v := newApple(t)
	without := func(claim string) fake.Change { return func(d *fake.Draft) { delete(d.Claims, claim) } }
	for _, c := range []struct {
		change fake.Change
		reason string
	}{
		{fake.Unsigned, "unsigned"},
		{fake.Forged, "signature is wrong"},
		{fake.UnknownKey, "signing key"},
		{func(d *fake.Draft) { d.Method, d.Key = jwt.SigningMethodHS256, []byte("key") }, "algorithm"},
		{func(d *fake.Draft) { d.Method = jwt.SigningMethodRS512 }, "algorithm"},
		{func(d *fake.Draft) { fake.Expired(d); fake.Forged(d) }, "signature is wrong"},
		{without("iss"), "another issuer"},
		{without("exp"), "no expiry"},
		{fake.Claim("nbf", time.Now().Add(time.Hour).Unix()), "future"},
		{without("sub"), "subject"},
		{fake.Claim("sub", strings.Repeat("a", 256)), "subject"},
		{fake.Claim("sub", "a\x00"), "subject"},
		{fake.Claim("sub", jsontext.Value(`"\ud800"`)), "malformed"},
		{fake.Claim("sub", 7), "malformed"},
		{fake.Claim("padding", strings.Repeat("a", 20_000)), "too long"},
	} {
		refuses(t, v, server.Token("ada", c.change), provider.CodeTokenInvalid, c.reason)
	}
	refuses(t, v, server.Token("ada", fake.Expired), provider.CodeTokenExpired, "expired")
	refuses(t, v, server.Token("ada", fake.WrongAudience), provider.CodeTokenWrongAudience, "another app")
	refuses(t, v, server.Token("ada", without("aud")), provider.CodeTokenWrongAudience, "another app")
	accepts(t, v, server.Token("ada", fake.Claim("exp", time.Now().Unix()-1), fake.Claim("nbf", time.Now().Unix()+30)))
	accepts(t, v, server.Token("ada", fake.Claim("ſub", "kim")))
}

func TestJunkIsRefusedWithoutACall(t *testing.T) {
	t.Parallel()
	server, v := newApple(t)
	server.SetDown(true)
	encode := func(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) }
	for _, token := range []string{
		"", "..", "a.b.c", "a.b.c.d", "\xff", server.Token("ada", fake.Unsigned),
		encode(`null`) + "." + encode(`null`) + ".AA",
		encode(`{"alg":"RS256","kid":7}`) + "." + encode(`null`) + ".AA",
		encode(`{"alg":"XX"}`) + "." + encode(`{}`) + ".AA",
	} {
		refuses(t, v, token, provider.CodeTokenInvalid, "not valid")
	}
	assert.Zero(t, server.Requests())
}

func TestAnyOfTheClientIDsIsAnAudience(t *testing.T) {
	t.Parallel()
	server := fake.New(t, fake.Google)
	c := server.Config()
	c.ClientIDs = []string{"ios", "web"}
	v := idtoken.NewGoogle(c, client())
	both := fake.Claim("aud", []string{"another", "web"})
	accepts(t, v, server.Token("ada", fake.Claim("aud", "ios")))
	accepts(t, v, server.Token("ada", fake.Claim("aud", "web"), fake.Claim("azp", "android")))
	accepts(t, v, server.Token("ada", both, fake.Claim("azp", "web")))
	refuses(t, v, server.Token("ada", both, fake.Claim("azp", "another")), provider.CodeTokenWrongAudience, "another app")
}

func TestANonceIsOnBothSidesOrNeither(t *testing.T) {
	t.Parallel()
	server, v := newApple(t)
	hash := func(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
	for _, c := range []struct {
		inToken, sent string
		good          bool
	}{
		{"n", "n", true}, {hash("n"), "n", true}, {strings.ToUpper(hash("n")), "n", true},
		{"n", "N", false}, {"n", hash("n"), false}, {"n", "", false}, {"", "n", false}, {hash(""), "", false},
	} {
		_, err := v.Verify(t.Context(), provider.Proof{Token: server.Token("ada", fake.Nonce(c.inToken)), Nonce: c.sent})
		if c.good {
			require.NoError(t, err, c)
		} else {
			require.ErrorContains(t, err, "nonce", c)
			assert.True(t, fault.Is(err, provider.CodeTokenInvalid))
		}
	}
}

func TestAnOIDCIssuerMayUseAnyPublicSigningKey(t *testing.T) {
	t.Parallel()
	server := fake.NewOIDC(t)
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	server.Publish(
		jose.JSONWebKey{KeyID: "curve", Key: key.Public()},
		jose.JSONWebKey{KeyID: "encrypts", Key: key.Public(), Use: "enc"},
		jose.JSONWebKey{KeyID: "shared", Key: []byte("key")},
	)
	signed := func(id string, method jwt.SigningMethod, key any) string {
		return server.Token("ada", func(d *fake.Draft) { d.KeyID, d.Method, d.Key = id, method, key })
	}
	v := idtoken.NewOIDC(server.OIDC("studio"), client())
	accepts(t, v, signed("curve", jwt.SigningMethodES256, key))
	accepts(t, v, signed("", jwt.SigningMethodES256, key))
	refuses(t, v, signed("encrypts", jwt.SigningMethodES256, key), provider.CodeTokenInvalid, "signing key")
	refuses(t, v, signed("shared", jwt.SigningMethodHS256, []byte("key")), provider.CodeTokenInvalid, "algorithm")
	refuses(t, v, server.Token("ada", func(d *fake.Draft) { d.Method = jwt.SigningMethodPS256 }), provider.CodeTokenInvalid, "signing key")
	refuses(t, v, server.Token("ada", func(d *fake.Draft) { d.KeyID = "curve" }), provider.CodeTokenInvalid, "signature is wrong")
}
