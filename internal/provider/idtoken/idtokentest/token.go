package idtokentest

import (
	"crypto"
	"crypto/rand"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
)

// Draft is a token before it is signed.
type Draft struct {
	Claims jwt.MapClaims
	Method jwt.SigningMethod
	KeyID  string
	Key    crypto.PrivateKey
}

// Change makes a token differ from a good one.
type Change func(*Draft)

// Token returns a token for the subject that is good for an hour and has no nonce, unless changed.
func (s *Server) Token(subject string, changes ...Change) string {
	now := time.Now()
	draft := Draft{Method: jwt.SigningMethodRS256, Key: publishedKey(), Claims: jwt.MapClaims{
		"iss": s.issuer, "aud": ClientID, "sub": subject, "iat": now.Unix(), "exp": now.Add(time.Hour).Unix(),
	}}
	s.mu.Lock()
	draft.KeyID = s.keyID
	s.mu.Unlock()
	for _, change := range changes {
		change(&draft)
	}
	token := jwt.NewWithClaims(draft.Method, draft.Claims)
	if draft.KeyID != "" {
		token.Header["kid"] = draft.KeyID
	}
	signed, err := token.SignedString(draft.Key)
	assert.NoError(s.t, err) // Not require: tests make tokens on other goroutines too.
	return signed
}

// Claim sets any claim.
func Claim(name string, value any) Change { return func(d *Draft) { d.Claims[name] = value } }

// Nonce is what the client gave the provider.
func Nonce(nonce string) Change { return Claim("nonce", nonce) }

// Expired ended an hour ago.
func Expired(d *Draft) {
	d.Claims["iat"], d.Claims["exp"] = time.Now().Add(-2*time.Hour).Unix(), time.Now().Add(-time.Hour).Unix()
}

// WrongAudience is for another app.
func WrongAudience(d *Draft) { d.Claims["aud"] = "another" }

// Unsigned has the algorithm "none".
func Unsigned(d *Draft) { d.Method, d.Key = jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType }

// Forged names the issuer's key and is signed with another.
func Forged(d *Draft) { d.Key = unpublishedKey() }

// UnknownKey names a key that the issuer never had.
func UnknownKey(d *Draft) { d.KeyID = rand.Text() }
