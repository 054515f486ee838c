package feishutest

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"
)

type user struct {
	OpenID    string `json:"open_id"`
	TenantKey string `json:"tenant_key"`
	Name      string `json:"name"`
	Email     string `json:"email"`
}

type authorization struct {
	user                   user
	redirectURL, challenge string
}

// SignInAs makes the sign-in page send browsers straight back as this person. Until it is called,
// the page sends them back with access_denied.
func (s *Server) SignInAs(openID, tenantKey, name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.user = &user{openID, tenantKey, name, "unverified@example.com"}
}

func (s *Server) authorize(w http.ResponseWriter, r *http.Request, _ gjson.Result) {
	query := r.URL.Query()
	back, err := url.Parse(query.Get("redirect_uri"))
	if err != nil || !back.IsAbs() || query.Get("client_id") != s.app.AppID || query.Get("response_type") != "code" ||
		query.Get("code_challenge_method") != "S256" {
		http.Error(w, "invalid authorization request", http.StatusBadRequest)
		return
	}
	result := back.Query()
	result.Set("state", query.Get("state"))
	if s.user == nil {
		result.Set("error", "access_denied")
	} else {
		code := rand.Text()
		s.codes[code] = authorization{*s.user, query.Get("redirect_uri"), query.Get("code_challenge")}
		result.Set("code", code)
	}
	back.RawQuery = result.Encode()
	http.Redirect(w, r, back.String(), http.StatusFound) //nolint:gosec // Tests listen on any port, so none is registered.
}

func (s *Server) issueUserToken(w http.ResponseWriter, _ *http.Request, body gjson.Result) {
	refuse := func(code int, kind, description string) {
		answer(w, http.StatusBadRequest, struct {
			Code        int    `json:"code"`
			Kind        string `json:"error"`
			Description string `json:"error_description"`
		}{code, kind, description})
	}
	granted, found := s.codes[body.Get("code").Str]
	delete(s.codes, body.Get("code").Str)
	proof := sha256.Sum256([]byte(body.Get("code_verifier").Str))
	switch {
	case body.Get("client_id").Str != s.app.AppID || body.Get("client_secret").Str != s.app.AppSecret:
		refuse(20002, "invalid_client", "wrong client secret")
	case body.Get("grant_type").Str != "authorization_code":
		refuse(20036, "unsupported_grant_type", "wrong grant type")
	case !found:
		refuse(20003, "invalid_grant", "unknown or spent code")
	case body.Get("redirect_uri").Str != granted.redirectURL:
		refuse(20071, "invalid_grant", "another redirect URI")
	case base64.RawURLEncoding.EncodeToString(proof[:]) != granted.challenge:
		refuse(20049, "invalid_grant", "wrong PKCE verifier")
	default:
		token := "u-" + rand.Text()
		s.userTokens[token] = granted.user
		answer(w, http.StatusOK, struct {
			Code  int    `json:"code"`
			Token string `json:"access_token"`
		}{Token: token})
	}
}

func (s *Server) userInfo(w http.ResponseWriter, r *http.Request, _ gjson.Result) {
	who, found := s.userTokens[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]
	if !found {
		answer(w, http.StatusOK, envelope{20005, "invalid user access token"})
		return
	}
	succeed(w, who)
}
