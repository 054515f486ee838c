package identity_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/guildhall/guildhall/internal/provider/facebook/facebooktest"
	"github.com/guildhall/guildhall/internal/provider/idtoken/idtokentest"
	"github.com/guildhall/guildhall/internal/provider/telegram/telegramtest"
	"github.com/guildhall/guildhall/internal/provider/wechat/wechattest"
)

const expired, wrongAudience, invalid = "provider_token_expired", "provider_token_wrong_audience", "provider_token_invalid"

func TestEachProviderLinksAGoodProofAndSaysWhatIsWrongWithABadOne(t *testing.T) {
	w := newWorld(t)
	f, p := w.fakes, w.Player()
	type refusal struct{ kind, proof, code string }
	refusals := []refusal{
		{"facebook", f.Facebook.Token("7", facebooktest.Expired), expired},
		{"facebook", f.Facebook.Token("7", facebooktest.WrongAudience), wrongAudience},
		{"facebook", f.Facebook.Token("7", facebooktest.Revoked), invalid},
		{telegram, f.Telegram.InitData("7", telegramtest.Expired), expired},
		{telegram, f.Telegram.InitData("7", telegramtest.WrongAudience), invalid}, // The bot is only in the key.
		{telegram, f.Telegram.InitData("7", telegramtest.Unsigned), invalid},
		{"wechat", f.WeChat.FailingCode(wechattest.ExpiredCode), expired},
		{"wechat", f.WeChat.FailingCode(wechattest.BadCode), invalid},
		{apple, f.Google.Token("7"), invalid},
		{apple, f.Apple.Token("7", idtokentest.Nonce("unsent")), invalid},
	}
	for kind, issuer := range map[string]*idtokentest.Server{apple: f.Apple, google: f.Google, "studio": f.Studio, "facebook": f.Facebook.Limited} {
		refusals = append(refusals,
			refusal{kind, issuer.Token("7", idtokentest.Expired), expired}, refusal{kind, issuer.Token("7", idtokentest.WrongAudience), wrongAudience},
			refusal{kind, issuer.Token("7", idtokentest.Unsigned), invalid}, refusal{kind, issuer.Token("7", idtokentest.Forged), invalid},
		)
	}
	for _, r := range refusals {
		present(p.Client, r.kind, r.proof, "").Fails(401, r.code)
		assert.NotContains(t, w.Log(), r.proof)
	}
	present(p.Client, "myspace", "proof", "").Fails(404, "provider_not_found")
	present(p.Client, apple, "", "").Fails(422, "invalid_field").At("token")
	present(w.Guest, apple, f.Apple.Token("7"), "").Fails(401, "token_required")
	w.lists(p, "[]")

	other := w.Player()
	for _, kind := range []string{apple, google, "studio", "facebook", telegram, "wechat"} {
		present(p.Client, kind, "真 not a proof", "").Fails(401, invalid)
		w.link(p, kind, "7").Has("status", `"linked"`)
		w.link(other, kind, "7").Has("other.id", "%q", p.ID)
	}
	p.Get("/v1/identities").Has("identities.#.type", `["apple","facebook","google","studio","telegram","wechat"]`)
	present(other.Client, "facebook", f.Facebook.Limited.Token("7"), "").Has("other.id", "%q", p.ID)
	other.Post("/v1/identities/google/link", `{"token":%q,"nonce":"n"}`, f.Google.Token("7", idtokentest.Nonce("n"))).Has("other.id", "%q", p.ID)
}

func TestAProviderThatIsDownIsNeverANewAccount(t *testing.T) {
	w := newWorld(t)
	w.ExpectErrors = true
	f, p := w.fakes, w.Player()
	for _, fake := range []interface{ SetDown(down bool) }{f.Apple, f.Google, f.Studio, f.Facebook, f.WeChat} {
		fake.SetDown(true)
	}
	for _, kind := range []string{apple, google, "studio", "facebook", "wechat"} {
		assert.NotEmpty(t, w.link(p, kind, "7").Fails(503, "provider_unavailable").Header.Get("Retry-After"), kind)
	}
	present(p.Client, "facebook", f.Facebook.Limited.Token("7"), "").Fails(503, "provider_unavailable")
	w.activate("wechatCode", f.WeChat.Code("7")).Fails(503, "provider_unavailable")

	f.WeChat.SetDown(false)
	w.activate("wechatCode", f.WeChat.FailingCode(wechattest.Busy)).Fails(503, "provider_unavailable")
	assert.Equal(t, []int{1, 0}, []int{w.Count("players"), w.Count("identities")})
	w.activate("wechatCode", f.WeChat.Code("7")).Has("created", "true")
}
