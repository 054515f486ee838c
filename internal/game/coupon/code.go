package coupon

import (
	"crypto/rand"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// The states of a code.
const shared, unused, reserved, redeemed = "shared", "unused", "reserved", "redeemed"

const (
	shortestShared, shortestSingle, longestCode = 4, 6, 40
	// alphabet lacks 0, 1, I, L and O, which are taken for each other.
	alphabet = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"
	// generatedLength makes 59 bits.
	generatedLength = 12
)

// normalise undoes what keyboards, word processors and pasting do to a code.
func normalise(typed string) string {
	return strings.Map(func(r rune) rune {
		// A Japanese keyboard's dash key gives ー, and a Turkish one's capital i is İ.
		if r == 'ー' || unicode.In(r, unicode.White_Space, unicode.Dash, unicode.Cf) {
			return -1
		}
		return unicode.ToUpper(unicode.ToLower(r))
	}, norm.NFKC.String(typed))
}

func wellFormed(code string, shortest int) bool {
	return len(code) >= shortest && len(code) <= longestCode && strings.Trim(code, alphabet+"01ILO") == ""
}

func randomCode() string {
	code := make([]byte, 0, generatedLength)
	for len(code) < generatedLength {
		var random [1]byte
		rand.Read(random[:])
		if i := int(random[0] % 32); i < len(alphabet) { // Drawing again keeps every letter as likely.
			code = append(code, alphabet[i])
		}
	}
	return string(code)
}
