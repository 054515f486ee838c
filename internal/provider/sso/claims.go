package sso

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/oauth2"

	"github.com/guildhall/guildhall/internal/platform/egress"
)

// claims is what an ID token or the userinfo endpoint says of someone.
type claims struct {
	Subject string `json:"sub"`
	// Party is the client that the token was issued to, where there are several audiences.
	Party string `json:"azp"`
	Email string `json:"email"`
	// EmailVerified is a string at some providers.
	EmailVerified jsontext.Value `json:"email_verified"`
	Name          string         `json:"name"`
	Username      string         `json:"preferred_username"`
}

func (d *discovery) verify(ctx context.Context, idToken, nonce string) (claims, error) {
	token, err := d.verifier.Verify(ctx, idToken)
	// The library leaves only its wording to tell an outage from a forgery.
	if err != nil && strings.Contains(err.Error(), "fetching keys") {
		return claims{}, egress.Unavailable("the sign-in provider's keys cannot be read: %s", egress.Excerpt(err.Error()))
	}
	if err != nil {
		return claims{}, refused("the ID token is not valid: %s", egress.Excerpt(err.Error(), idToken))
	}
	// The library's decoder ignores the case of names, so a custom claim could stand in for the email.
	var raw jsontext.Value
	var who claims
	switch {
	case token.Claims(&raw) != nil || json.Unmarshal(raw, &who) != nil || !validID(who.Subject):
		return claims{}, refused("the ID token does not say who signed in")
	case nonce == "" || token.Nonce != nonce:
		return claims{}, refused("the ID token belongs to another sign-in")
	case who.Party != "" && who.Party != d.oauth.ClientID:
		return claims{}, refused("the ID token was issued to another client")
	}
	return who, nil
}

// withUserInfo adds the email that some providers leave out of the ID token.
func (p *oidcProvider) withUserInfo(ctx context.Context, address string, grant *oauth2.Token, who claims) (claims, error) {
	request, err := egress.NewRequest(ctx, http.MethodGet, address, nil)
	if err != nil {
		return claims{}, egress.Unavailable("the sign-in provider's userinfo endpoint is not a URL")
	}
	grant.SetAuthHeader(request)
	reply, err := egress.Do(p.http, request)
	if err != nil {
		return claims{}, err
	}
	var info claims
	switch {
	case reply.Transient():
		return claims{}, egress.Unavailable("the sign-in provider's userinfo endpoint answered %d", reply.Status)
	case !reply.OK() || json.Unmarshal(reply.Body, &info) != nil:
		// The subject is proven all the same, and may be a login.
		return who, nil //nolint:nilerr // As above.
	case info.Subject != who.Subject:
		return claims{}, refused("the sign-in provider's userinfo is about someone else")
	}
	info.Name, info.Username = cmp.Or(who.Name, info.Name), cmp.Or(who.Username, info.Username)
	return info, nil
}

func (c claims) person() Person {
	name, subject := cmp.Or(c.Name, c.Username), "oidc:"+c.Subject
	if verified := string(c.EmailVerified); (verified == `true` || verified == `"true"`) && plainEmail(c.Email) {
		return newPerson(name, strings.ToLower(c.Email), subject)
	}
	return newPerson(name, subject)
}

// plainEmail refuses addresses that could turn into another person's login: those beyond ASCII, as
// the Kelvin sign lower-cases to k, and those with a colon, which could pass for "oidc:" and a subject.
func plainEmail(email string) bool {
	return validID(email) && strings.Count(email, "@") == 1 &&
		!strings.ContainsFunc(email, func(r rune) bool { return r <= ' ' || r > '~' || r == ':' })
}
