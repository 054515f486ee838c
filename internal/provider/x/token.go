package x

import (
	"cmp"
	"context"
	"errors"
	"time"

	"golang.org/x/oauth2"

	"github.com/guildhall/guildhall/internal/platform/egress"
)

// Tokens is what a refresh gives.
type Tokens struct{ Access, Refresh string }

// Refresh uses up a refresh token. The caller must store the new one before anything else.
func (c *Client) Refresh(ctx context.Context, refresh string) (_ Tokens, lifetime time.Duration, _ error) {
	// Left to find the style itself, the library would send the token twice.
	endpoint := oauth2.Endpoint{TokenURL: c.BaseURL + "/2/oauth2/token", AuthStyle: oauth2.AuthStyleInHeader}
	if c.ClientSecret == "" {
		endpoint.AuthStyle = oauth2.AuthStyleInParams
	}
	client := oauth2.Config{ClientID: c.ClientID, ClientSecret: c.ClientSecret, Endpoint: endpoint}
	token, err := client.TokenSource(context.WithValue(ctx, oauth2.HTTPClient, c.http), &oauth2.Token{RefreshToken: refresh}).Token()
	if refusal, refused := errors.AsType[*oauth2.RetrieveError](err); refused {
		reply := egress.Reply{Status: refusal.Response.StatusCode, Header: refusal.Response.Header}
		return Tokens{}, 0, reply.Failure("X gave no access token: %d %s; if this lasts, configure a new refresh token", reply.Status, egress.Excerpt(refusal.ErrorCode, refresh))
	} else if err != nil {
		return Tokens{}, 0, egress.Unavailable("no access token from X: %s", egress.Excerpt(err.Error(), refresh))
	}
	return Tokens{token.AccessToken, token.RefreshToken}, cmp.Or(time.Duration(token.ExpiresIn)*time.Second, 2*time.Hour), nil
}
