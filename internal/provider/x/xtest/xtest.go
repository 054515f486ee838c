// Package xtest is a fake of X's API, with one account and one post.
package xtest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/guildhall/guildhall/internal/platform/config"
	"github.com/guildhall/guildhall/internal/platform/egress/egresstest"
	"github.com/guildhall/guildhall/internal/provider/x"
)

const (
	// Account is the id of the game's.
	Account = "77"
	// Post is an id. Later posts have one digit more.
	Post = "999"
	// LoseReply is a status for Answer: the message arrives, and the connection breaks.
	LoseReply = -1
)

type object = map[string]any

// Server is the fake. Its refresh tokens work once.
type Server struct {
	url                 string
	mu                  sync.Mutex
	refreshes           int
	access              string
	mentions, reposters []x.Item
	mentionsRead        int
	messages            map[string][]string
	script              egresstest.Script[string, int]
}

// New starts a fake that lasts as long as the test.
func New(t testing.TB) *Server {
	s, mux := &Server{messages: map[string][]string{}, script: egresstest.Script[string, int]{}}, http.NewServeMux()
	mux.HandleFunc("POST /2/oauth2/token", s.refresh)
	mux.HandleFunc("GET /2/users/"+Account+"/mentions", s.listMentions)
	mux.HandleFunc("GET /2/tweets/{id}/retweeted_by", s.listReposters)
	mux.HandleFunc("POST /2/dm_conversations/with/{id}/messages", s.send)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if r.URL.Path != "/2/oauth2/token" && (s.access == "" || r.Header.Get("Authorization") != "Bearer "+s.access) {
			answer(w, http.StatusUnauthorized, object{"title": "Unauthorized"})
			return
		}
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

// Config returns the configuration that leads here.
func (s *Server) Config() config.X {
	return config.X{UserID: Account, ClientID: "client", ClientSecret: "secret", RefreshToken: "refresh-0", BaseURL: s.url}
}

// Mention has a user mention the account.
func (s *Server) Mention(user, text string) {
	s.locked(func() {
		s.mentions = slices.Insert(s.mentions, 0, x.Item{ID: strconv.Itoa(1000 + len(s.mentions)), Author: user, Text: text})
	})
}

// Repost has a user repost the post.
func (s *Server) Repost(user string) {
	s.locked(func() { s.reposters = slices.Insert(s.reposters, 0, x.Item{ID: user}) })
}

// ForgetReposts lists none of those so far any more.
func (s *Server) ForgetReposts() { s.locked(func() { s.reposters = nil }) }

// Revoke ends the access token.
func (s *Server) Revoke() { s.locked(func() { s.access = "" }) }

// Answer sets the statuses of the next messages to a user.
func (s *Server) Answer(user string, statuses ...int) { s.locked(func() { s.script[user] = statuses }) }

// Messages returns what a user has received.
func (s *Server) Messages(user string) (texts []string) {
	s.locked(func() { texts = slices.Clone(s.messages[user]) })
	return texts
}

// Usage returns how many tokens and mentions have been given out.
func (s *Server) Usage() (refreshes, mentions int) {
	s.locked(func() { refreshes, mentions = s.refreshes, s.mentionsRead })
	return refreshes, mentions
}

func (s *Server) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

func (s *Server) refresh(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, 1<<16)
	if _, secret, _ := r.BasicAuth(); secret != "secret" || r.PostFormValue("refresh_token") != fmt.Sprint("refresh-", s.refreshes) {
		answer(w, http.StatusBadRequest, object{"error": "invalid_request"})
		return
	}
	s.refreshes++
	s.access = fmt.Sprint("access-", s.refreshes)
	answer(w, http.StatusOK, object{"token_type": "bearer", "expires_in": 7200, "access_token": s.access, "refresh_token": fmt.Sprint("refresh-", s.refreshes)})
}

func (s *Server) listMentions(w http.ResponseWriter, r *http.Request) {
	since, _ := strconv.Atoi(r.URL.Query().Get("since_id"))
	s.mentionsRead += page(w, r, slices.DeleteFunc(slices.Clone(s.mentions), func(post x.Item) bool {
		number, _ := strconv.Atoi(post.ID)
		return number <= since
	}))
}

func (s *Server) listReposters(w http.ResponseWriter, r *http.Request) {
	if r.PathValue("id") != Post {
		answer(w, http.StatusOK, object{"errors": []object{{"title": "Not Found Error", "detail": "Could not find the post."}}})
		return
	}
	page(w, r, s.reposters)
}

func page(w http.ResponseWriter, r *http.Request, all []x.Item) int {
	from, _ := strconv.Atoi(r.URL.Query().Get("pagination_token"))
	size, _ := strconv.Atoi(r.URL.Query().Get("max_results"))
	items := all[min(from, len(all)):min(from+size, len(all))]
	meta := object{"result_count": len(items)}
	body := object{"meta": meta}
	if len(items) > 0 {
		body["data"], meta["newest_id"] = items, items[0].ID
	}
	if from+size < len(all) {
		meta["next_token"] = strconv.Itoa(from + size)
	}
	answer(w, http.StatusOK, body)
	return len(items)
}

func (s *Server) send(w http.ResponseWriter, r *http.Request) {
	var message map[string]string
	_ = json.UnmarshalRead(r.Body, &message) // A test sees the empty text.
	user := r.PathValue("id")
	status, scripted := s.script.Next(user)
	if scripted && status != LoseReply {
		w.Header().Set("X-Rate-Limit-Reset", strconv.FormatInt(time.Now().Add(10*time.Minute).Unix(), 10))
		answer(w, status, object{"title": http.StatusText(status)})
		return
	}
	if s.messages[user] = append(s.messages[user], message["text"]); scripted {
		panic(http.ErrAbortHandler)
	}
	answer(w, http.StatusCreated, object{"data": object{"dm_conversation_id": Account + "-" + user, "dm_event_id": "1"}})
}

func answer(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.MarshalWrite(w, body)
}
