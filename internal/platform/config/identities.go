package config

import (
	"cmp"
	"crypto/ed25519"
	"encoding/hex"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/guildhall/guildhall/internal/platform/clock"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/input"
)

// The identity types of the built-in providers.
const (
	IdentityApple    = "apple"
	IdentityGoogle   = "google"
	IdentityFacebook = "facebook"
	IdentityWeChat   = "wechat"
	IdentityTelegram = "telegram"
)

var (
	botTokenPattern      = regexp.MustCompile(`^(\d+):[\w-]+$`)
	webhookSecretPattern = regexp.MustCompile(`^[\w-]{16,}$`)
)

// Identities says where players may prove who they are.
type Identities struct {
	Apple    *IDTokens    `json:"apple,omitzero"`
	Google   *IDTokens    `json:"google,omitzero"`
	Facebook *Facebook    `json:"facebook,omitzero"`
	WeChat   *WeChat      `json:"wechat,omitzero"`
	Telegram *Telegram    `json:"telegram,omitzero"`
	OIDC     []OIDCIssuer `json:"oidc,omitzero"`
}

// IDTokens says which of a provider's ID tokens are meant for the game.
type IDTokens struct {
	ClientIDs []string `json:"clientIds"`
	// KeysURL replaces the address of the provider's key set.
	KeysURL string `json:"keysUrl,omitzero"`
}

// OIDCIssuer is any OpenID Connect provider.
type OIDCIssuer struct {
	// Name is the identity type. It is stored with each link, so a new name loses them.
	Name   string `json:"name"`
	Issuer string `json:"issuer"`
	IDTokens
}

// Facebook is an app with Facebook Login.
type Facebook struct {
	AppID     string `json:"appId"`
	AppSecret string `json:"appSecret"`
	// BaseURL replaces the address of the Graph API, and KeysURL that of Limited Login's key set.
	BaseURL string `json:"baseUrl,omitzero"`
	KeysURL string `json:"keysUrl,omitzero"`
}

// WeChat is a mini game or mini program.
type WeChat struct {
	AppID     string `json:"appId"`
	AppSecret string `json:"appSecret"`
	// BaseURL replaces the address of WeChat's API.
	BaseURL string `json:"baseUrl,omitzero"`
}

// Telegram is the bot of a Mini App. Its id is enough where the server is not to hold its token.
type Telegram struct {
	BotToken string `json:"botToken,omitzero"`
	BotID    int64  `json:"botId,omitzero"`
	// MaxAge is how long initData is accepted: 24 hours unless set.
	MaxAge clock.Duration `json:"maxAge,omitzero"`
	// PublicKey, in hex, replaces Telegram's production key. It is not used with a token.
	PublicKey string `json:"publicKey,omitzero"`
	// WebhookSecret proves that an update is Telegram's. It is derived from the token unless set.
	WebhookSecret string `json:"webhookSecret,omitzero"`
	// BaseURL replaces the address of the Bot API.
	BaseURL string `json:"baseUrl,omitzero"`
	// Second is how long one lasts in the Bot API's rate limits. A fake's is shorter.
	Second time.Duration `json:"-"`
}

func (ids Identities) check() error {
	for i, issuer := range ids.OIDC {
		if err := issuer.check(ids.OIDC[:i]); err != nil {
			return fault.Under(fault.Item("oidc", i), err)
		}
	}
	return cmp.Or(
		checkIfSet(IdentityApple, ids.Apple, IDTokens.check),
		checkIfSet(IdentityGoogle, ids.Google, IDTokens.check),
		checkIfSet(IdentityFacebook, ids.Facebook, Facebook.check),
		checkIfSet(IdentityWeChat, ids.WeChat, WeChat.check),
		checkIfSet(IdentityTelegram, ids.Telegram, Telegram.check),
	)
}

func checkIfSet[Section any](field string, section *Section, check func(Section) error) error {
	if section == nil {
		return nil
	}
	return fault.Under(field, check(*section))
}

