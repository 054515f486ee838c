package config_test

import (
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/platform/config"
)

const (
	appStore   = "APP_STORE_BUNDLE_ID=com.example.game APP_STORE_APP_ID=1234 "
	googlePlay = "GOOGLE_PLAY_PACKAGE=com.example.game "
	paygate    = "PAYGATE_URL=https://pay.example PAYGATE_MERCHANT=m "
)

func TestPaymentChannelsComeFromVariablesOrAFile(t *testing.T) {
	t.Parallel()
	p8, account, held := pushKeys(t)
	key := held.APNs.SigningKey
	root, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, key.Public(), key)
	require.NoError(t, err)
	der, bundle := filepath.Join(t.TempDir(), "root.cer"), filepath.Join(t.TempDir(), "roots.pem")
	block := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root})
	require.NoError(t, os.WriteFile(der, root, 0o600))
	require.NoError(t, os.WriteFile(bundle, append(block, block...), 0o600))
	check := func(c config.Config, err error) {
		t.Helper()
		require.NoError(t, err)
		p := c.Games[0].Payments
		assert.EqualValues(t, 1234, p.AppStore.AppID)
		assert.Len(t, p.AppStore.Roots, 3)
		assert.True(t, key.Equal(p.AppStore.ConnectKeys[0].SigningKey))
		assert.Equal(t, held.FCM.Account, p.GooglePlay.Account)
		assert.Equal(t, &config.Paygate{"https://pay.example", "m", password, true}, p.Paygate)
	}
	env := append(variables(appStore+googlePlay+paygate+"APP_STORE_KEY_ID=KEY1234567 PAYGATE_SANDBOX=true PAYGATE_KEY="+password),
		"GUILDHALL_APP_STORE_ROOT_FILES="+der+","+bundle, "GUILDHALL_APP_STORE_KEY="+p8, "GUILDHALL_GOOGLE_PLAY_CREDENTIALS="+account)
	check(load(t, "", env...))
	unknown, err := config.NewEnv(env).Unknown()
	require.NoError(t, err)
	assert.Empty(t, unknown)

	check(load(t, fmt.Sprintf(`games: [{name: a, databaseUrl: '%sa', payments: {
  appStore: {bundleId: com.example.game, appId: 1234, rootFiles: ['%s', '%s'], connectKeys: [{keyId: KEY1234567, key: "${A}"}]},
  googlePlay: {package: com.example.game, credentials: "${G}"},
  paygate: {url: "https://pay.example", merchant: m, key: "${P}", sandbox: true}}}]`, database, der, bundle), "A="+p8, "G="+account, "P="+password))
}

func TestMistakesInPaymentsNameTheFieldAndNeverASecret(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ variables, message string }{
		{"APP_STORE_APP_ID=1", "payments.appStore.bundleId"},
		{"APP_STORE_BUNDLE_ID=com.example.game", "payments.appStore.appId"},
		{"APP_STORE_APP_ID=id1234", "GUILDHALL_APP_STORE_APP_ID: expected a whole number"},
		{appStore + "APP_STORE_ROOT_FILES=" + password, "appStore.rootFiles[0]: expected the path of a file"},
		{appStore + "APP_STORE_ROOT_FILES=payments.go", "appStore.rootFiles[0]: expected certificates"},
		{appStore + "APP_STORE_KEY=" + password, "appStore.connectKeys[0].keyId"},
		{appStore + "APP_STORE_KEY_ID=KEY1234567 APP_STORE_KEY=" + password, "appStore.connectKeys[0].key: expected Apple's .p8"},
		{appStore + "APP_STORE_CONNECT_URL=apple", "appStore.connectUrl"},
		{"GOOGLE_PLAY_PACKAGE=game", "payments.googlePlay.package"},
		{googlePlay, "googlePlay: expected exactly one of credentialsFile and credentials"},
		{googlePlay + "GOOGLE_PLAY_CREDENTIALS=" + password, "googlePlay.credentials: expected a service account"},
		{googlePlay + "GOOGLE_PLAY_PUSH_ACCOUNT=push", "googlePlay.pushAccount"},
		{googlePlay + "GOOGLE_PLAY_PUSH_AUDIENCE=game", "googlePlay.pushAudience"},
		{"PAYGATE_KEY=" + password, "payments.paygate.url"},
		{paygate, "payments.paygate.key: is required"},
		{paygate + "PAYGATE_SANDBOX=maybe", "GUILDHALL_PAYGATE_SANDBOX: expected true or false"},
	} {
		_, err := load(t, "", variables(c.variables)...)
		require.ErrorContains(t, err, c.message)
		assert.NotContains(t, err.Error(), password)
	}
}
