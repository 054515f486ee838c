// Package wechat exchanges the code from a mini game's wx.login for the player's openid.
package wechat

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/guildhall/guildhall/internal/platform/config"
	"github.com/guildhall/guildhall/internal/platform/egress"
	"github.com/guildhall/guildhall/internal/provider"
)

const maxCodeBytes = 256

// WeChat's values of errcode.
const (
	wrongAppID  = 40013
	wrongSecret = 40125
	badCode     = 40029
	usedCode    = 40163
	blockedUser = 40226
	expiredCode = 42003
	rateLimited = 45011
)

// Verifier spends login codes.
type Verifier struct {
	app  config.WeChat
	http *http.Client
}

// session leaves out session_key, so that it cannot leak, and unionid, which can appear later for a
// player who already has an account.
type session struct {
	OpenID  string `json:"openid"`
	Code    int    `json:"errcode"`
	Message string `json:"errmsg"`
}

// New returns the verifier of an app.
func New(c config.WeChat, client *http.Client) *Verifier {
	c.BaseURL = strings.TrimSuffix(cmp.Or(c.BaseURL, "https://api.weixin.qq.com"), "/")
	return &Verifier{app: c, http: client}
}

// Verify implements provider.Verifier. A code works once, even if the answer is lost.
func (v *Verifier) Verify(ctx context.Context, proof provider.Proof) (string, error) {
	if !provider.Plausible(proof.Token, maxCodeBytes) {
		return "", provider.TokenInvalid("it is malformed")
	}
	answer, err := v.code2Session(ctx, proof.Token)
	switch {
	case err != nil:
		return "", provider.Unavailable(err)
	case answer.Code != 0:
		return "", answer.failure()
	case !provider.ValidSubject(answer.OpenID):
		return "", provider.Unavailable(egress.Unavailable("WeChat answered with no usable openid"))
	}
	return answer.OpenID, nil
}

func (v *Verifier) code2Session(ctx context.Context, code string) (session, error) {
	query := url.Values{"appid": {v.app.AppID}, "secret": {v.app.AppSecret}, "js_code": {code}, "grant_type": {"authorization_code"}}
	request, err := egress.NewRequest(ctx, http.MethodGet, v.app.BaseURL+"/sns/jscode2session?"+query.Encode(), nil)
	if err != nil {
		return session{}, err
	}
	reply, err := egress.Do(v.http, request)
	if err != nil {
		return session{}, err
	}
	var answer session
	// The body is never quoted, as it may hold the session key.
	if !reply.OK() || json.Unmarshal(reply.Body, &answer, jsontext.AllowInvalidUTF8(true)) != nil {
		return session{}, reply.Retry("WeChat answered %d with no verdict", reply.Status)
	}
	answer.Message = egress.Excerpt(answer.Message, v.app.AppSecret, code)
	return answer, nil
}

func (s session) failure() error {
	cause := egress.Unavailable("WeChat answered errcode %d: %s", s.Code, s.Message)
	switch s.Code {
	case badCode:
		return provider.TokenInvalid("WeChat does not know the code, which lasts five minutes").Because(cause)
	case usedCode:
		return provider.TokenInvalid("the code has been used; get a new one").Because(cause)
	case blockedUser:
		return provider.TokenInvalid("WeChat has blocked this user from signing in").Because(cause)
	case expiredCode:
		return provider.TokenExpired().Because(cause)
	case wrongAppID, wrongSecret:
		return provider.Unavailable(egress.Refused("check identities.wechat.appId and appSecret").Because(cause))
	case rateLimited:
		cause.RetryAfter = time.Minute
		return provider.Unavailable(cause)
	default: // Among them -1, which means busy.
		return provider.Unavailable(cause)
	}
}
