// Package telegramtest signs initData as Telegram does, for one bot.
package telegramtest

import (
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/guildhall/guildhall/internal/platform/config"
)

const botID = 7000000001

// Signer holds the bot's token and a key that stands in for Telegram's.
type Signer struct {
	botToken string
	public   ed25519.PublicKey
	private  ed25519.PrivateKey
}

// Draft is initData before it is signed.
type Draft struct {
	Fields   url.Values
	BotID    int64
	BotToken string
	unsigned bool
}

// Change makes initData differ from the usual.
type Change func(*Draft)

// New returns a signer with new secrets.
func New() *Signer {
	public, private, _ := ed25519.GenerateKey(nil) // The default source of randomness cannot fail.
	return &Signer{botToken: fmt.Sprintf("%d:%s", botID, rand.Text()), public: public, private: private}
}

// Config is the configuration that checks the hash.
func (s *Signer) Config() config.Telegram { return config.Telegram{BotToken: s.botToken} }

// ConfigWithoutToken is the configuration that checks the Ed25519 signature.
func (s *Signer) ConfigWithoutToken() config.Telegram {
	return config.Telegram{BotID: botID, PublicKey: hex.EncodeToString(s.public)}
}

// InitData returns fresh initData with both signatures for a decimal user id, unless changed.
func (s *Signer) InitData(userID string, changes ...Change) string {
	draft := Draft{BotID: botID, BotToken: s.botToken, Fields: url.Values{
		"query_id": {rand.Text()}, "user": {`{"id":` + userID + `,"first_name":"Ada + Kim \/ 小明"}`},
	}}
	Aged(0)(&draft)
	for _, change := range changes {
		change(&draft)
	}
	if fields := draft.Fields; !draft.unsigned {
		signature := ed25519.Sign(s.private, fmt.Appendf(nil, "%d:WebAppData\n%s", draft.BotID, lines(fields)))
		fields.Set("signature", base64.RawURLEncoding.EncodeToString(signature))
		fields.Set("hash", hex.EncodeToString(mac(mac([]byte("WebAppData"), draft.BotToken), lines(fields))))
	}
	return draft.Fields.Encode()
}

// Field sets any field.
func Field(key, value string) Change { return func(d *Draft) { d.Fields.Set(key, value) } }

// Aged was made that long ago.
func Aged(age time.Duration) Change {
	return Field("auth_date", strconv.FormatInt(time.Now().Add(-age).Unix(), 10))
}

// Expired is older than the default limit.
func Expired(d *Draft) { Aged(25 * time.Hour)(d) }

// WrongAudience is for another bot.
func WrongAudience(d *Draft) { d.BotID, d.BotToken = 1, "1:another" }

// Unsigned has neither hash nor signature.
func Unsigned(d *Draft) { d.unsigned = true }

func lines(fields url.Values) string {
	var pairs []string
	for key := range fields {
		pairs = append(pairs, key+"="+fields.Get(key))
	}
	slices.Sort(pairs)
	return strings.Join(pairs, "\n")
}

func mac(key []byte, message string) []byte {
	hash := hmac.New(sha256.New, key)
	hash.Write([]byte(message))
	return hash.Sum(nil)
}
