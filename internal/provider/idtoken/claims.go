package idtoken

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/golang-jwt/jwt/v5"
)

type claims struct {
	jwt.RegisteredClaims
	Party string `json:"azp"`
	Nonce string `json:"nonce"`
	// Issuers differ in the types of these, which must not spoil a sign-in.
	Email         jsontext.Value `json:"email"`
	EmailVerified jsontext.Value `json:"email_verified"`
}

// UnmarshalJSON replaces the library's decoder, which ignores the case of names and mends invalid
// text: a custom claim could stand in for the subject, and two subjects could become one.
func (c *claims) UnmarshalJSON(data []byte) error {
	type fields claims
	return json.Unmarshal(data, (*fields)(c))
}

// meantFor looks at the party only among several audiences, since on Android Google gives the web
// client as the one audience and the app as the party.
func (c *claims) meantFor(clientIDs []string) bool {
	ours := func(id string) bool { return slices.Contains(clientIDs, id) }
	if len(c.Audience) > 1 && c.Party != "" && !ours(c.Party) {
		return false
	}
	return slices.ContainsFunc(c.Audience, ours)
}

// hasNonce also takes the nonce's hash, which is what clients usually give Apple.
func (c *claims) hasNonce(nonce string) bool {
	hash := sha256.Sum256([]byte(nonce))
	return c.Nonce == nonce || strings.EqualFold(c.Nonce, hex.EncodeToString(hash[:]))
}
