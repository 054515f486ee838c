// Package telegram checks the initData that Telegram gives a Mini App, which takes no call, and
// speaks the Bot API.
package telegram

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/guildhall/guildhall/internal/platform/config"
	"github.com/guildhall/guildhall/internal/provider"
)

const (
	productionKey    = "e7bf03a2fa4602af4580703d88dda5bb59f32ed8b02a56c187fe7d34caed242d"
	defaultMaxAge    = 24 * time.Hour
	leeway           = time.Minute
	maxInitDataBytes = 16 << 10
)

// Verifier checks the initData of one bot.
type Verifier struct {
	// Writable, if set, is told of each proven user who allows the bot to write to them.
	Writable func(ctx context.Context, user string)

	// secret is nil without the bot's token; then the id and Telegram's key are used.
	secret    []byte
	botID     int64
	publicKey ed25519.PublicKey
	maxAge    time.Duration
}

// New returns the verifier of a bot.
func New(c config.Telegram) *Verifier {
	v := &Verifier{botID: c.BotID, maxAge: cmp.Or(time.Duration(c.MaxAge), defaultMaxAge)}
	v.publicKey, _ = hex.DecodeString(cmp.Or(c.PublicKey, productionKey)) // It has been checked.
	if c.BotToken != "" {
		v.secret = mac([]byte("WebAppData"), c.BotToken)
	}
	return v
}

// Verify implements provider.Verifier. The same initData works until it is too old.
func (v *Verifier) Verify(ctx context.Context, proof provider.Proof) (string, error) {
	fields, err := parse(proof.Token)
	if err != nil {
		return "", err
	}
	if err := cmp.Or(v.checkSignature(fields), v.checkAge(fields.Get("auth_date"))); err != nil {
		return "", err
	}
	user, writable, err := readUser(fields.Get("user"))
	if writable && v.Writable != nil {
		v.Writable(ctx, user)
	}
	return user, err
}

func parse(initData string) (url.Values, error) {
	if len(initData) > maxInitDataBytes {
		return nil, provider.TokenInvalid("it is too long")
	}
	fields, err := url.ParseQuery(initData)
	if err != nil {
		return nil, provider.TokenInvalid("it is malformed")
	}
	for _, values := range fields {
		if len(values) > 1 {
			return nil, provider.TokenInvalid("it repeats a field")
		}
	}
	return fields, nil
}

func (v *Verifier) checkSignature(fields url.Values) error {
	field, matches := "hash", v.hashMatches
	if v.secret == nil {
		field, matches = "signature", v.signatureMatches
	}
	switch given := fields.Get(field); {
	case given == "":
		return provider.TokenInvalid("it is unsigned")
	case !matches(fields, given):
		return provider.TokenInvalid("its signature is wrong, or is for another bot")
	}
	return nil
}

func (v *Verifier) hashMatches(fields url.Values, given string) bool {
	hash, err := hex.DecodeString(given)
	return err == nil && hmac.Equal(hash, mac(v.secret, signedText(fields, "hash")))
}

func (v *Verifier) signatureMatches(fields url.Values, given string) bool {
	signature, err := base64.RawURLEncoding.DecodeString(strings.TrimRight(given, "="))
	message := fmt.Appendf(nil, "%d:WebAppData\n%s", v.botID, signedText(fields, "hash", "signature"))
	return err == nil && ed25519.Verify(v.publicKey, message, signature)
}

func (v *Verifier) checkAge(authDate string) error {
	seconds, err := strconv.ParseInt(authDate, 10, 64)
	switch now := time.Now(); {
	case err != nil:
		return provider.TokenInvalid("it has no auth_date")
	case seconds > now.Add(leeway).Unix():
		return provider.TokenInvalid("it is dated in the future")
	case seconds < now.Add(-v.maxAge).Unix():
		return provider.TokenExpired()
	}
	return nil
}

// readUser takes the id as a number or a string, and never through a float.
func readUser(encoded string) (subject string, writable bool, err error) {
	var user struct {
		ID       jsontext.Value `json:"id"`
		Writable jsontext.Value `json:"allows_write_to_pm"`
	}
	// A name cut in the middle of an emoji must not lock its owner out.
	if json.Unmarshal([]byte(encoded), &user, jsontext.AllowInvalidUTF8(true)) == nil {
		if id, err := strconv.ParseInt(strings.Trim(string(user.ID), `"`), 10, 64); err == nil && id > 0 {
			return strconv.FormatInt(id, 10), user.Writable.Kind() == 't', nil
		}
	}
	return "", false, provider.TokenInvalid("it names no user")
}

func signedText(fields url.Values, without ...string) string {
	var lines []string
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains(without, key) {
			lines = append(lines, key+"="+fields.Get(key))
		}
	}
	return strings.Join(lines, "\n")
}

func mac(key []byte, message string) []byte {
	hash := hmac.New(sha256.New, key)
	hash.Write([]byte(message))
	return hash.Sum(nil)
}
