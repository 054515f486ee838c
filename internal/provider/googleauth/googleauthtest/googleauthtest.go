// Package googleauthtest is Google's token endpoint, with one service account, for the fakes of Google's APIs.
package googleauthtest

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/guildhall/guildhall/internal/platform/config"
)

// accountKey is shared by every server, since making one takes a while.
var accountKey = sync.OnceValues(func() (*rsa.PrivateKey, string) {
	key, _ := rsa.GenerateKey(rand.Reader, 2048)
	encoded, _ := x509.MarshalPKCS8PrivateKey(key)
	return key, string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encoded}))
})

// Issuer gives access tokens of one scope.
type Issuer struct {
	scope   string
	account config.ServiceAccount

	mu sync.Mutex
	// bearers says of each access token whether it still works.
	bearers   map[string]bool
	tokenLife time.Duration
}

// New adds the endpoint to a mux that is served at the URL.
func New(mux *http.ServeMux, url, scope string) *Issuer {
	_, key := accountKey()
	s := &Issuer{scope: scope, bearers: map[string]bool{}, tokenLife: time.Hour, account: config.ServiceAccount{
		ProjectID: "example-game", Email: "server@example-game.iam.gserviceaccount.com", PrivateKeyID: "0123abcd", PrivateKey: key, TokenURL: url + "/token",
	}}
	mux.HandleFunc("POST /token", s.issueToken)
	return s
}

// Account is the one that gets tokens.
func (s *Issuer) Account() config.ServiceAccount { return s.account }

// Admits reports whether an Authorization header holds a token that works.
func (s *Issuer) Admits(authorization string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	bearer, ok := strings.CutPrefix(authorization, "Bearer ")
	return ok && s.bearers[bearer]
}

// AccessTokens counts those that were issued.
func (s *Issuer) AccessTokens() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.bearers)
}

// RevokeAccessTokens ends those that were issued, and gives later ones the life.
func (s *Issuer) RevokeAccessTokens(life time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tokenLife = life
	for bearer := range s.bearers {
		s.bearers[bearer] = false
	}
}

func (s *Issuer) issueToken(w http.ResponseWriter, r *http.Request) {
	account := s.account
	key, _ := accountKey()
	var claims struct {
		jwt.RegisteredClaims
		Scope string `json:"scope"`
	}
	r.Body = http.MaxBytesReader(w, r.Body, 1<<16)
	assertion, err := jwt.ParseWithClaims(r.PostFormValue("assertion"), &claims, func(*jwt.Token) (any, error) { return &key.PublicKey, nil },
		jwt.WithValidMethods([]string{"RS256"}), jwt.WithIssuer(account.Email), jwt.WithAudience(account.TokenURL), jwt.WithExpirationRequired())
	if err != nil || assertion.Header["kid"] != account.PrivateKeyID || claims.IssuedAt == nil || claims.ExpiresAt.Sub(claims.IssuedAt.Time) > time.Hour ||
		claims.Scope != s.scope || r.PostFormValue("grant_type") != "urn:ietf:params:oauth:grant-type:jwt-bearer" {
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
