// Package wechattest is WeChat's code2Session on loopback, with one registered app.
package wechattest

import (
	"crypto/rand"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/guildhall/guildhall/internal/platform/config"
)

// SessionKey is in every good answer, for a test to look for where it must not be.
const SessionKey = "c2Vzc2lvbi1rZXktMTIzNA=="

// Values of errcode.
const (
	Busy        = -1
	BadCode     = 40029
	UsedCode    = 40163
	BlockedUser = 40226
	ExpiredCode = 42003
	RateLimited = 45011
)

// Server is WeChat's API.
type Server struct {
	config config.WeChat

	mu      sync.Mutex
	down    bool
	unionID string
	codes   map[string]answer
}

type answer struct {
	OpenID     string `json:"openid,omitzero"`
	SessionKey string `json:"session_key,omitzero"`
	UnionID    string `json:"unionid,omitzero"`
	Code       int    `json:"errcode,omitzero"`
	Message    string `json:"errmsg,omitzero"`
}

// New starts a server that lasts as long as the test.
func New(t testing.TB) *Server {
	s := &Server{codes: map[string]answer{}}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /sns/jscode2session", s.code2Session)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.config = config.WeChat{AppID: "wx0123456789abcdef", AppSecret: rand.Text(), BaseURL: server.URL}
	return s
}

// Config is the configuration that reaches the server.
func (s *Server) Config() config.WeChat { return s.config }

// Code returns a code of the user, which works once.
func (s *Server) Code(openID string) string {
	return s.issue(answer{OpenID: openID, SessionKey: SessionKey})
}

// FailingCode returns a code that is answered with the errcode.
func (s *Server) FailingCode(errcode int) string { return s.issue(answer{Code: errcode}) }

// SetUnionID adds a unionid to good answers, as binding the app to an open platform account does.
func (s *Server) SetUnionID(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unionID = id
}

// SetDown makes the server answer 503, or work again.
func (s *Server) SetDown(down bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.down = down
}

func (s *Server) issue(a answer) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	code := rand.Text()
	s.codes[code] = a
	return code
}

func (s *Server) code2Session(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.down {
		http.Error(w, "down for maintenance", http.StatusServiceUnavailable)
		return
	}
	a := s.spend(r.URL.Query())
	if a.Code != 0 {
		// It repeats the request, to show whether a client passes on its secrets.
		a.Message = "rejected " + r.URL.RawQuery
	}
	w.Header().Set("Content-Type", "text/plain")
	_ = json.MarshalWrite(w, a)
}

func (s *Server) spend(query url.Values) answer {
	code := query.Get("js_code")
	a, known := s.codes[code]
	switch {
	case query.Get("appid") != s.config.AppID:
		return answer{Code: 40013}
	case query.Get("secret") != s.config.AppSecret:
		return answer{Code: 40125}
	case query.Get("grant_type") != "authorization_code":
		return answer{Code: 40002}
	case !known:
		return answer{Code: BadCode}
	case a.Code == 0:
		a.UnionID, s.codes[code] = s.unionID, answer{Code: UsedCode}
	}
	return a
}
