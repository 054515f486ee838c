package fcmtest

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// accountKey is shared by every server, since making one takes a while.
var accountKey = sync.OnceValues(func() (*rsa.PrivateKey, string) {
	key, _ := rsa.GenerateKey(rand.Reader, 2048)
	encoded, _ := x509.MarshalPKCS8PrivateKey(key)
	return key, string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encoded}))
})

// AccessTokens counts those that were issued.
func (s *Server) AccessTokens() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.bearers)
}

// RevokeAccessTokens ends those that were issued, and gives later ones the life.
func (s *Server) RevokeAccessTokens(life time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tokenLife = life
	for bearer := range s.bearers {
		s.bearers[bearer] = false
	}
}

func (s *Server) issueToken(w http.ResponseWriter, r *http.Request) {
	account := s.config.Account
	key, _ := accountKey()
	var claims struct {
		jwt.RegisteredClaims
		Scope string `json:"scope"`
	}
	r.Body = http.MaxBytesReader(w, r.Body, 1<<16)
	assertion, err := jwt.ParseWithClaims(r.PostFormValue("assertion"), &claims, func(*jwt.Token) (any, error) { return &key.PublicKey, nil },
		jwt.WithValidMethods([]string{"RS256"}), jwt.WithIssuer(account.Email), jwt.WithAudience(account.TokenURL), jwt.WithExpirationRequired())
	if err != nil || assertion.Header["kid"] != account.PrivateKeyID || claims.IssuedAt == nil || claims.ExpiresAt.Sub(claims.IssuedAt.Time) > time.Hour ||
		claims.Scope != "https://www.googleapis.com/auth/firebase.messaging" || r.PostFormValue("grant_type") != "urn:ietf:params:oauth:grant-type:jwt-bearer" {
		// It repeats the assertion, to show whether a client passes on its secrets.
		http.Error(w, fmt.Sprintf(`{"error":"invalid_grant","error_description":%q}`, r.PostFormValue("assertion")), http.StatusBadRequest)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	bearer := "ya29." + rand.Text()
	s.bearers[bearer] = true
	fmt.Fprintf(w, `{"access_token":%q,"token_type":"Bearer","expires_in":%d}`, bearer, s.tokenLife/time.Second)
}
