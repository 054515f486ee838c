package config_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/platform/config"
)

func variables(pairs string) (env []string) {
	for pair := range strings.FieldsSeq(pairs) {
		env = append(env, "GUILDHALL_"+pair)
	}
	return append(env, hasDB)
}

func TestTheEnvironmentNamesOneOfEachService(t *testing.T) {
	t.Parallel()
	env := variables(`OIDC_ISSUER=https://id.example OIDC_CLIENT_ID=i OIDC_CLIENT_SECRET=s STAFF=Ada@Example.com=admin,oidc:A=b=viewer
		FEISHU_APP_ID=a FEISHU_APP_SECRET=s FEISHU_TENANT_KEY=t FEISHU_CHAT_ID=c SLACK_URL=https://slack.example/x WEBHOOK_URL=https://w.example WEBHOOK_SECRET=s
		DATA_DIR=data S3_ENDPOINT=https://s3.example S3_BUCKET=b FILES_URL=https://cdn.example OPS_URL=https://ops.example/ ADDR=:80`)
	c, err := load(t, "", env...)
	require.NoError(t, err)
	feishu := config.FeishuApp{AppID: "a", AppSecret: "s"}
	assert.Equal(t, config.SignIn{OIDC: &config.OIDC{"https://id.example", "i", "s"}, Feishu: &config.Feishu{feishu, "t"}}, c.SignIn)
	assert.Equal(t, []config.Member{{"ada@example.com", "admin"}, {"oidc:A=b", "viewer"}}, c.Games[0].Staff)
	assert.Equal(t, config.Files{S3: &config.S3{Endpoint: "https://s3.example", Bucket: "b"}, BaseURL: "https://cdn.example"}, c.Games[0].Files)
	assert.Equal(t, []config.Channel{
		{Name: "slack", Slack: &config.Slack{"https://slack.example/x"}}, {Name: "feishu", Feishu: &config.FeishuChat{feishu, "c"}},
		{Name: "webhook", Webhook: &config.Webhook{"https://w.example", "s"}},
	}, c.Games[0].Channels)
	assert.Equal(t, []string{"https://ops.example", "http://127.0.0.1:80"}, []string{c.ConsoleOrigin(), c.PublicOrigin()})
	unknown, err := config.NewEnv(env).Unknown()
	require.NoError(t, err)
	assert.Empty(t, unknown)
}

func TestListedGamesGetTheirOwnFoldersAndSecrets(t *testing.T) {
	t.Parallel()
	c, err := load(t, `signIn: {oidc: {issuer: "https://id.example", clientId: i, clientSecret: "${S}"}}
games:
  - {name: a, databaseUrl: "`+database+`a", channels: [{name: s, slack: {url: "${S}"}}, {name: w, webhook: {url: "${S}", secret: "${S}"}}]}
  - {name: ab, databaseUrl: "`+database+`b"}`, "S=https://s.example", "GUILDHALL_DATA_DIR=data", "GUILDHALL_SLACK_URL=https://stray.example")
	require.NoError(t, err)
	a, ab := c.Games[0], c.Games[1]
	assert.Equal(t, []string{"https://s.example"}, slices.Compact([]string{c.SignIn.OIDC.ClientSecret, a.Channels[0].Slack.URL, a.Channels[1].Webhook.Secret}))
	assert.Equal(t, []string{filepath.Join("data", "a"), filepath.Join("data", "ab")}, []string{a.Files.Dir, ab.Files.Dir})
	assert.Empty(t, ab.Channels)
}

func TestMistakesInServicesNameTheFieldAndNeverASecret(t *testing.T) {
	t.Parallel()
	one := func(fields string) string {
		return fmt.Sprintf("games: [{name: a, databaseUrl: '%sa', %s}]", database, fields)
	}
	two := func(a, b string) string {
		return one(fmt.Sprintf("files: {%s}}, {name: b, databaseUrl: '%sb', files: {%s}", a, database, b))
	}
	const slack = "slack: {url: 'https://slack.example/" + password + "'}"
	dir, link := t.TempDir(), filepath.Join(t.TempDir(), "link")
	require.NoError(t, os.Symlink(dir, link))
	for _, c := range []struct{ yaml, variables, message string }{
		{"", "SLACK_URL=slack.example/" + password, "slack.url: expected a URL"},
		{"", "WEBHOOK_SECRET=" + password, "webhook.url: expected a URL"},
		{"", "WEBHOOK_URL=https://w.example/" + password, "webhook.secret: is required"},
		{"", "OIDC_CLIENT_SECRET=" + password, "signIn.oidc.issuer"},
		{"", "FEISHU_TENANT_KEY=t FEISHU_APP_SECRET=" + password, "signIn.feishu.appId: is required"},
		{"", "FEISHU_CHAT_ID=c FEISHU_APP_ID=a", "feishu.appSecret: is required"},
		{"", "S3_SECRET_KEY=" + password, "files.s3.endpoint"},
		{"", "OPS_URL=https://ada:" + password + "@ops.example", "GUILDHALL_OPS_URL"},
		{"", "PUBLIC_URL=https://game.example/play", "no path"},
		{"", "FILES_URL=cdn.example", "files.baseUrl"},
		{"", "STAFF=ada@example.com", "LOGIN=ROLE"},
		{"", "STAFF=ada@example.com=boss", "staff[0].role: expected one of"},
		{"", "STAFF=ada@example.com=admin,ADA@example.com=viewer", "listed twice"},
		{one("channels: [{name: c}]"), "", "channels[0]: expected exactly one"},
		{one("channels: [{name: c, " + slack + "}, {name: c, " + slack + "}]"), "", "two channels are named c"},
		{one("channels: [{name: c, eventsOnly: true, " + slack + "}]"), "", "channels[0].eventsOnly"},
		{one("channels: [{name: c, slack: {url: '${UNSET}'}}]"), "", "uses ${UNSET}"},
		{one("files: {dir: d, s3: {endpoint: 'https://s3.example', bucket: b}}"), "", "not both"},
		{two("dir: d", "dir: ./e/../d/"), "", "share a place"},
		{two("dir: d/inner", "dir: d"), "", "share a place"},
		{two("dir: /", "dir: d"), "", "share a place"},
		{two("dir: "+dir+"/new", "dir: "+link+"/new"), "", "share a place"},
		{two("s3: {endpoint: 'https://S3.example/', bucket: b}", "s3: {endpoint: 'https://s3.example:443', bucket: b, prefix: p}"), "", "share a place"},
	} {
		_, err := load(t, c.yaml, variables(c.variables)...)
		if assert.ErrorContains(t, err, c.message, c) {
			assert.NotContains(t, err.Error(), password)
		}
	}
}
