package config

import (
	"cmp"
	"regexp"

	"github.com/guildhall/guildhall/internal/platform/fault"
)

var xUserID = regexp.MustCompile(`^[0-9]{1,19}$`)

// X is a game's account on X, and the OAuth 2.0 client that it has authorised.
type X struct {
	UserID   string `json:"userId"`
	ClientID string `json:"clientId"`
	// ClientSecret is empty for a public client.
	ClientSecret string `json:"clientSecret,omitzero"`
	// RefreshToken is the first one. Those that follow are kept in the database.
	RefreshToken string `json:"refreshToken"`
	// BaseURL replaces X's host.
	BaseURL string `json:"baseUrl,omitzero"`
}

func (x *X) check() error {
	switch {
	case x == nil:
		return nil
	case !xUserID.MatchString(x.UserID):
		return fault.Field("userId", "expected the account's id, which is digits, not its @name")
	}
	return cmp.Or(required("clientId", x.ClientID), required("refreshToken", x.RefreshToken), optionalURL("baseUrl", x.BaseURL))
}
