// Package googleauth gets access tokens for a Google service account.
package googleauth

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/jwt"
	"golang.org/x/sync/singleflight"

	"github.com/guildhall/guildhall/internal/platform/config"
	"github.com/guildhall/guildhall/internal/platform/egress"
)

// renewBefore is the last 15% of a token's hour.
const renewBefore = 9 * time.Minute

// Tokens keeps a service account's token, and fetches one at a time.
type Tokens struct {
	account jwt.Config
	http    *http.Client
	current atomic.Pointer[oauth2.Token]
	flight  singleflight.Group
}

// New returns the tokens of one scope. It calls nothing until one is asked for.
func New(account config.ServiceAccount, scope string, client *http.Client) *Tokens {
	return &Tokens{http: client, account: jwt.Config{
		Email: account.Email, PrivateKey: []byte(account.PrivateKey), PrivateKeyID: account.PrivateKeyID,
		Scopes:   []string{scope},
		TokenURL: cmp.Or(account.TokenURL, "https://oauth2.googleapis.com/token"),
	}}
}

func (a *Tokens) fresh() *oauth2.Token {
	if held := a.current.Load(); held != nil && time.Until(held.Expiry) > renewBefore {
		return held
	}
	return nil
}

// Drop forgets a token that Google refused, unless another caller has replaced it.
func (a *Tokens) Drop(refused *oauth2.Token) { a.current.CompareAndSwap(refused, nil) }

// Get returns a token that is not near its end. Its error is permanent if Google refuses the account.
func (a *Tokens) Get(ctx context.Context) (*oauth2.Token, error) {
	if held := a.fresh(); held != nil {
		return held, nil
	}
	select {
	case result := <-a.flight.DoChan("", func() (any, error) { return a.fetch() }):
		held, _ := result.Val.(*oauth2.Token)
		return held, result.Err
	case <-ctx.Done():
		return nil, egress.Unavailable("no access token from Google: %v", ctx.Err())
	}
}

// fetch is shared, so it outlives a caller that gives up. The client's timeout bounds it.
func (a *Tokens) fetch() (*oauth2.Token, error) {
	if held := a.fresh(); held != nil {
		return held, nil
	}
	token, err := a.account.TokenSource(context.WithValue(context.Background(), oauth2.HTTPClient, a.http)).Token()
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		var body struct {
			Code string `json:"error"`
		}
		_ = json.Unmarshal(refusal.Body, &body) // The rest can repeat the assertion.
		reply := egress.Reply{Status: refusal.Response.StatusCode, Header: refusal.Response.Header}
		return nil, reply.Failure("Google gave the service account no access token: %d %s", reply.Status, egress.Excerpt(body.Code))
	}
	if err != nil {
		return nil, egress.Unavailable("no access token from Google: %s", egress.Excerpt(err.Error()))
	}
	a.current.Store(token)
	return token, nil
}
