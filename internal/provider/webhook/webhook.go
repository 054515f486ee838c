// Package webhook delivers JSON to a studio's own server, signed as Standard Webhooks specifies.
package webhook

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/guildhall/guildhall/internal/platform/config"
	"github.com/guildhall/guildhall/internal/platform/egress"
)

const minKeyBytes = 24

// Client delivers to one address.
type Client struct {
	url    string
	signer *standardwebhooks.Webhook
	http   *http.Client
}

// New returns a client for the hook, or says what is wrong with its secret.
func New(hook config.Webhook, client *http.Client) (*Client, error) {
	encoded, prefixed := strings.CutPrefix(hook.Secret, "whsec_")
	key, err := base64.StdEncoding.DecodeString(encoded)
	if !prefixed || err != nil || len(key) < minKeyBytes {
		return nil, fmt.Errorf(`a webhook's secret is whsec_ and then at least %d bytes in base64; `+
			`make one with: echo "whsec_$(openssl rand -base64 32)"`, minKeyBytes)
	}
	signer, err := standardwebhooks.NewWebhookRaw(key)
	if err != nil {
		return nil, err
	}
	return &Client{hook.URL, signer, client}, nil
}

// Send delivers a body. A retry must keep its messageID, by which the receiver tells a repeat.
func (c *Client) Send(ctx context.Context, messageID string, body []byte) error {
	request, err := egress.NewRequest(ctx, http.MethodPost, c.url, body)
	if err != nil {
		return err
	}
	now := time.Now()
	signature, err := c.signer.Sign(messageID, now, body)
	if err != nil {
		return egress.Refused("the message cannot be signed: %v", err)
	}
	request.Header.Set(standardwebhooks.HeaderWebhookID, messageID)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	reply, err := egress.Do(c.http, request)
	if err != nil || reply.OK() {
		return err
	}
	// No status is final: a server that answers 404 during a deploy must not lose events.
	answer := egress.Excerpt(string(reply.Body), append(egress.Secrets(request.URL), signature)...)
	return reply.Retry("%s answered %d: %s", request.URL.Host, reply.Status, answer)
}
