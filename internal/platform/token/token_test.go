package token_test

import (
	"bytes"
	"encoding/base64"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/token"
)

const secret = "0123456789abcdef0123456789abcdef"

var subject = token.Subject{Player: id.Derive("player"), Session: id.Derive("session"), Epoch: 3}.On(token.Client{Package: `com."例"`, Version: "1.10"})

func issue(t *testing.T, signer *token.Signer) string {
	t.Helper()
	access := signer.Issue(subject)
	return access
}

func TestAnAccessTokenIsAStandardJWTThatLastsAnHour(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		signer, now := token.NewSigner("demo", secret, nil), float64(time.Now().Unix())
		access := issue(t, signer)
		parsed, err := jwt.Parse(access, func(*jwt.Token) (any, error) { return []byte(secret), nil })
		require.NoError(t, err)
		assert.Equal(t, map[string]any{"alg": "HS512", "typ": "JWT"}, parsed.Header)
		assert.Equal(t, jwt.MapClaims{
			"sub": subject.Player.String(), "sid": subject.Session.String(), "epoch": 3.0, "aud": "demo", "iat": now, "exp": now + 3600,
			"pkg": `com."例"`, "ver": "1.10",
		}, parsed.Claims)

		time.Sleep(time.Hour - time.Second)
		for range 2 { // The second answer comes from the cache.
			got, err := signer.Verify(access)
			require.NoError(t, err)
			assert.Equal(t, subject, got)
		}
		time.Sleep(time.Second)
		_, err = signer.Verify(access)
		assert.True(t, fault.Is(err, "token_expired"))
	})
}

func TestOtherTokensAreInvalid(t *testing.T) {
	t.Parallel()
	signer := token.NewSigner("demo", secret, nil)
	sign := func(method jwt.SigningMethod, key any, without string) string {
		claims := jwt.MapClaims{"sub": subject.Player.String(), "aud": "demo", "exp": time.Now().Add(time.Hour).Unix()}
		delete(claims, without)
		signed, err := jwt.NewWithClaims(method, claims).SignedString(key)
		require.NoError(t, err)
		return signed
	}
	good := sign(jwt.SigningMethodHS512, []byte(secret), "")
	_, err := signer.Verify(good)
	require.NoError(t, err)
	for name, bad := range map[string]string{
		"empty":           "",
		"too long":        strings.Repeat("a", 5000),
		"other game":      issue(t, token.NewSigner("other", secret, nil)),
		"other secret":    issue(t, token.NewSigner("demo", secret+"x", nil)),
		"other algorithm": sign(jwt.SigningMethodHS256, []byte(secret), ""),
		"unsigned":        sign(jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, ""),
		"no expiry":       sign(jwt.SigningMethodHS512, []byte(secret), "exp"),
		"no game":         sign(jwt.SigningMethodHS512, []byte(secret), "aud"),
		"no player":       sign(jwt.SigningMethodHS512, []byte(secret), "sub"),
		"spare bits set":  good[:len(good)-1] + string(good[len(good)-1]+1),
		"refresh token":   signer.IssueRefresh(subject, time.Hour),
	} {
		_, err := signer.Verify(bad)
		assert.True(t, fault.Is(err, "invalid_token"), name)
	}
}

func TestRotatingTheSecretSignsNobodyOut(t *testing.T) {
	t.Parallel()
	before, during, after := token.NewSigner("demo", "old", nil), token.NewSigner("demo", "new", []string{"old"}), token.NewSigner("demo", "new", nil)
	for i, c := range []struct {
		issuer, verifier *token.Signer
		accepted         bool
	}{{before, during, true}, {during, after, true}, {before, after, false}} {
		_, err := c.verifier.Verify(issue(t, c.issuer))
		_, ok := c.verifier.VerifyRefresh(c.issuer.IssueRefresh(subject, time.Hour))
		assert.Equal(t, []bool{c.accepted, c.accepted}, []bool{err == nil, ok}, i)
	}
}

func TestARefreshTokenCannotBeAltered(t *testing.T) {
	t.Parallel()
	signer := token.NewSigner("demo", secret, nil)
	refresh := signer.IssueRefresh(subject, time.Hour)
	got, _ := signer.VerifyRefresh(refresh)
	require.Equal(t, subject, got)

	bad := []string{issue(t, signer), token.NewSigner("other", secret, nil).IssueRefresh(subject, time.Hour)}
	raw, _ := base64.RawURLEncoding.DecodeString(refresh)
	for i := range raw {
		altered := bytes.Clone(raw)
		altered[i] ^= 1
		bad = append(bad, base64.RawURLEncoding.EncodeToString(altered), refresh[:i])
	}
	for _, text := range bad {
		_, ok := signer.VerifyRefresh(text)
		assert.False(t, ok, text)
	}
}

func TestRefreshTokensExpire(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		signer := token.NewSigner("demo", secret, nil)
		for _, asked := range []time.Duration{time.Hour, 2 * token.MaxRefreshLifetime} {
			refresh := signer.IssueRefresh(subject, asked)
			time.Sleep(min(asked, token.MaxRefreshLifetime) - time.Second)
			_, ok := signer.VerifyRefresh(refresh)
			assert.True(t, ok)
			time.Sleep(time.Second)
			_, ok = signer.VerifyRefresh(refresh)
			assert.False(t, ok)
		}
	})
}

func TestDenylist(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		list := token.NewDenylist()
		on := func(device string, epoch int64) token.Subject {
			return token.Subject{Player: subject.Player, Session: token.NewSession(id.Derive(device)), Epoch: epoch}
		}
		why := func(subject token.Subject) string {
			reason, denied := list.Denies(subject)
			assert.Equal(t, reason != "", denied)
			return reason
		}
		first := on("phone", 3)
		list.Add(token.Revocation{ID: first.Session, Epoch: 3, Reason: "session"})
		assert.Equal(t, "session", why(first))
		assert.Empty(t, why(on("phone", 3)))

		list.Add(token.Revocation{ID: token.Device(id.Derive("phone")), Reason: "device"})
		assert.Equal(t, "device", why(on("phone", 9)))
		assert.Empty(t, why(on("tablet", 3)))

		list.Add(token.Revocation{ID: subject.Player, Epoch: 3, Reason: "epoch"})
		assert.Equal(t, "epoch", why(on("tablet", 3)))
		assert.Empty(t, why(on("tablet", 4)))

		time.Sleep(token.DenyFor)
		list.Add()
		assert.Equal(t, "session", why(first))
		time.Sleep(time.Second)
		list.Add()
		assert.Empty(t, why(first))
	})
}
