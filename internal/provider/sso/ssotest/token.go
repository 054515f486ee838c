package ssotest

import (
	"crypto/rand"
	"crypto/rsa"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// Quirk is a way for the provider to differ from the usual.
type Quirk string

// Quirks that a client must refuse.
const (
	WrongAudience     Quirk = "wrong audience"
	WrongParty        Quirk = "issued to another client"
	WrongIssuer       Quirk = "wrong issuer"
	WrongNonce        Quirk = "wrong nonce"
	WrongKey          Quirk = "signed with an unpublished key"
	Expired           Quirk = "expired"
	Unsigned          Quirk = "unsigned"
	NoIDToken         Quirk = "no ID token"
	UserInfoOfAnother Quirk = "userinfo of another subject"
)

// Quirks that a client must bear with.
const (
	VerifiedAsString    Quirk = "email_verified is a string"
	EmailInUserInfoOnly Quirk = "no email in the ID token"
	UserInfoRefused     Quirk = "userinfo answers 401"
	NoBasicAuth         Quirk = "no basic authentication"
)

// SetQuirks gives the provider these quirks, and no others.
func (s *Server) SetQuirks(quirks ...Quirk) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.quirks = quirks
}

func (s *Server) has(quirk Quirk) bool { return slices.Contains(s.quirks, quirk) }

func (s *Server) profile(who user) jwt.MapClaims {
	claims := jwt.MapClaims{"sub": who.subject, "name": "Name of " + who.subject, "email": who.email, "email_verified": who.verified}
	if s.has(VerifiedAsString) {
		claims["email_verified"] = strconv.FormatBool(who.verified)
	}
	return claims
}

func (s *Server) idToken(granted authorization) (string, error) {
	claims, now := s.profile(granted.user), time.Now()
	claims["iss"], claims["aud"], claims["nonce"] = s.config.Issuer, s.config.ClientID, granted.query.Get("nonce")
	claims["iat"], claims["exp"] = now.Unix(), now.Add(time.Hour).Unix()
	if s.has(EmailInUserInfoOnly) || !slices.Contains(strings.Fields(granted.query.Get("scope")), "email") {
		delete(claims, "email")
		delete(claims, "email_verified")
	}
	key := s.key
	for _, quirk := range s.quirks {
		switch quirk {
		case WrongAudience:
			claims["aud"] = "another"
		case WrongParty:
			claims["aud"], claims["azp"] = []string{"another", s.config.ClientID}, "another"
		case WrongIssuer:
			claims["iss"] = s.config.Issuer + "/another"
		case WrongNonce:
			claims["nonce"] = "another"
		case Expired:
			claims["iat"], claims["exp"] = now.Add(-2*time.Hour).Unix(), now.Add(-time.Hour).Unix()
		case WrongKey:
			var err error
			if key, err = rsa.GenerateKey(rand.Reader, 2048); err != nil {
				return "", err
			}
		case Unsigned:
			return jwt.NewWithClaims(jwt.SigningMethodNone, claims).SignedString(jwt.UnsafeAllowNoneSignatureType)
		case NoIDToken:
			return "", nil
		default:
		}
	}
	token := jwt.NewWithClaims(jwt.SigningMethodRS256, claims)
	token.Header["kid"] = keyID
	return token.SignedString(key)
}
