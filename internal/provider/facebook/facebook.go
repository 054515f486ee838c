// Package facebook checks both kinds of token that Facebook Login gives a client.
package facebook

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/guildhall/guildhall/internal/platform/config"
	"github.com/guildhall/guildhall/internal/provider"
	"github.com/guildhall/guildhall/internal/provider/idtoken"
)

const maxAccessTokenBytes = 2048

// Verifier checks access tokens with the Graph API, and Limited Login's ID tokens by their signature.
type Verifier struct {
	graph   graph
	limited *idtoken.Verifier
}

// New takes a client for each of Facebook's hosts, so that an outage of one does not stop calls to the other.
func New(c config.Facebook, graphClient, keysClient *http.Client) *Verifier {
	c.BaseURL = strings.TrimSuffix(cmp.Or(c.BaseURL, "https://graph.facebook.com"), "/")
	return &Verifier{
		graph:   graph{app: c, http: graphClient},
		limited: idtoken.NewFacebook(config.IDTokens{ClientIDs: []string{c.AppID}, KeysURL: c.KeysURL}, keysClient),
	}
}

// Verify implements provider.Verifier. An access token has no nonce, so one sent with it is ignored.
func (v *Verifier) Verify(ctx context.Context, proof provider.Proof) (string, error) {
	if isJWT(proof.Token) {
		return v.limited.Verify(ctx, proof)
	}
	if !provider.Plausible(proof.Token, maxAccessTokenBytes) {
		return "", provider.TokenInvalid("it is malformed")
	}
	return v.graph.userOf(ctx, proof.Token)
}

func isJWT(token string) bool { return strings.Count(token, ".") == 2 }
