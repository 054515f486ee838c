package telegram

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/guildhall/guildhall/internal/platform/config"
	"github.com/guildhall/guildhall/internal/platform/egress"
)

// longestRetryAfter, in seconds, keeps one wrong answer from silencing the bot for good.
const longestRetryAfter = 24 * 60 * 60

// ErrUnreachable is among the causes when a user has blocked the bot, is gone, or never started it.
var ErrUnreachable = errors.New("the user cannot be written to")

// Bot is a client of the Bot API. It is safe for concurrent use, and does not pace itself.
//
// A call fails with a permanent fault if Telegram refused it. Any other error may have had its
// effect, unless egress.ErrNotSent is among its causes.
type Bot struct {
	// Second is the time in which Telegram takes 30 messages, and one for each chat.
	Second time.Duration

	base, token, webhookSecret string
	http                       *http.Client
}

type answer struct {
	OK          bool           `json:"ok"`
	Code        int            `json:"error_code"`
	Description string         `json:"description"`
	Result      jsontext.Value `json:"result"`
	Parameters  struct {
		RetryAfter int64 `json:"retry_after"`
	} `json:"parameters"`
}

// NewBot returns the client of a bot whose token is configured.
func NewBot(c config.Telegram, client *http.Client) *Bot {
	return &Bot{
		Second: cmp.Or(c.Second, time.Second), base: strings.TrimRight(cmp.Or(c.BaseURL, "https://api.telegram.org"), "/"),
		token: c.BotToken, webhookSecret: cmp.Or(c.WebhookSecret, hex.EncodeToString(mac([]byte("GuildhallWebhook"), c.BotToken))), http: client,
	}
}

// SendText writes to a user. Telegram reads no markup in the text.
func (b *Bot) SendText(ctx context.Context, user, text string) error {
	return b.call(ctx, "sendMessage", struct {
		Chat string `json:"chat_id"`
		Text string `json:"text"`
	}{user, text})
}

func (b *Bot) call(ctx context.Context, method string, input any) error {
	_, err := b.ask(ctx, method, input)
	return err
}

// ask also returns the answer that it fails for, if one came.
func (b *Bot) ask(ctx context.Context, method string, input any) (a answer, _ error) {
	body, err := json.Marshal(input)
	if err != nil {
		return a, egress.Refused("the request to Telegram is not valid UTF-8")
	}
	request, err := egress.NewRequest(ctx, http.MethodPost, b.base+"/bot"+b.token+"/"+method, body)
	if err != nil {
		return a, err
	}
	reply, err := egress.Do(b.http, request)
	if err != nil {
		return a, err
	}
	_ = json.Unmarshal(reply.Body, &a, jsontext.AllowInvalidUTF8(true)) // A proxy's page leaves it empty.
	if reply.OK() && a.OK {
		return a, nil
	}
	return a, b.failure(reply, a)
}

// failure goes by the body's code, since a proxy's 403 says nothing of the user.
func (b *Bot) failure(reply egress.Reply, a answer) error {
	const format = "Telegram answered %d %s"
	_, secret, _ := strings.Cut(b.token, ":")
	status, words := reply.Status, cmp.Or(egress.Excerpt(a.Description, secret, b.webhookSecret), "with no reason")
	switch {
	case a.Code == http.StatusForbidden, a.Code == http.StatusBadRequest && strings.Contains(strings.ToLower(words), "chat not found"):
		return egress.Refused(format, status, words).Because(ErrUnreachable)
	case a.Code == http.StatusBadRequest:
		return egress.Refused(format, status, words)
	case status == http.StatusTooManyRequests:
		wait := time.Duration(min(max(a.Parameters.RetryAfter, 0), longestRetryAfter)) * b.Second
		return egress.RateLimited(cmp.Or(wait, reply.Wait("Retry-After")), format, status, words).Because(egress.ErrNotSent)
	case status >= http.StatusMultipleChoices && status < http.StatusInternalServerError:
		// The token or the address is wrong, and the same call works once that is put right.
		return egress.Unavailable(format+"; check identities.telegram", status, words).Because(egress.ErrNotSent)
	default:
		return egress.Unavailable(format, status, words)
	}
}
