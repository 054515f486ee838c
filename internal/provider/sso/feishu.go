package sso

import (
	"context"
	"net/http"

	"github.com/guildhall/guildhall/internal/platform/config"
	"github.com/guildhall/guildhall/internal/platform/egress"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/provider/feishu"
)

type feishuProvider struct {
	app       *feishu.Client
	tenantKey string
}

// NewFeishu returns a provider for the people of one Feishu or Lark organisation.
func NewFeishu(c config.Feishu, client *http.Client) Provider {
	return feishuProvider{feishu.New(c.FeishuApp, client), c.TenantKey}
}

func (p feishuProvider) AuthURL(_ context.Context, redirectURL string, attempt Attempt) (string, error) {
	return p.app.AuthURL(redirectURL, attempt.State, attempt.Verifier), nil
}

func (p feishuProvider) Identify(ctx context.Context, redirectURL, code string, attempt Attempt) (Person, error) {
	user, err := p.app.User(ctx, redirectURL, code, attempt.Verifier)
	switch {
	case fault.Permanent(err):
		return Person{}, refused("%v", err)
	case err != nil:
		return Person{}, egress.Unavailable("%v", err)
	case user.TenantKey == "" || user.TenantKey != p.tenantKey:
		// The key is the person's own, and naming it is how an administrator finds the one to configure.
		return Person{}, fault.New(fault.Forbidden, "wrong_tenant",
			"this Feishu account belongs to another organisation, with the tenant key %q", egress.Excerpt(user.TenantKey))
	case !validID(user.OpenID):
		return Person{}, refused("Feishu did not say who signed in")
	}
	return newPerson(user.Name, "feishu:"+user.OpenID), nil
}
