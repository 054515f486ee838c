package sso

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/guildhall/guildhall/internal/platform/config"
	"github.com/guildhall/guildhall/internal/platform/egress"
)

type oidcProvider struct {
	config     config.OIDC
	http       *http.Client
	discovered atomic.Pointer[discovery]
}

// discovery is what follows from the provider's description of itself.
type discovery struct {
	oauth       *oauth2.Config
	verifier    *oidc.IDTokenVerifier
	userInfoURL string
}

// NewOIDC returns an OpenID Connect provider. It calls nothing until someone signs in, so the
// server starts even while the provider is down.
func NewOIDC(c config.OIDC, client *http.Client) Provider {
	return &oidcProvider{config: c, http: client}
}

func (p *oidcProvider) AuthURL(ctx context.Context, redirectURL string, attempt Attempt) (string, error) {
	found, err := p.discover(ctx)
	if err != nil {
		return "", err
	}
	return found.oauth.AuthCodeURL(attempt.State,
		redirectTo(redirectURL), oidc.Nonce(attempt.Nonce), oauth2.S256ChallengeOption(attempt.Verifier)), nil
}

func (p *oidcProvider) Identify(ctx context.Context, redirectURL, code string, attempt Attempt) (Person, error) {
	found, err := p.discover(ctx)
	if err != nil {
		return Person{}, err
	}
	grant, err := found.oauth.Exchange(oidc.ClientContext(ctx, p.http), code,
		redirectTo(redirectURL), oauth2.VerifierOption(attempt.Verifier))
	if err != nil {
		return Person{}, exchangeFailure(err, p.config.ClientSecret, attempt.Verifier)
	}
	idToken, _ := grant.Extra("id_token").(string)
	who, err := found.verify(ctx, idToken, attempt.Nonce)
	if err != nil {
		return Person{}, err
	}
	if who.Email == "" && found.userInfoURL != "" {
		if who, err = p.withUserInfo(ctx, found.userInfoURL, grant, who); err != nil {
			return Person{}, err
		}
	}
	return who.person(), nil
}

// discover keeps only a success. It takes no lock: asking twice is harmless, and queueing behind a
// provider that hangs is not.
func (p *oidcProvider) discover(ctx context.Context) (*discovery, error) {
	if found := p.discovered.Load(); found != nil {
		return found, nil
	}
	remote, err := oidc.NewProvider(oidc.ClientContext(ctx, p.http), p.config.Issuer)
	if err != nil {
		return nil, egress.Unavailable("the sign-in provider's configuration cannot be read: %s", egress.Excerpt(err.Error()))
	}
	found := &discovery{
		oauth: &oauth2.Config{
			ClientID: p.config.ClientID, ClientSecret: p.config.ClientSecret, Endpoint: remote.Endpoint(),
			Scopes: []string{oidc.ScopeOpenID, "email", "profile"},
		},
		verifier:    remote.Verifier(&oidc.Config{ClientID: p.config.ClientID}),
		userInfoURL: remote.UserInfoEndpoint(),
	}
	p.discovered.Store(found)
	return found, nil
}

func redirectTo(address string) oauth2.AuthCodeOption {
	return oauth2.SetAuthURLParam("redirect_uri", address)
}

func exchangeFailure(err error, secrets ...string) error {
	answer, answered := errors.AsType[*oauth2.RetrieveError](err)
	if !answered {
		return egress.Unavailable("the sign-in provider gave no token: %s", egress.Excerpt(err.Error(), secrets...))
	}
	const format = "the sign-in provider answered %d: %s"
	reply := egress.Reply{Status: answer.Response.StatusCode}
	text := egress.Excerpt(answer.ErrorCode+" "+answer.ErrorDescription, secrets...)
	if reply.Transient() || answer.ErrorCode == "temporarily_unavailable" || answer.ErrorCode == "server_error" {
		return egress.Unavailable(format, reply.Status, text)
	}
	return refused(format, reply.Status, text)
}
