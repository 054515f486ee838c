package appstore

import (
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/guildhall/guildhall/internal/platform/config"
	"github.com/guildhall/guildhall/internal/platform/egress"
)

const (
	// Apple refuses a token whose life, backdating included, is over 20 minutes.
	tokenLife = 20 * time.Minute
	tokenUse  = 15 * time.Minute
	clockSkew = time.Minute
)

// signer makes one key's tokens for App Store Connect, and keeps the last.
type signer struct {
	key config.ConnectKey

	mu       sync.Mutex
	signed   string
	signedAt time.Time
}

func (s *signer) token(now time.Time) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if age := now.Sub(s.signedAt); age >= 0 && age < tokenUse {
		return s.signed, nil
	}
	issuedAt := now.Add(-clockSkew)
	claims := jwt.MapClaims{"aud": "appstoreconnect-v1", "iat": issuedAt.Unix(), "exp": issuedAt.Add(tokenLife).Unix()}
	if s.key.IssuerID == "" {
		claims["sub"] = "user"
	} else {
		claims["iss"] = s.key.IssuerID
	}
	token := jwt.NewWithClaims(jwt.SigningMethodES256, claims)
	token.Header["kid"] = s.key.KeyID
	signed, err := token.SignedString(s.key.SigningKey)
	if err != nil {
		return "", egress.Refused("the App Store Connect key %s cannot sign with ES256", s.key.KeyID).Because(err)
	}
	// Apple goes by the wall clock, which runs on while a machine sleeps.
	s.signed, s.signedAt = signed, now.Round(0)
	return signed, nil
}
