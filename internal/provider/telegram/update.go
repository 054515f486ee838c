package telegram

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Update is what Telegram posts to the webhook. An update of any other type has only its id.
type Update struct {
	ID           int64          `json:"update_id"`
	Message      *message       `json:"message"`
	MyChatMember *memberChange  `json:"my_chat_member"`
	PreCheckout  *checkoutQuery `json:"pre_checkout_query"`
}

type happening struct {
	Date int64 `json:"date"`
	Chat struct {
		ID   int64  `json:"id"`
		Type string `json:"type"`
	} `json:"chat"`
}

type message struct {
	happening
	Text               string    `json:"text"`
	WriteAccessAllowed *struct{} `json:"write_access_allowed"`
	From               sender    `json:"from"`
	Paid               *charge   `json:"successful_payment"`
	Refunded           *charge   `json:"refunded_payment"`
}

type memberChange struct {
	happening
	New struct {
		Status string `json:"status"`
	} `json:"new_chat_member"`
}

// Consent is a user's word on whether the bot may write to them.
type Consent struct {
	User  string
	Given bool
	// How says what they did.
	How string
	// Date is in Unix seconds.
	Date int64
}

// SetWebhook has Telegram post to the address the updates that Update can hold.
func (b *Bot) SetWebhook(ctx context.Context, address string) error {
	return b.call(ctx, "setWebhook", struct {
		URL     string   `json:"url"`
		Secret  string   `json:"secret_token"`
		Updates []string `json:"allowed_updates"`
	}{address, b.webhookSecret, []string{"message", "my_chat_member", "pre_checkout_query"}})
}

// Authentic checks the secret token of a request to the webhook, in a time that not even its length affects.
func (b *Bot) Authentic(secretToken string) bool {
	given, known := sha256.Sum256([]byte(secretToken)), sha256.Sum256([]byte(b.webhookSecret))
	return subtle.ConstantTimeCompare(given[:], known[:]) == 1
}

// ParseUpdate reads the body of a request to the webhook.
func ParseUpdate(body []byte) (update Update, err error) {
	err = json.Unmarshal(body, &update, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	return update, err
}

// Consent returns what the update says of it, if anything.
func (u Update) Consent() (Consent, bool) {
	switch m, change := u.Message, u.MyChatMember; {
	case m != nil && m.WriteAccessAllowed != nil:
		return m.consent(true, "allowed messages")
	case m != nil && (m.command() == "/start" || m.command() == "/stop"):
		return m.consent(m.command() == "/start", "sent "+m.command())
	case change != nil && change.New.Status == "member":
		return change.consent(true, "unblocked the bot")
	case change != nil && change.New.Status == "kicked":
		return change.consent(false, "blocked the bot")
	}
	return Consent{}, false
}

// command returns the first word, without the bot's name or a deep link's parameter.
func (m *message) command() string {
	if end := strings.IndexAny(m.Text, " @\n"); end >= 0 {
		return m.Text[:end]
	}
	return m.Text
}

// consent counts only in a private chat, whose id is the user's.
func (h happening) consent(given bool, how string) (Consent, bool) {
	return Consent{strconv.FormatInt(h.Chat.ID, 10), given, how, h.Date}, h.Chat.Type == "private" && h.Chat.ID > 0
}
