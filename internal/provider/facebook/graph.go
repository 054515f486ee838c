package facebook

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/guildhall/guildhall/internal/platform/config"
	"github.com/guildhall/guildhall/internal/platform/egress"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/provider"
)

const (
	codeBadParameter = 100
	subcodeExpired   = 463
)

// busyCodes are outages and rate limits, which the Graph API also sends with status 400 or 403.
var busyCodes = []int{1, 2, 4, 17, 32, 341, 613}

type graph struct {
	app  config.Facebook
	http *http.Client
}

// tokenInfo is what debug_token says of a token.
type tokenInfo struct {
	Valid  bool    `json:"is_valid"`
	Type   string  `json:"type"`
	AppID  graphID `json:"app_id"`
	UserID graphID `json:"user_id"`
	// ExpiresAt is 0 for a token that does not expire.
	ExpiresAt int64 `json:"expires_at"`
}

// graphID is a string, or a number in old versions of the API.
type graphID string

func (id *graphID) UnmarshalJSON(data []byte) error {
	if jsontext.Value(data).Kind() == '0' {
		*id = graphID(data)
		return nil
	}
	return json.Unmarshal(data, (*string)(id))
}

type graphError struct {
	Code      int    `json:"code"`
	Subcode   int    `json:"error_subcode"`
	Transient bool   `json:"is_transient"`
	Message   string `json:"message"`
}

func (e *graphError) Error() string { return e.Message }

func (e *graphError) busy() bool { return e.Transient || slices.Contains(busyCodes, e.Code) }

func (g graph) userOf(ctx context.Context, token string) (string, error) {
	info, err := g.debugToken(ctx, token)
	if refused, ok := errors.AsType[*graphError](err); ok {
		return "", g.blame(ctx, refused)
	}
	switch {
	case err != nil:
		return "", provider.Unavailable(err)
	case info.AppID != "" && string(info.AppID) != g.app.AppID:
		return "", provider.TokenWrongAudience()
	case info.ExpiresAt > 0 && info.ExpiresAt <= time.Now().Unix():
		return "", provider.TokenExpired()
	case !info.Valid || info.AppID == "":
		return "", provider.TokenInvalid("Facebook does not know it, or has revoked it")
	// A page's token names the user who made it, but others may hold it.
	case info.Type == "PAGE" || !provider.ValidSubject(string(info.UserID)):
		return "", provider.TokenInvalid("it is not a user's token")
	}
	return string(info.UserID), nil
}

// blame finds out whose token made Facebook refuse a call. The call carries the player's and the
// app's, and both fail with the same codes, so it is repeated with the app's alone.
func (g graph) blame(ctx context.Context, refused *graphError) error {
	if _, err := g.debugToken(ctx, g.appToken()); fault.Permanent(err) {
		return provider.Unavailable(egress.Refused("check identities.facebook.appId and appSecret").Because(err))
	} else if err != nil {
		return provider.Unavailable(err)
	}
	switch {
	case refused.Subcode == subcodeExpired:
		return provider.TokenExpired()
	case refused.Code == codeBadParameter && strings.Contains(strings.ToLower(refused.Message), "app_id"):
		return provider.TokenWrongAudience()
	default:
		return provider.TokenInvalid("Facebook refuses it").Because(refused)
	}
}

func (g graph) appToken() string { return g.app.AppID + "|" + g.app.AppSecret }

// debugToken's error wraps a *graphError if Facebook understood the call and refused it.
func (g graph) debugToken(ctx context.Context, token string) (tokenInfo, error) {
	query := url.Values{"input_token": {token}, "access_token": {g.appToken()}}
	request, err := egress.NewRequest(ctx, http.MethodGet, g.app.BaseURL+"/debug_token?"+query.Encode(), nil)
	if err != nil {
		return tokenInfo{}, err
	}
	reply, err := egress.Do(g.http, request)
	if err != nil {
		return tokenInfo{}, err
	}
	var answer struct {
		Data  *tokenInfo  `json:"data"`
		Error *graphError `json:"error"`
	}
	readable := json.Unmarshal(reply.Body, &answer, jsontext.AllowInvalidUTF8(true)) == nil
	switch {
	case readable && answer.Error != nil:
		answer.Error.Message = egress.Excerpt(answer.Error.Message, append(egress.Secrets(request.URL), g.app.AppSecret, token)...)
		if reply.Transient() || answer.Error.busy() {
			return tokenInfo{}, reply.Retry("Facebook answered %d with code %d: %s", reply.Status, answer.Error.Code, answer.Error.Message)
		}
		return tokenInfo{}, egress.Refused("Facebook answered %d with code %d", reply.Status, answer.Error.Code).Because(answer.Error)
	case readable && reply.OK() && answer.Data != nil:
		return *answer.Data, nil
	default:
		return tokenInfo{}, reply.Retry("Facebook answered %d with no verdict", reply.Status)
	}
}
