// Package idtokentest is an issuer of ID tokens on loopback, with one registered client.
package idtokentest

import (
	"crypto/rand"
	"crypto/rsa"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-json-experiment/json"

	"github.com/guildhall/guildhall/internal/platform/config"
)

// The issuers that a server can stand in for.
const (
	Apple    = "https://appleid.apple.com"
	Google   = "https://accounts.google.com"
	Facebook = "https://www.facebook.com"
)

// ClientID is the audience of good tokens.
const ClientID = "1234567890"

// All servers share two keys, since making one takes long under the race detector.
var publishedKey, unpublishedKey = sync.OnceValue(newKey), sync.OnceValue(newKey)

func newKey() *rsa.PrivateKey {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		panic(err)
	}
	return key
}

// Server is the issuer.
type Server struct {
	t           testing.TB
	url, issuer string
	down        atomic.Bool
	requests    atomic.Int64

	mu    sync.Mutex
	keyID string
	extra []jose.JSONWebKey
}

// New starts a server that signs as the issuer and lasts as long as the test.
func New(t testing.TB, issuer string) *Server {
	s := &Server{t: t, issuer: issuer, keyID: rand.Text()}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /.well-known/openid-configuration", s.describe)
	mux.HandleFunc("GET /keys", s.listKeys)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.requests.Add(1)
		if s.down.Load() {
			http.Error(w, "down for maintenance", http.StatusServiceUnavailable)
			return
		}
		mux.ServeHTTP(w, r)
	}))
	s.url = "http://" + server.Listener.Addr().String()
	if issuer == "" {
		s.issuer = s.url
	}
	server.Start()
	t.Cleanup(server.Close)
	return s
}

// NewOIDC starts a server whose issuer is its own address.
func NewOIDC(t testing.TB) *Server { return New(t, "") }

// Config is the configuration that reaches the server's keys.
func (s *Server) Config() config.IDTokens {
	return config.IDTokens{ClientIDs: []string{ClientID}, KeysURL: s.url + "/keys"}
}

// OIDC is the configuration that finds the server's keys by discovery.
func (s *Server) OIDC(name string) config.OIDCIssuer {
	return config.OIDCIssuer{Name: name, Issuer: s.issuer, IDTokens: config.IDTokens{ClientIDs: []string{ClientID}}}
}

// SetDown makes the server answer 503, or work again.
func (s *Server) SetDown(down bool) { s.down.Store(down) }

// Requests returns how many requests have arrived.
func (s *Server) Requests() int { return int(s.requests.Load()) }

// Rotate withdraws the id of the signing key, and gives later tokens a new one.
func (s *Server) Rotate() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.keyID = rand.Text()
}

// Publish adds keys to the set.
func (s *Server) Publish(keys ...jose.JSONWebKey) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.extra = append(s.extra, keys...)
}

func (s *Server) describe(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.MarshalWrite(w, struct {
		Issuer  string `json:"issuer"`
		KeysURL string `json:"jwks_uri"`
	}{s.issuer, s.Config().KeysURL})
}

func (s *Server) listKeys(w http.ResponseWriter, _ *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	keys := []jose.JSONWebKey{{Key: publishedKey().Public(), KeyID: s.keyID, Algorithm: "RS256", Use: "sig"}}
	w.Header().Set("Content-Type", "application/json")
	_ = json.MarshalWrite(w, jose.JSONWebKeySet{Keys: append(keys, s.extra...)})
}
