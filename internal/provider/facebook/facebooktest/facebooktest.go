// Package facebooktest is Facebook Login on loopback, with one registered app.
package facebooktest

import (
	"crypto/rand"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/guildhall/guildhall/internal/platform/config"
	"github.com/guildhall/guildhall/internal/provider/idtoken/idtokentest"
)

const appID = idtokentest.ClientID

// Server is the Graph API.
type Server struct {
	// Limited issues the tokens of Limited Login.
	Limited *idtokentest.Server

	config config.Facebook

	mu       sync.Mutex
	down     bool
	requests int
	next     []reply
	tokens   map[string]Grant
}

// Grant is what debug_token says of an access token.
type Grant struct {
	Valid     bool     `json:"is_valid"`
	Type      string   `json:"type,omitzero"`
	AppID     string   `json:"app_id,omitzero"`
	UserID    string   `json:"user_id,omitzero"`
	ExpiresAt int64    `json:"expires_at"`
	Error     *failure `json:"error,omitzero"`
}

type failure struct {
	Code    int    `json:"code"`
	Subcode int    `json:"subcode,omitzero"`
	Message string `json:"message"`
}

type reply struct {
	status int
	body   string
}

// New starts a server that lasts as long as the test.
func New(t testing.TB) *Server {
	s := &Server{Limited: idtokentest.New(t, idtokentest.Facebook), tokens: map[string]Grant{}}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /debug_token", s.debugToken)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.config = config.Facebook{AppID: appID, AppSecret: rand.Text(), BaseURL: server.URL, KeysURL: s.Limited.Config().KeysURL}
	s.tokens[s.appToken()] = Grant{Valid: true, Type: "APP", AppID: appID}
	return s
}

// Config is the configuration that reaches the server.
func (s *Server) Config() config.Facebook { return s.config }

// Token returns an access token of the user that is good for an hour, unless changed.
func (s *Server) Token(userID string, changes ...func(*Grant)) string {
	grant := Grant{Valid: true, Type: "USER", AppID: appID, UserID: userID, ExpiresAt: time.Now().Add(time.Hour).Unix()}
	for _, change := range changes {
		change(&grant)
	}
	token := "EAA" + rand.Text()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tokens[token] = grant
	return token
}

// Expired ended an hour ago.
func Expired(g *Grant) {
	g.Valid, g.ExpiresAt, g.Error = false, time.Now().Add(-time.Hour).Unix(), &failure{190, 463, "Session has expired"}
}

// WrongAudience is for another app.
func WrongAudience(g *Grant) { g.AppID = "987" }

// Revoked belongs to a user who has removed the app.
func Revoked(g *Grant) {
	g.Valid, g.Error = false, &failure{190, 458, "The user has not authorized the application"}
}

// SetDown makes the Graph API and Limited Login's keys answer 503, or work again.
func (s *Server) SetDown(down bool) {
	s.Limited.SetDown(down)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.down = down
}

// AnswerNext queues a reply that takes the place of the Graph API's own.
func (s *Server) AnswerNext(status int, body string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.next = append(s.next, reply{status, body})
}

// Requests returns how many requests have reached the Graph API.
func (s *Server) Requests() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests
}

func (s *Server) appToken() string { return appID + "|" + s.config.AppSecret }

func (s *Server) debugToken(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests++
	w.Header().Set("Content-Type", "application/json")
	var answer struct {
		Data  *Grant   `json:"data,omitzero"`
		Error *failure `json:"error,omitzero"`
	}
	grant, known := s.tokens[r.URL.Query().Get("input_token")]
	switch {
	case s.down:
		http.Error(w, "down for maintenance", http.StatusServiceUnavailable)
		return
	case len(s.next) > 0:
		w.WriteHeader(s.next[0].status)
		_, _ = w.Write([]byte(s.next[0].body))
		s.next = s.next[1:]
		return
	case r.URL.Query().Get("access_token") != s.appToken():
		w.WriteHeader(http.StatusBadRequest)
		answer.Error = &failure{Code: 190, Message: "Invalid OAuth access token signature."}
	case !known:
		answer.Data = &Grant{Error: &failure{Code: 190, Message: "Invalid OAuth access token."}}
	default:
		answer.Data = &grant
	}
	_ = json.MarshalWrite(w, answer)
}
