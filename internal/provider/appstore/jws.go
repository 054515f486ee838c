package appstore

import (
	"cmp"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/guildhall/guildhall/internal/platform/egress"
)

// millis is a Unix time. Xcode's have fractions, and are to be refused for their signature, not their form.
type millis float64

func (m millis) time() time.Time {
	if m == 0 {
		return time.Time{}
	}
	return time.UnixMilli(int64(m)).UTC()
}

// signed is the part that all of Apple's payloads share.
type signed struct {
	jwt.RegisteredClaims
	SignedDate millis `json:"signedDate"`
}

func (s *signed) date() *millis { return &s.SignedDate }

type payload interface {
	jwt.Claims
	date() *millis
}

var jwsParser = jwt.NewParser(jwt.WithValidMethods([]string{"ES256"}), jwt.WithoutClaimsValidation())

// verify reads a JWS. Its chain is judged at its own date, since a purchase outlives a signing certificate.
func (s *Store) verify(what, jws string, into payload) error {
	var untrusted error
	_, err := jwsParser.ParseWithClaims(jws, into, func(token *jwt.Token) (key any, _ error) {
		date := into.date()
		*date = cmp.Or(*date, millis(s.now().UnixMilli()))
		key, untrusted = s.signingKey(token.Header["x5c"], date.time())
		return key, untrusted
	})
	switch {
	case err == nil:
		return nil
	case untrusted != nil:
		return forged("the %s is not Apple's: %v", what, untrusted)
	case errors.Is(err, jwt.ErrTokenMalformed):
		return unreadable("the %s is no JWS of Apple's form: %s", what, egress.Excerpt(err.Error()))
	default:
		return forged("the %s is not Apple's: its ES256 signature is wrong or missing", what)
	}
}

func (s *Store) signingKey(x5c any, at time.Time) (any, error) {
	entries, _ := x5c.([]any)
	if len(entries) != 3 {
		return nil, errors.New("its x5c header does not hold three certificates")
	}
	var chain [2]*x509.Certificate // The third is the sender's word for the root, and counts for nothing.
	for i := range chain {
		text, _ := entries[i].(string)
		der, err := base64.StdEncoding.DecodeString(text)
		if err == nil {
			chain[i], err = x509.ParseCertificate(der)
		}
		if err != nil {
			return nil, errors.New("its x5c header holds something other than certificates")
		}
	}
	return chain[0].PublicKey, s.jwsRoots.verify(chain[0], chain[1], at)
}
