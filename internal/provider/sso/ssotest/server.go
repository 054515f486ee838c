// Package ssotest is an OpenID Connect provider on loopback, with one registered client.
package ssotest

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"math/big"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/platform/config"
)

// Endpoint is the path of one part of the provider.
type Endpoint string

// The endpoints.
const (
	Discovery Endpoint = "/.well-known/openid-configuration"
	Authorize Endpoint = "/authorize"
	Token     Endpoint = "/token"
	Keys      Endpoint = "/keys"
	UserInfo  Endpoint = "/userinfo"
)

const keyID = "test-key"

// Server is the provider. It handles one request at a time.
type Server struct {
	config config.OIDC
	key    *rsa.PrivateKey

	mu           sync.Mutex
	down         []Endpoint
	quirks       []Quirk
	user         *user
	codes        map[string]authorization
	accessTokens map[string]user
}

// NewOIDC starts a server that lasts as long as the test.
func NewOIDC(t testing.TB) *Server {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	s := &Server{key: key, codes: map[string]authorization{}, accessTokens: map[string]user{}}
	mux := http.NewServeMux()
	handle := func(method string, endpoint Endpoint, next http.HandlerFunc) {
		mux.HandleFunc(method+" "+string(endpoint), func(w http.ResponseWriter, r *http.Request) {
			s.mu.Lock()
			defer s.mu.Unlock()
			if slices.Contains(s.down, endpoint) {
				http.Error(w, "down for maintenance", http.StatusServiceUnavailable)
				return
			}
			next(w, r)
		})
	}
	handle(http.MethodGet, Discovery, s.describe)
	handle(http.MethodGet, Keys, s.listKeys)
	handle(http.MethodGet, Authorize, s.authorize)
	handle(http.MethodPost, Token, s.issueTokens)
	handle(http.MethodGet, UserInfo, s.userInfo)
	server := httptest.NewUnstartedServer(mux)
	s.config = config.OIDC{Issuer: "http://" + server.Listener.Addr().String(), ClientID: "console", ClientSecret: rand.Text()}
	server.Start()
	t.Cleanup(server.Close)
	return s
}

// Config is the configuration that reaches the server.
func (s *Server) Config() config.OIDC { return s.config }

// SetDown makes these endpoints, and no others, answer 503.
func (s *Server) SetDown(endpoints ...Endpoint) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.down = endpoints
}

func (s *Server) describe(w http.ResponseWriter, _ *http.Request) {
	at := func(endpoint Endpoint) string { return s.config.Issuer + string(endpoint) }
	answer(w, http.StatusOK, struct {
		Issuer     string   `json:"issuer"`
		Authorize  string   `json:"authorization_endpoint"`
		Token      string   `json:"token_endpoint"`
		Keys       string   `json:"jwks_uri"`
		UserInfo   string   `json:"userinfo_endpoint"`
		Algorithms []string `json:"id_token_signing_alg_values_supported"`
	}{s.config.Issuer, at(Authorize), at(Token), at(Keys), at(UserInfo), []string{"RS256", "none"}})
}

func (s *Server) listKeys(w http.ResponseWriter, _ *http.Request) {
	type key struct {
		Type      string `json:"kty"`
		ID        string `json:"kid"`
		Algorithm string `json:"alg"`
		Modulus   string `json:"n"`
		Exponent  string `json:"e"`
	}
	encode := base64.RawURLEncoding.EncodeToString
	answer(w, http.StatusOK, struct {
		Keys []key `json:"keys"`
	}{[]key{{"RSA", keyID, "RS256", encode(s.key.N.Bytes()), encode(big.NewInt(int64(s.key.E)).Bytes())}}})
}

func answer(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.MarshalWrite(w, body)
}
