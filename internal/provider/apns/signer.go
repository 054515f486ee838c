package apns

import (
	"crypto/ecdsa"
	"fmt"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// Apple refuses a provider token of an hour, and a new one within 20 minutes of the last.
const (
	shortestUse = 20 * time.Minute
	longestUse  = 50 * time.Minute

	expiredProviderToken = "ExpiredProviderToken"
)

// signer makes provider tokens, and keeps the last.
type signer struct {
	team, keyID string
	key         *ecdsa.PrivateKey

	mu       sync.Mutex
	signed   string
	issuedAt time.Time
}

// token returns one that is younger than maxAge.
func (s *signer) token(now time.Time, maxAge time.Duration) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if now.Sub(s.issuedAt) < maxAge {
		return s.signed, nil
	}
	token := jwt.NewWithClaims(jwt.SigningMethodES256, jwt.RegisteredClaims{Issuer: s.team, IssuedAt: jwt.NewNumericDate(now)})
	token.Header["kid"] = s.keyID
	signed, err := token.SignedString(s.key)
	if err != nil {
		return "", fmt.Errorf("sign an APNs provider token: %w", err)
	}
	// Apple goes by the wall clock, which runs on while a machine sleeps.
	s.signed, s.issuedAt = signed, now.Round(0)
	return signed, nil
}
