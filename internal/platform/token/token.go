// Package token issues and verifies players' tokens. It keeps real time, whatever the
// game's clock says.
package token

import (
	"crypto/hmac"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"hash"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/golang-jwt/jwt/v5"

	"github.com/guildhall/guildhall/internal/platform/cache"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
)

const (
	// Lifetime is how long an access token is valid.
	Lifetime = time.Hour

	cacheSize = 400_000
	maxLength = 4096
	// header is {"alg":"HS512","typ":"JWT"}, encoded.
	header = "eyJhbGciOiJIUzUxMiIsInR5cCI6IkpXVCJ9."
)

type claims struct {
	jwt.RegisteredClaims
	Session id.ID  `json:"sid"`
	Epoch   int64  `json:"epoch"`
	Package string `json:"pkg"`
	Version string `json:"ver"`
}

type verified struct {
	Subject
	expires int64
}

// Signer holds one game's keys.
type Signer struct {
	game     string
	secrets  [][]byte // The first one signs.
	accepted jwt.VerificationKeySet
	parser   *jwt.Parser
	macs     sync.Pool // Of HMACs that have the key set up, which is a third of the work.
	// cache is keyed by half the SHA-256 of a token, a twentieth of the token itself.
	cache *cache.Cache[[16]byte, verified]
}

// NewSigner returns a signer that signs with secret and also accepts the previous ones.
func NewSigner(game, secret string, previous []string) *Signer {
	s := &Signer{
		game:   game,
		parser: jwt.NewParser(jwt.WithValidMethods([]string{"HS512"}), jwt.WithAudience(game), jwt.WithExpirationRequired(), jwt.WithStrictDecoding()),
		cache:  cache.New[[16]byte, verified](cacheSize, Lifetime*8/10),
	}
	s.macs.New = func() any { return hmac.New(sha512.New, []byte(secret)) }
	for _, key := range append([]string{secret}, previous...) {
		s.secrets = append(s.secrets, []byte(key))
		s.accepted.Keys = append(s.accepted.Keys, []byte(key))
	}
	return s
}

// Issue returns a new HS512 token. It writes the claims itself, since they are few and
// plain, and the library's reflection would cost more than the signature.
func (s *Signer) Issue(subject Subject) string {
	now := time.Now()
	payload := make([]byte, 0, 256)
	payload, _ = subject.Player.AppendText(append(payload, `{"sub":"`...))
	payload, _ = subject.Session.AppendText(append(payload, `","sid":"`...))
	payload = fmt.Appendf(payload, `","epoch":%d,"aud":"%s","iat":%d,"exp":%d`, subject.Epoch, s.game, now.Unix(), now.Add(Lifetime).Unix())
	client := subject.Client() // Its text has been checked, and so can be quoted.
	payload, _ = jsontext.AppendQuote(append(payload, `,"pkg":`...), client.Package)
	payload, _ = jsontext.AppendQuote(append(payload, `,"ver":`...), client.Version)
	payload = append(payload, '}')

	token := base64.RawURLEncoding.AppendEncode(append(make([]byte, 0, 512), header...), payload)
	mac, _ := s.macs.Get().(hash.Hash)
	defer s.macs.Put(mac)
	mac.Reset()
	mac.Write(token)
	return string(base64.RawURLEncoding.AppendEncode(append(token, '.'), mac.Sum(payload[:0])))
}

// Verify checks a token's signature, game and expiry. Revocation is for the caller to check.
func (s *Signer) Verify(token string) (Subject, error) {
	if len(token) > maxLength {
		return Subject{}, invalid()
	}
	digest := sha256.Sum256(append(make([]byte, 0, 1024), token...))
	key := [16]byte(digest[:])
	if known := s.cache.Get(key); time.Now().Unix() < known.expires {
		return known.Subject, nil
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
	subject := Subject{Player: player, Session: parsed.Session, Epoch: parsed.Epoch}.On(Client{parsed.Package, parsed.Version})
	s.cache.Set(key, verified{subject, parsed.ExpiresAt.Unix()}, s.cache.Version())
	return subject, nil
}

func invalid() error {
	return fault.New(fault.Unauthenticated, "invalid_token", "this is not a player token of this game")
}
