package feishu

import (
	"context"
	"net/http"
	"net/url"

	"golang.org/x/oauth2"

	"github.com/guildhall/guildhall/internal/platform/egress"
)

// User is someone who signed in. It has no email, since Feishu does not verify those.
type User struct {
	// OpenID differs from one app to the next.
	OpenID    string `json:"open_id"`
	TenantKey string `json:"tenant_key"`
	Name      string `json:"name"`
}

// AuthURL is where a browser goes to sign in. Verifier is the PKCE secret that User will need.
func (c *Client) AuthURL(redirectURL, state, verifier string) string {
	site := c.app.BaseURL
	switch site {
	case feishuBase:
		site = "https://accounts.feishu.cn"
	case larkBase:
		site = "https://accounts.larksuite.com"
	}
	return site + "/open-apis/authen/v1/authorize?" + url.Values{
		"client_id": {c.app.AppID}, "response_type": {"code"}, "redirect_uri": {redirectURL}, "state": {state},
		"code_challenge": {oauth2.S256ChallengeFromVerifier(verifier)}, "code_challenge_method": {"S256"},
	}.Encode()
}

// User spends the code that a browser came back with, and returns whose it was.
func (c *Client) User(ctx context.Context, redirectURL, code, verifier string) (User, error) {
	input := struct {
		GrantType    string `json:"grant_type"`
		ClientID     string `json:"client_id"`
		ClientSecret string `json:"client_secret"`
		Code         string `json:"code"`
		RedirectURL  string `json:"redirect_uri"`
		Verifier     string `json:"code_verifier"`
	}{"authorization_code", c.app.AppID, c.app.AppSecret, code, redirectURL, verifier}
	var grant struct {
		Token string `json:"access_token"`
	}
	// Version 3 of this endpoint is reported to refuse PKCE.
	if err := c.post(ctx, "/authen/v2/oauth/token", "", input, &grant); err != nil {
		return User{}, err
	}
	if grant.Token == "" {
		return User{}, egress.Unavailable("Feishu answered without a token")
	}
	var info struct {
		Data User `json:"data"`
	}
	if err := c.call(ctx, http.MethodGet, "/authen/v1/user_info", grant.Token, nil, &info); err != nil {
		return User{}, err
	}
	return info.Data, nil
}
