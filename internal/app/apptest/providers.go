package apptest

import (
	"testing"

	"github.com/guildhall/guildhall/internal/platform/config"
	"github.com/guildhall/guildhall/internal/provider/apns/apnstest"
	"github.com/guildhall/guildhall/internal/provider/facebook/facebooktest"
	"github.com/guildhall/guildhall/internal/provider/fcm/fcmtest"
	"github.com/guildhall/guildhall/internal/provider/idtoken/idtokentest"
	"github.com/guildhall/guildhall/internal/provider/telegram/telegramtest"
	"github.com/guildhall/guildhall/internal/provider/wechat/wechattest"
)

const studio = "studio"

// Providers is a fake of each identity provider.
type Providers struct {
	Apple, Google *idtokentest.Server
	// Studio is an OpenID Connect issuer, whose identity type is "studio".
	Studio   *idtokentest.Server
	Facebook *facebooktest.Server
	WeChat   *wechattest.Server
	Telegram *telegramtest.Signer
}

// NewProviders starts fakes that last as long as the test.
func NewProviders(t *testing.T) *Providers {
	t.Helper()
	return &Providers{
		Apple: idtokentest.New(t, idtokentest.Apple), Google: idtokentest.New(t, idtokentest.Google), Studio: idtokentest.NewOIDC(t),
		Facebook: facebooktest.New(t), WeChat: wechattest.New(t), Telegram: telegramtest.New(),
	}
}

// Configure is a change for New that makes the first game use every fake.
func (p *Providers) Configure(g *Game) {
	g.Config.Games[0].Identities = config.Identities{
		Apple: new(p.Apple.Config()), Google: new(p.Google.Config()), OIDC: []config.OIDCIssuer{p.Studio.OIDC(studio)},
		Facebook: new(p.Facebook.Config()), WeChat: new(p.WeChat.Config()), Telegram: new(p.Telegram.Config()),
	}
}

// Token returns a good proof, with no nonce, of an identity type. Telegram's subjects must be
// positive decimal numbers, and WeChat's proof works once.
func (p *Providers) Token(kind, subject string) string {
	switch kind {
	case config.IdentityApple:
		return p.Apple.Token(subject)
	case config.IdentityGoogle:
		return p.Google.Token(subject)
	case config.IdentityFacebook:
		return p.Facebook.Token(subject)
	case config.IdentityWeChat:
		return p.WeChat.Code(subject)
	case config.IdentityTelegram:
		return p.Telegram.InitData(subject)
	case studio:
		return p.Studio.Token(subject)
	default:
		panic("no fake provider is named " + kind)
	}
}

// WithPush gives the game a fake of each push service.
func WithPush(g *Game) {
	g.APNs, g.FCM = apnstest.New(g.t), fcmtest.New(g.t)
	g.Config.Games[0].Push = config.Push{APNs: new(g.APNs.Config()), FCM: new(g.FCM.Config())}
}
