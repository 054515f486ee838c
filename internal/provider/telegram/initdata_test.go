package telegram_test

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/platform/clock"
	"github.com/guildhall/guildhall/internal/platform/config"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/provider"
	"github.com/guildhall/guildhall/internal/provider/telegram"
	fake "github.com/guildhall/guildhall/internal/provider/telegram/telegramtest"
)

func verify(t *testing.T, c config.Telegram, initData string) (string, error) {
	return telegram.New(c).Verify(t.Context(), provider.Proof{Token: initData})
}

func TestTheSubjectIsTheUsersIDByEitherSignature(t *testing.T) {
	t.Parallel()
	signer := fake.New()
	const id = "4503599627370495"
	for _, c := range []config.Telegram{signer.Config(), signer.ConfigWithoutToken()} {
		for _, initData := range []string{
			signer.InitData(id),
			signer.InitData(`"` + id + `"`),
			signer.InitData(id, fake.Field("new_field", "a=b&c")),
			signer.InitData(id, fake.Field("user", `{"id":`+id+`,"first_name":"\ud83c"}`)),
			signer.InitData(id, fake.Aged(23*time.Hour)),
			signer.InitData(id, fake.Aged(-30*time.Second)),
		} {
			subject, err := verify(t, c, initData)
			require.NoError(t, err, initData)
			assert.Equal(t, id, subject)
		}
	}
}

func TestBadInitDataIsRefusedWithItsCause(t *testing.T) {
	t.Parallel()
	signer := fake.New()
	good := signer.InitData("42")
	for _, c := range []config.Telegram{signer.Config(), signer.ConfigWithoutToken()} {
		for initData, reason := range map[string]string{
			"":                                   "unsigned",
			signer.InitData("42", fake.Unsigned): "unsigned",
			signer.InitData("42", fake.WrongAudience):                             "another bot",
			fake.New().InitData("42"):                                             "signature is wrong",
			strings.Replace(good, "%3A42", "%3A43", 1):                            "signature is wrong",
			good + "&added=1":                                                     "signature is wrong",
			"hash=z&signature=*":                                                  "signature is wrong",
			good + "&user=%7B%22id%22%3A1%7D":                                     "repeats",
			good + "&%zz":                                                         "malformed",
			good + strings.Repeat("&", 20_000):                                    "too long",
			signer.InitData("42", fake.Aged(-time.Hour)):                          "future",
			signer.InitData("42", fake.Field("auth_date", "9223372036854775807")): "future",
			signer.InitData("42", fake.Field("auth_date", "")):                    "auth_date",
			signer.InitData("42", fake.Field("user", "")):                         "no user",
			signer.InitData("0"):                                                  "no user",
			signer.InitData("4.2"):                                                "no user",
			signer.InitData("null"):                                               "no user",
		} {
			_, err := verify(t, c, initData)
			require.ErrorContains(t, err, reason)
			assert.True(t, fault.Is(err, provider.CodeTokenInvalid), err)
		}
	}
}

func TestInitDataExpiresAtTheConfiguredAge(t *testing.T) {
	t.Parallel()
	signer := fake.New()
	c := signer.Config()
	_, err := verify(t, c, signer.InitData("42", fake.Expired))
	assert.True(t, fault.Is(err, provider.CodeTokenExpired), err)
	c.MaxAge = clock.Duration(time.Hour)
	_, err = verify(t, c, signer.InitData("42", fake.Aged(2*time.Hour)))
	assert.True(t, fault.Is(err, provider.CodeTokenExpired), err)
}

// The vectors come from aiogram and init-data-golang, and are not part of this repository.
func TestThePublicVectors(t *testing.T) {
	t.Parallel()
	content, err := os.ReadFile("../../../../shared/testdata/telegram-init-data/vectors.json")
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("the vectors are not beside this checkout")
	}
	require.NoError(t, err)
	type vector struct {
		Name     string `json:"name"`
		BotToken string `json:"bot_token"`
		BotID    int64  `json:"bot_id"`
		InitData string `json:"init_data"`
		Valid    bool   `json:"valid"`
	}
	var vectors struct {
		HMAC    []vector `json:"hmac"`
		Ed25519 []vector `json:"ed25519"`
	}
	require.NoError(t, json.Unmarshal(content, &vectors))
	require.NotEmpty(t, vectors.HMAC)
	require.NotEmpty(t, vectors.Ed25519)
	for _, v := range append(vectors.HMAC, vectors.Ed25519...) {
		subject, err := verify(t, config.Telegram{BotToken: v.BotToken, BotID: v.BotID, MaxAge: math.MaxInt64}, v.InitData)
		if v.Valid {
			require.NoError(t, err, v.Name)
			assert.Contains(t, v.InitData, subject, v.Name)
		} else {
			assert.True(t, fault.Is(err, provider.CodeTokenInvalid), v.Name)
		}
	}
}
