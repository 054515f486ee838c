package telegramtest

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/guildhall/guildhall/internal/platform/config"
	"github.com/guildhall/guildhall/internal/platform/egress/egresstest"
)

const perSecond = 30

// Answer is a refusal. One with no Description is a proxy's HTML page.
type Answer struct {
	Status      int
	Description string
	RetryAfter  int
}

// Blocked is the answer for a user who has blocked the bot.
func Blocked() Answer {
	return Answer{Status: 403, Description: "Forbidden: bot was blocked by the user"}
}

// ChatNotFound is the answer for a user whom the bot does not know.
func ChatNotFound() Answer { return Answer{Status: 400, Description: "Bad Request: chat not found"} }

// RetryAfter asks for a wait of so many of the bot's seconds.
func RetryAfter(seconds int) Answer {
	return Answer{429, fmt.Sprint("Too Many Requests: retry after ", seconds), seconds}
}

// Lost delivers the message, and hangs up without a word.
func Lost() Answer { return Answer{} }

// Message is one that reached a user.
type Message struct{ User, Text, ParseMode string }

// Bot is the Bot API on loopback. It answers 429 to what passes Telegram's limits.
type Bot struct {
	mu        sync.Mutex
	config    config.Telegram
	script    egresstest.Script[string, Answer]
	delivered []Message
	arrivals  []arrival
	excess    int
	webhook   string
	stars     stars
}

type arrival struct {
	user string
	at   time.Time
}

// Bot starts the API of the signer's bot, which lasts as long as the test. Its seconds are short.
func (s *Signer) Bot(t testing.TB) *Bot {
	b := &Bot{script: egresstest.Script[string, Answer]{}, stars: stars{script: egresstest.Script[string, Answer]{}}}
	server := httptest.NewServer(http.HandlerFunc(b.serve))
	t.Cleanup(server.Close)
	b.config = config.Telegram{BotToken: s.botToken, WebhookSecret: rand.Text(), BaseURL: server.URL, Second: 20 * time.Millisecond}
	return b
}

// Config is the configuration that reaches the server.
func (b *Bot) Config() config.Telegram { return read(b, func() config.Telegram { return b.config }) }

// SetSecond changes the time by which the limits go, for configurations that are made afterwards.
func (b *Bot) SetSecond(second time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.config.Second = second
}

// Script gives the answers to the next messages for a user.
func (b *Bot) Script(user string, answers ...Answer) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.script[user] = append(b.script[user], answers...)
}

// Delivered returns the messages that reached users, in order.
func (b *Bot) Delivered() []Message {
	return read(b, func() []Message { return slices.Clone(b.delivered) })
}

// Attempts counts the calls of sendMessage, whatever their answers.
func (b *Bot) Attempts() int { return read(b, func() int { return len(b.arrivals) }) }

// Excess counts those that passed a limit.
func (b *Bot) Excess() int { return read(b, func() int { return b.excess }) }

// Webhook returns the body of the last call of setWebhook that worked.
func (b *Bot) Webhook() gjson.Result {
	return read(b, func() gjson.Result { return gjson.Parse(b.webhook) })
}

func read[T any](b *Bot, value func() T) T {
	b.mu.Lock()
	defer b.mu.Unlock()
	return value()
}

func (b *Bot) serve(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	b.mu.Lock()
	answer, result := b.answer(r.URL.Path, gjson.ParseBytes(body))
	b.mu.Unlock()
	if answer == Lost() {
		panic(http.ErrAbortHandler)
	}
	w.WriteHeader(answer.Status)
	switch {
	case answer.Status == http.StatusOK:
		fmt.Fprintf(w, `{"ok":true,"result":%s}`, cmp.Or(result, "true")) //nolint:gosec // It is JSON, for a test.
	case answer.Description == "":
		fmt.Fprint(w, "<html><h1>Error</h1></html>")
	default:
		fmt.Fprintf(w, `{"ok":false,"error_code":%d,"description":%q,"parameters":{"retry_after":%d}}`, answer.Status, answer.Description, answer.RetryAfter)
	}
}

// answer also returns the JSON of a result other than true.
func (b *Bot) answer(path string, input gjson.Result) (_ Answer, result string) {
	switch method, ours := strings.CutPrefix(path, "/bot"+b.config.BotToken+"/"); {
	case !ours:
		// It repeats the path, to show whether a client passes on its token.
		return Answer{Status: http.StatusUnauthorized, Description: "Unauthorized: " + path}, ""
	case method == "sendMessage":
		return b.send(Message{input.Get("chat_id").String(), input.Get("text").Str, input.Get("parse_mode").Str}), ""
	case method != "setWebhook":
		return b.stars.answer(method, input)
	case !strings.HasPrefix(input.Get("url").Str, "https://"):
		return Answer{Status: http.StatusBadRequest, Description: "Bad Request: bad webhook: An HTTPS URL must be provided for webhook"}, ""
	default:
		b.webhook = input.Raw
		return Answer{Status: http.StatusOK}, ""
	}
}

func (b *Bot) send(m Message) Answer {
	now, recent, sameChat := time.Now(), 0, false
	for _, earlier := range slices.Backward(b.arrivals) {
		if now.Sub(earlier.at) >= b.config.Second {
			break
		}
		recent, sameChat = recent+1, sameChat || earlier.user == m.User
	}
	b.arrivals = append(b.arrivals, arrival{m.User, now})
	if recent >= perSecond || sameChat {
		b.excess++
		return RetryAfter(1)
	}
	if length := utf8.RuneCountInString(m.Text); length < 1 || length > 4096 {
		return Answer{Status: http.StatusBadRequest, Description: "Bad Request: message is empty or too long"}
	}
	answer, scripted := b.script.Next(m.User)
	if !scripted {
		answer.Status = http.StatusOK
	}
	if !scripted || answer == Lost() {
		b.delivered = append(b.delivered, m)
	}
	return answer
}
