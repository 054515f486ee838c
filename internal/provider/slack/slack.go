// Package slack posts cards to a Slack incoming webhook.
package slack

import (
	"context"
	"net/http"

	"github.com/go-json-experiment/json"

	"github.com/guildhall/guildhall/internal/platform/config"
	"github.com/guildhall/guildhall/internal/platform/egress"
	"github.com/guildhall/guildhall/internal/provider"
)

// Client posts to one channel.
type Client struct {
	hook config.Slack
	http *http.Client
}

// New returns a client for the hook.
func New(hook config.Slack, client *http.Client) *Client { return &Client{hook, client} }

// Send posts a card. Slack cannot tell a repeat, so a retry after a lost answer posts it twice.
func (c *Client) Send(ctx context.Context, card provider.Card) error {
	body, err := json.Marshal(render(card))
	if err != nil {
		return egress.Refused("the card cannot be encoded: %v", err)
	}
	request, err := egress.NewRequest(ctx, http.MethodPost, c.hook.URL, body)
	if err != nil {
		return err
	}
	reply, err := egress.Do(c.http, request)
	if err != nil {
		return err
	}
	// A mistyped address can lead to a web page, whose 200 is no delivery.
	answer := egress.Excerpt(string(reply.Body), egress.Secrets(request.URL)...)
	if reply.OK() && answer == "ok" {
		return nil
	}
	return reply.Failure("Slack answered %d: %s", reply.Status, answer)
}
