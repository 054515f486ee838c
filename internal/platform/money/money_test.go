package money_test

import (
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/platform/money"
)

func parse(text string) (money.Money, error) {
	number, code, _ := strings.Cut(text, " ")
	major, err := money.Decimal(number)
	if err != nil {
		return money.Money{}, err
	}
	return money.Of(major, code)
}

func TestAmountsAreMinorUnitsWithAHalfRoundedUp(t *testing.T) {
	t.Parallel()
	for text, amount := range map[string]int64{
		"1.99 USD": 199, "0 USD": 0, "1.005 USD": 101, "1.004999 USD": 100, "010 USD": 1000, "010.5 USD": 1050, "10000000000 USD": money.Most,
		"300 JPY": 300, "2.5 JPY": 3, "1.995 KWD": 1995, "50 XTR": 50,
	} {
		m, err := parse(text)
		require.NoError(t, err, text)
		assert.Equal(t, money.Money{amount, text[len(text)-3:]}, m, text)
	}
}

func TestWhatIsNoAmountIsRefused(t *testing.T) {
	t.Parallel()
	for cause, texts := range map[string][]string{
		"a number":    {"", "-1 USD", "1e3 USD", "1/3 USD", ".5 USD", "1. USD", "1,99 USD", "0x10 USD", "1\n USD", "1234567890123456 USD"},
		"currency":    {"1", "1 usd", "1 ZZZ"},
		"minor units": {"10000000000.01 USD", "999999999999999 KWD"},
	} {
		for _, text := range texts {
			_, err := parse(text)
			require.ErrorContains(t, err, cause, text)
		}
	}
	_, err := money.Of(big.NewRat(-1, 1000), "USD")
	require.ErrorContains(t, err, "minor units")
}

func TestMoneyIsWrittenWithItsCurrencysDecimals(t *testing.T) {
	t.Parallel()
	for m, text := range map[money.Money]string{{5, "USD"}: "0.05 USD", {300, "JPY"}: "300 JPY", {1500, "KWD"}: "1.500 KWD", {7, "XTR"}: "7 XTR", {}: "0"} {
		assert.Equal(t, text, m.String())
	}
}

func TestAnyAmountIsTheNearestAndSurvivesItsText(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		code := []string{"USD", "JPY", "KWD", money.Stars}[random.IntN(4)]
		perMajor := map[string]int64{"USD": 100, "JPY": 1, "KWD": 1000, money.Stars: 1}[code]
		tenThousandths := random.Int64N(1 << (1 + random.IntN(43)))
		m, err := money.Of(big.NewRat(tenThousandths, 10_000), code)
		require.NoError(t, err)
		require.Equal(t, money.Money{(tenThousandths*perMajor + 5000) / 10_000, code}, m, tenThousandths)
		require.Zero(t, m.Major().Cmp(big.NewRat(m.Amount, perMajor)), m)
		again, err := parse(m.String())
		require.NoError(t, err)
		require.Equal(t, m, again)
	}
}
