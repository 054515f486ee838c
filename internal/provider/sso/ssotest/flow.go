package ssotest

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

type user struct {
	subject, email string
	verified       bool
}

// authorization is what a code stands for: who signed in, and what the client asked.
type authorization struct {
	user  user
	query url.Values
}

// SignInAs makes the sign-in page send browsers straight back as this person, whose name is
// "Name of" and the subject. Until it is called, the page sends them back with access_denied.
func (s *Server) SignInAs(subject, email string, verified bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.user = &user{subject, email, verified}
}

func (s *Server) authorize(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	back, err := url.Parse(query.Get("redirect_uri"))
	if err != nil || !back.IsAbs() || query.Get("client_id") != s.config.ClientID || query.Get("response_type") != "code" ||
		query.Get("code_challenge_method") != "S256" || !slices.Contains(strings.Fields(query.Get("scope")), "openid") {
		http.Error(w, "invalid authorization request", http.StatusBadRequest)
		return
	}
	result := back.Query()
	result.Set("state", query.Get("state"))
	if s.user == nil {
		result.Set("error", "access_denied")
	} else {
		code := rand.Text()
		s.codes[code] = authorization{*s.user, query}
		result.Set("code", code)
	}
	back.RawQuery = result.Encode()
	http.Redirect(w, r, back.String(), http.StatusFound) //nolint:gosec // Tests listen on any port, so none is registered.
}

func (s *Server) issueTokens(w http.ResponseWriter, r *http.Request) {
	type refusal struct {
		Error string `json:"error"`
	}
	r.Body = http.MaxBytesReader(w, r.Body, 1<<20)
	id, secret, basic := r.BasicAuth()
	if !basic || s.has(NoBasicAuth) {
		id, secret = r.PostFormValue("client_id"), r.PostFormValue("client_secret")
	}
	if id != s.config.ClientID || secret != s.config.ClientSecret {
		answer(w, http.StatusUnauthorized, refusal{"invalid_client"})
		return
	}
	granted, found := s.codes[r.PostFormValue("code")]
	delete(s.codes, r.PostFormValue("code"))
	proof := sha256.Sum256([]byte(r.PostFormValue("code_verifier")))
	if !found || r.PostFormValue("grant_type") != "authorization_code" ||
		r.PostFormValue("redirect_uri") != granted.query.Get("redirect_uri") ||
		base64.RawURLEncoding.EncodeToString(proof[:]) != granted.query.Get("code_challenge") {
		answer(w, http.StatusBadRequest, refusal{"invalid_grant"})
		return
	}
	idToken, err := s.idToken(granted)
	if err != nil {
		answer(w, http.StatusInternalServerError, refusal{"server_error"})
		return
	}
	access := rand.Text()
	s.accessTokens[access] = granted.user
	answer(w, http.StatusOK, struct {
		Access string `json:"access_token"`
		Type   string `json:"token_type"`
		ID     string `json:"id_token,omitzero"`
	}{access, "Bearer", idToken})
}

func (s *Server) userInfo(w http.ResponseWriter, r *http.Request) {
	who, found := s.accessTokens[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]
	if !found || s.has(UserInfoRefused) {
		http.Error(w, "invalid token", http.StatusUnauthorized)
		return
	}
	if s.has(UserInfoOfAnother) {
		who.subject = "another"
	}
	answer(w, http.StatusOK, s.profile(who))
}
