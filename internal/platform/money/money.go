// Package money counts real money in whole minor units of a currency.
package money

import (
	"math/big"
	"regexp"
	"strings"

	"github.com/bojanz/currency"

	"github.com/guildhall/guildhall/internal/platform/fault"
)

// Stars is Telegram's currency, which has no minor unit.
const Stars = "XTR"

// Most is the largest amount, so that a game's sums fit in 64 bits.
const Most = 1_000_000_000_000

// Money is an amount of minor units: cents of a dollar, whole yen, thousandths of a dinar. Its zero value is an unknown amount.
type Money struct {
	Amount   int64  `json:"amount"`
	Currency string `json:"currency"`
}

// Digits returns how many decimals a currency's minor unit has.
func Digits(code string) (digits uint8, known bool) {
	if code == Stars {
		return 0, true
	}
	return currency.GetDigits(code)
}

// CheckCurrency refuses what is no currency's code.
func CheckCurrency(code string) error {
	if _, known := Digits(code); !known || code == "" {
		return fault.Field("", "expected a currency's code in capitals, such as USD")
	}
	return nil
}

var decimal = regexp.MustCompile(`^\d{1,15}(\.\d{1,15})?$`)

// Decimal reads a number such as 1.99 exactly.
func Decimal(text string) (*big.Rat, error) {
	if !decimal.MatchString(text) {
		return nil, fault.Field("", "expected a number such as 1.99")
	}
	number, _ := new(big.Rat).SetString(text)
	return number, nil
}

// Of takes major units, such as 1990/1000 dollars, and rounds a half up.
func Of(major *big.Rat, code string) (Money, error) {
	if err := CheckCurrency(code); err != nil {
		return Money{}, err
	}
	minor, _ := new(big.Int).SetString(new(big.Rat).Mul(major, scale(code)).FloatString(0), 10)
	if major.Sign() < 0 || minor.Cmp(big.NewInt(Most)) > 0 {
		return Money{}, fault.Field("", "expected an amount of 0 to %d minor units", Most)
	}
	return Money{minor.Int64(), code}, nil
}

// Major returns the amount in major units.
func (m Money) Major() *big.Rat { return new(big.Rat).Quo(big.NewRat(m.Amount, 1), scale(m.Currency)) }

// Number returns a text such as 1.99.
func (m Money) Number() string {
	digits, _ := Digits(m.Currency)
	return m.Major().FloatString(int(digits))
}

// String returns a text such as 1.99 USD.
func (m Money) String() string { return strings.TrimSpace(m.Number() + " " + m.Currency) }

func scale(code string) *big.Rat {
	digits, _ := Digits(code)
	return new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(digits)), nil))
}
