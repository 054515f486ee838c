package config_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/platform/clock"
	"github.com/guildhall/guildhall/internal/platform/config"
)

func withIdentities(fields string) string {
	return fmt.Sprintf("games: [{name: a, databaseUrl: '%sa', identities: {%s}}]", database, fields)
}

func TestTheEnvironmentNamesIdentityProviders(t *testing.T) {
	t.Parallel()
	env := variables(`APPLE_CLIENT_IDS=app,web GOOGLE_CLIENT_IDS=g FACEBOOK_APP_ID=1 FACEBOOK_APP_SECRET=f
		WECHAT_APP_ID=wx WECHAT_APP_SECRET=w TELEGRAM_BOT_TOKEN=42:TEST`)
	c, err := load(t, "", env...)
	require.NoError(t, err)
	assert.Equal(t, config.Identities{
		Apple: &config.IDTokens{ClientIDs: []string{"app", "web"}}, Google: &config.IDTokens{ClientIDs: []string{"g"}},
		Facebook: &config.Facebook{AppID: "1", AppSecret: "f"}, WeChat: &config.WeChat{AppID: "wx", AppSecret: "w"},
		Telegram: &config.Telegram{BotToken: "42:TEST"},
	}, c.Games[0].Identities)
	unknown, err := config.NewEnv(env).Unknown()
	require.NoError(t, err)
	assert.Empty(t, unknown)
	_, err = config.NewEnv(variables("APPLE_CLIENT_ID=app")).Unknown()
	require.ErrorContains(t, err, "did you mean GUILDHALL_APPLE_CLIENT_IDS")

	c, err = load(t, "", hasDB)
	require.NoError(t, err)
	assert.Zero(t, c.Games[0].Identities)
}

func TestAListedGameHasItsOwnIdentityProviders(t *testing.T) {
	t.Parallel()
	c, err := load(t, withIdentities(`facebook: {appId: "1", appSecret: "${S}"}, wechat: {appId: wx, appSecret: "${S}"},
		telegram: {botToken: "${S}", botId: 42, maxAge: 1h},
		oidc: [{name: studio, issuer: "https://id.example", clientIds: [game], keysUrl: "https://id.example/keys"}]`),
		"S=42:TEST", "GUILDHALL_APPLE_CLIENT_IDS=stray")
	require.NoError(t, err)
	assert.Equal(t, config.Identities{
		Facebook: &config.Facebook{AppID: "1", AppSecret: "42:TEST"}, WeChat: &config.WeChat{AppID: "wx", AppSecret: "42:TEST"},
		Telegram: &config.Telegram{BotToken: "42:TEST", BotID: 42, MaxAge: clock.Duration(time.Hour)},
		OIDC: []config.OIDCIssuer{{
			Name: "studio", Issuer: "https://id.example",
			IDTokens: config.IDTokens{ClientIDs: []string{"game"}, KeysURL: "https://id.example/keys"},
		}},
	}, c.Games[0].Identities)
}

func TestMistakesInIdentitiesNameTheFieldAndNeverASecret(t *testing.T) {
	t.Parallel()
	issuer := func(name string) string {
		return "{name: '" + name + "', issuer: 'https://id.example', clientIds: [a]}"
	}
	for _, c := range []struct{ fields, variables, message string }{
		{"", "APPLE_CLIENT_IDS=,", "identities.apple.clientIds"},
		{"", "FACEBOOK_APP_SECRET=" + password, "identities.facebook.appId: is required"},
		{"", "WECHAT_APP_ID=wx", "identities.wechat.appSecret: is required"},
		{"", "TELEGRAM_BOT_TOKEN=" + password, "identities.telegram.botToken"},
		{"google: {clientIds: ['']}", "", "identities.google.clientIds"},
		{"apple: {clientIds: [a], keysUrl: keys}", "", "identities.apple.keysUrl"},
		{"facebook: {appId: 1, appSecret: s}", "", "identities.facebook.appId"},
		{"wechat: {appId: a, appSecret: s, baseUrl: api}", "", "identities.wechat.baseUrl"},
		{"wechat: {appId: a, appSecret: '${UNSET}'}", "", "uses ${UNSET}"},
		{"telegram: {}", "", "identities.telegram: expected a botToken"},
		{"telegram: {botToken: '1:a', botId: 2}", "", "another bot"},
		{"telegram: {botId: 2, publicKey: abcd}", "", "identities.telegram.publicKey"},
		{"", "TELEGRAM_BOT_TOKEN=1:a TELEGRAM_WEBHOOK_SECRET=" + password, "identities.telegram.webhookSecret: expected 16"},
		{"telegram: {botId: 2, webhookSecret: 0123456789abcdef}", "", "no use without a botToken"},
		{"telegram: {botToken: '1:a', second: 1}", "", "identities.telegram.second"},
		{"telegram: {botId: 2, maxAge: -1h}", "", "expected a duration"},
		{"oidc: [" + issuer("Apple") + "]", "", "built-in"},
		{"oidc: [" + issuer("a/b") + "]", "", "identities.oidc[0].name"},
		{"oidc: [" + issuer("a") + "," + issuer("a") + "]", "", "identities.oidc[1].name: two issuers"},
		{"oidc: [{name: a, issuer: id.example, clientIds: [a]}]", "", "identities.oidc[0].issuer"},
		{"oidc: [{name: a, issuer: 'https://id.example', clientIds: []}]", "", "identities.oidc[0].clientIds"},
	} {
		var yaml string
		if c.fields != "" {
			yaml = withIdentities(c.fields)
		}
		_, err := load(t, yaml, variables(c.variables)...)
		require.ErrorContains(t, err, c.message)
		assert.NotContains(t, err.Error(), password)
	}
}
