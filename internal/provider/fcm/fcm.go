// Package fcm sends notifications through Firebase Cloud Messaging's v1 API, as a service account.
package fcm

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/guildhall/guildhall/internal/platform/config"
	"github.com/guildhall/guildhall/internal/platform/egress"
	"github.com/guildhall/guildhall/internal/provider"
	"github.com/guildhall/guildhall/internal/provider/googleauth"
)

// Client is a provider.Pusher. It is safe for concurrent use.
type Client struct {
	sendURL string
	http    *http.Client
	tokens  *googleauth.Tokens
}

// New returns a project's client. Messages and access tokens come from different hosts, so each has
// an HTTP client of its own.
func New(c config.FCM, messages, tokens *http.Client) *Client {
	base := strings.TrimRight(cmp.Or(c.BaseURL, "https://fcm.googleapis.com"), "/")
	return &Client{
		sendURL: base + "/v1/projects/" + url.PathEscape(cmp.Or(c.ProjectID, c.Account.ProjectID)) + "/messages:send",
		http:    messages, tokens: googleauth.New(c.Account, "https://www.googleapis.com/auth/firebase.messaging", tokens),
	}
}

// Push implements provider.Pusher. One with no title and no body wakes the app and shows nothing.
func (c *Client) Push(ctx context.Context, push provider.Push) error {
	body, err := encode(push, time.Now())
	if err != nil {
		return err
	}
	answer, err := c.send(ctx, push.Token, body)
	if err == nil && answer.staleAccessToken() {
		answer, err = c.send(ctx, push.Token, body)
	}
	if err != nil {
		return err
	}
	return answer.failure()
}

func (c *Client) send(ctx context.Context, deviceToken string, body []byte) (verdict, error) {
	bearer, err := c.tokens.Get(ctx)
	if err != nil {
		return verdict{}, err
	}
	request, err := egress.NewRequest(ctx, http.MethodPost, c.sendURL, body)
	if err != nil {
		return verdict{}, err
	}
	bearer.SetAuthHeader(request)
	reply, err := egress.Do(c.http, request)
	if err != nil {
		return verdict{}, err
	}
	answer := readVerdict(reply, deviceToken, bearer.AccessToken)
	if answer.staleAccessToken() {
		c.tokens.Drop(bearer)
	}
	return answer, nil
}