func (t IDTokens) check() error {
	if len(t.ClientIDs) == 0 || slices.Contains(t.ClientIDs, "") {
		return fault.Field("clientIds", "expected one or more client ids, none of them empty")
	}
	return optionalURL("keysUrl", t.KeysURL)
}

func (o OIDCIssuer) check(earlier []OIDCIssuer) error {
	builtIn := []string{IdentityApple, IdentityGoogle, IdentityFacebook, IdentityWeChat, IdentityTelegram}
	if slices.Contains(builtIn, strings.ToLower(o.Name)) {
		return fault.Field("name", "%s is a built-in identity type; choose another name", o.Name)
	}
	if slices.ContainsFunc(earlier, func(other OIDCIssuer) bool { return strings.EqualFold(other.Name, o.Name) }) {
		return fault.Field("name", "two issuers are named %s", o.Name)
	}
	return cmp.Or(fault.Under("name", input.CheckName(o.Name)), checkURL("issuer", o.Issuer), o.IDTokens.check())
}

func (f Facebook) check() error {
	return cmp.Or(required("appId", f.AppID), required("appSecret", f.AppSecret),
		optionalURL("baseUrl", f.BaseURL), optionalURL("keysUrl", f.KeysURL))
}

func (w WeChat) check() error {
	return cmp.Or(required("appId", w.AppID), required("appSecret", w.AppSecret), optionalURL("baseUrl", w.BaseURL))
}

func (t Telegram) check() error {
	token := botTokenPattern.FindStringSubmatch(t.BotToken)
	key, err := hex.DecodeString(t.PublicKey)
	switch {
	case t.BotToken == "" && t.BotID <= 0:
		return fault.Field("", "expected a botToken, or a botId above 0")
	case t.BotToken != "" && token == nil:
		return fault.Field("botToken", "expected the bot's id, a colon and its secret, as BotFather gives them")
	case token != nil && t.BotID != 0 && token[1] != strconv.FormatInt(t.BotID, 10):
		return fault.Field("botId", "the botToken is another bot's; one of the two is enough")
	case t.PublicKey != "" && (err != nil || len(key) != ed25519.PublicKeySize):
		return fault.Field("publicKey", "expected an Ed25519 key as 64 hex digits")
	case t.WebhookSecret != "" && token == nil:
		return fault.Field("webhookSecret", "is of no use without a botToken")
	case t.WebhookSecret != "" && (len(t.WebhookSecret) > 256 || !webhookSecretPattern.MatchString(t.WebhookSecret)):
		return fault.Field("webhookSecret", "expected 16 to 256 letters, digits, _ and -")
	}
	return optionalURL("baseUrl", t.BaseURL)
}

func (ids Identities) secrets() (secrets []*string) {
	if ids.Facebook != nil {
		secrets = append(secrets, &ids.Facebook.AppSecret)
	}
	if ids.WeChat != nil {
		secrets = append(secrets, &ids.WeChat.AppSecret)
	}
	if ids.Telegram != nil {
		secrets = append(secrets, &ids.Telegram.BotToken, &ids.Telegram.WebhookSecret)
	}
	return secrets
}

// identityVariables is what the environment can say of identity providers.
type identityVariables struct {
	appleClientIDs, googleClientIDs string
	facebook                        Facebook
	weChat                          WeChat
	telegram                        Telegram
}

func (v identityVariables) applyTo(ids *Identities) {
	if v.appleClientIDs != "" {
		ids.Apple = &IDTokens{ClientIDs: list(v.appleClientIDs)}
	}
	if v.googleClientIDs != "" {
		ids.Google = &IDTokens{ClientIDs: list(v.googleClientIDs)}
	}
	if v.facebook != (Facebook{}) {
		ids.Facebook = &v.facebook
	}
	if v.weChat != (WeChat{}) {
		ids.WeChat = &v.weChat
	}
	if v.telegram != (Telegram{}) {
		ids.Telegram = &v.telegram
	}
}
