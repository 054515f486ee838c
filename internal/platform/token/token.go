// Package token issues and verifies players' access tokens. It keeps real time, whatever the
// game's clock says.
package token

import (
	"errors"
	"fmt"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/maypok86/otter/v2"

	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
)

const (
	// Lifetime is how long an access token is valid.
	Lifetime = time.Hour

	cacheSize = 100_000
	maxLength = 1024
)

// Subject is whom a token was issued to.
type Subject struct {
	Player  id.ID
	Session id.ID
}

// CallerID returns the player, by whom requests are limited and logged.
func (s Subject) CallerID() id.ID { return s.Player }

type claims struct {
	jwt.RegisteredClaims
	Session id.ID `json:"sid"`
}

type verified struct {
	Subject
	expires int64
}

// Signer holds one game's keys.
type Signer struct {
	game     string
	current  []byte
	accepted jwt.VerificationKeySet
	parser   *jwt.Parser
	cache    *otter.Cache[string, verified]
}

// NewSigner returns a signer that signs with secret and also accepts the previous ones.
func NewSigner(game, secret string, previous []string) *Signer {
	s := &Signer{
		game: game, current: []byte(secret),
		parser: jwt.NewParser(jwt.WithValidMethods([]string{"HS512"}), jwt.WithAudience(game), jwt.WithExpirationRequired()),
		cache: otter.Must(&otter.Options[string, verified]{
			MaximumSize: cacheSize, ExpiryCalculator: otter.ExpiryCreating[string, verified](Lifetime * 8 / 10),
		}),
	}
	for _, key := range append([]string{secret}, previous...) {
		s.accepted.Keys = append(s.accepted.Keys, []byte(key))
	}
	return s
}

// Issue returns a new HS512 token.
func (s *Signer) Issue(subject Subject) (string, error) {
	now := time.Now()
	signed, err := jwt.NewWithClaims(jwt.SigningMethodHS512, claims{
		Session: subject.Session,
		RegisteredClaims: jwt.RegisteredClaims{
			Subject: subject.Player.String(), Audience: jwt.ClaimStrings{s.game},
			IssuedAt: jwt.NewNumericDate(now), ExpiresAt: jwt.NewNumericDate(now.Add(Lifetime)),
		},
	}).SignedString(s.current)
	if err != nil {
		return "", fmt.Errorf("sign a token: %w", err)
	}
	return signed, nil
}

// Verify checks a token's signature, game and expiry. Revocation is for the caller to check.
func (s *Signer) Verify(token string) (Subject, error) {
	if known, ok := s.cache.GetIfPresent(token); ok && time.Now().Unix() < known.expires {
		return known.Subject, nil
	}
	if len(token) > maxLength {
		return Subject{}, invalid()
	}
	var parsed claims
	_, err := s.parser.ParseWithClaims(token, &parsed, func(*jwt.Token) (any, error) { return s.accepted, nil })
	if errors.Is(err, jwt.ErrTokenExpired) {
		return Subject{}, fault.New(fault.Unauthenticated, "token_expired", "the token has expired; refresh it")
	} else if err != nil {
		return Subject{}, invalid()
	}
	player, err := id.Parse(parsed.Subject)
	if err != nil {
		return Subject{}, invalid()
	}
	subject := Subject{Player: player, Session: parsed.Session}
	s.cache.Set(token, verified{subject, parsed.ExpiresAt.Unix()})
	return subject, nil
}

func invalid() error {
	return fault.New(fault.Unauthenticated, "invalid_token", "this is not a player token of this game")
}
