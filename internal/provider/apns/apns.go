// Package apns sends notifications through Apple's push service, with a provider token.
package apns

import (
	"cmp"
	"context"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/guildhall/guildhall/internal/platform/config"
	"github.com/guildhall/guildhall/internal/platform/egress"
	"github.com/guildhall/guildhall/internal/provider"
)

// How long to wait where Apple sends no Retry-After.
const (
	waitWhenLimited = time.Minute
	waitWhenDown    = 15 * time.Minute
)

// Both come from players. Junk would fail on the way, and so open the circuit breaker for everyone.
var (
	deviceToken = regexp.MustCompile(`^([0-9a-fA-F]{2})+$`)
	bundleID    = regexp.MustCompile(`^[\w.-]+$`)
)

// Client is a provider.Pusher. It is safe for concurrent use.
type Client struct {
	production, sandbox host
	bundleID            string
	signer              signer
	now                 func() time.Time
}

type host struct {
	url  string
	http *http.Client
}

// verdict is Apple's answer to a notification.
type verdict struct {
	Reason string `json:"reason"`
	// Millis is since when the token is dead.
	Millis int64 `json:"timestamp"`

	reply egress.Reply
}

// New returns a team's client. Each host has an HTTP/2 client of its own, so that the sandbox's
// troubles stop no real notification.
func New(c config.APNs, production, sandbox *http.Client) *Client {
	return &Client{
		production: host{strings.TrimRight(cmp.Or(c.BaseURL, "https://api.push.apple.com"), "/"), production},
		sandbox:    host{strings.TrimRight(cmp.Or(c.SandboxURL, "https://api.sandbox.push.apple.com"), "/"), sandbox},
		bundleID:   c.BundleID, signer: signer{team: c.TeamID, keyID: c.KeyID, key: c.SigningKey}, now: time.Now,
	}
}

// Push implements provider.Pusher. One with no title and no body wakes the app and shows nothing.
func (c *Client) Push(ctx context.Context, push provider.Push) error {
	push.Package = cmp.Or(push.Package, c.bundleID)
	switch {
	case len(push.Token) > 512 || !deviceToken.MatchString(push.Token):
		return egress.Refused("an APNs token is an even number of hex digits, and this is not")
	case len(push.Package) > 255 || !bundleID.MatchString(push.Package):
		return egress.Refused("the device named no valid bundle id; push.apns.bundleId is for those that name none")
	}
	body, err := encode(push)
	if err != nil {
		return err
	}
	answer, err := c.send(ctx, push, body, longestUse)
	if err == nil && answer.Reason == expiredProviderToken {
		answer, err = c.send(ctx, push, body, shortestUse)
	}
	if err != nil {
		return err
	}
	return answer.failure()
}

func (c *Client) send(ctx context.Context, push provider.Push, body []byte, tokenAge time.Duration) (verdict, error) {
	to, now := c.production, c.now()
	if push.Sandbox {
		to = c.sandbox
	}
	bearer, err := c.signer.token(now, tokenAge)
	if err != nil {
		return verdict{}, err
	}
	request, err := egress.NewRequest(ctx, http.MethodPost, to.url+"/3/device/"+push.Token, body)
	if err != nil {
		return verdict{}, err
	}
	request.Header.Set("Authorization", "bearer "+bearer)
	request.Header.Set("Apns-Topic", push.Package)
	for name, value := range Headers(push, now) {
		request.Header.Set(name, value)
	}
	var answer verdict
	if answer.reply, err = egress.Do(to.http, request); err != nil {
		return verdict{}, err
	}
	_ = json.Unmarshal(answer.reply.Body, &answer) // Success has no body, and a proxy's page no reason.
	answer.Reason = egress.Excerpt(answer.Reason, push.Token, bearer)
	return answer, nil
}

func (v verdict) failure() error {
	status, reason := v.reply.Status, cmp.Or(v.Reason, "with no reason")
	switch {
	case v.reply.OK():
		return nil
	// BadDeviceToken and DeviceTokenNotForTopic also come of a wrong setting, which must not cost every token.
	case status == http.StatusGone && (reason == "Unregistered" || reason == "ExpiredToken"):
		dead := &provider.DeadToken{Reason: reason}
		if v.Millis > 0 {
			dead.Since = time.UnixMilli(v.Millis).UTC()
		}
		return dead
	case v.reply.Transient(), reason == expiredProviderToken, reason == "IdleTimeout":
		failure, wait := v.reply.Retry("APNs answered %d %s", status, reason), waitWhenLimited
		if status >= http.StatusInternalServerError {
			wait = waitWhenDown
		}
		failure.RetryAfter = cmp.Or(failure.RetryAfter, wait)
		return failure
	default:
		return egress.Refused("APNs answered %d %s", status, reason)
	}
}
