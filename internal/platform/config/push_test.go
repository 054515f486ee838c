package config_test

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/guildhall/guildhall/internal/platform/config"
	"github.com/guildhall/guildhall/internal/provider/apns/apnstest"
	"github.com/guildhall/guildhall/internal/provider/fcm/fcmtest"
)

const appleIDs = "APNS_TEAM_ID=TEAM123456 APNS_KEY_ID=KEY1234567"

// pushKeys returns a .p8 file, a service account's file, and what they hold.
func pushKeys(t *testing.T) (p8, account string, held config.Push) {
	held = config.Push{APNs: new(apnstest.New(t).Config()), FCM: new(fcmtest.New(t).Config())}
	der, err := x509.MarshalPKCS8PrivateKey(held.APNs.SigningKey)
	require.NoError(t, err)
	encoded, err := json.Marshal(held.FCM.Account, jsontext.WithIndent("  "))
	require.NoError(t, err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})), `{"type":"service_account",` + string(encoded[1:]), held
}

func TestPushKeysAreReadAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	p8, account, want := pushKeys(t)
	check := func(c config.Config, err error) {
		t.Helper()
		require.NoError(t, err)
		assert.True(t, want.APNs.SigningKey.Equal(c.Games[0].Push.APNs.SigningKey))
		assert.Equal(t, want.FCM.Account, c.Games[0].Push.FCM.Account)
	}
	for _, resave := range []func(string) string{
		strings.TrimSpace,
		func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
		func(text string) string {
			wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
			return wide
		},
	} {
		keyFile, accountFile := filepath.Join(t.TempDir(), "AuthKey.p8"), filepath.Join(t.TempDir(), "account.json")
		require.NoError(t, os.WriteFile(keyFile, []byte(resave(p8)), 0o600))
		require.NoError(t, os.WriteFile(accountFile, []byte(resave(account)), 0o600))
		check(load(t, "", append(variables(appleIDs), "GUILDHALL_APNS_KEY_FILE="+keyFile, "GUILDHALL_FCM_CREDENTIALS_FILE="+accountFile)...))
	}
	check(load(t, "", append(variables(appleIDs), "GUILDHALL_APNS_KEY="+strings.ReplaceAll(p8, "\n", `\n`), "GUILDHALL_FCM_CREDENTIALS="+account)...))
	check(load(t, fmt.Sprintf(`games: [{name: a, databaseUrl: '%sa', push: {fcm: {credentials: "${F}"},
  apns: {teamId: TEAM123456, keyId: KEY1234567, key: "${A}"}}}]`, database), "A="+p8, "F="+account))
}

func TestMistakesInPushNameTheFieldAndNeverAKey(t *testing.T) {
	t.Parallel()
	p8, account, held := pushKeys(t)
	for _, c := range []struct{ others, variable, message string }{
		{"", "APNS_KEY=" + p8, "push.apns.teamId"},
		{"APNS_TEAM_ID=TEAM123456", "APNS_KEY_ID=AuthKey_KEY1234567.p8", "push.apns.keyId"},
		{appleIDs, "APNS_BUNDLE_ID=app", "push.apns: expected exactly one of keyFile and key"},
		{appleIDs, "APNS_KEY_FILE=" + p8, "push.apns.keyFile: expected the path of a file"},
		{appleIDs, "APNS_KEY=" + held.FCM.Account.PrivateKey, "push.apns.key: expected Apple's .p8"},
		{"", "FCM_CREDENTIALS_FILE=" + account, "push.fcm.credentialsFile: expected the path of a file"},
		{"", `FCM_CREDENTIALS={"project_info":{},"client":[]}`, "google-services.json is not one"},
		{"", "FCM_CREDENTIALS=" + account[:900], "push.fcm.credentials: expected a service account"},
		{"", "FCM_CREDENTIALS=" + strings.Replace(account, "BEGIN", "", 1), "push.fcm.credentials.private_key"},
		{"", "FCM_CREDENTIALS=" + strings.Replace(account, "project_id", "other", 1), "push.fcm.projectId: is required"},
	} {
		_, err := load(t, "", append(variables(c.others), "GUILDHALL_"+c.variable)...)
		require.ErrorContains(t, err, c.message)
		assert.NotRegexp(t, `[\w+/]{40}`, err.Error())
	}
}
