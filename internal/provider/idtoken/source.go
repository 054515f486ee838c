package idtoken

import (
	"context"
	"fmt"
	"net/http"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/guildhall/guildhall/internal/platform/egress"
)

// keySource is where an issuer publishes its keys.
type keySource struct {
	http   *http.Client
	issuer string
	// keysURL is empty if the issuer is to be asked for it.
	keysURL string
}

func (s keySource) fetch(ctx context.Context) ([]jose.JSONWebKey, error) {
	address, err := s.locate(ctx)
	if err != nil {
		return nil, fmt.Errorf("discover %s: %s", s.issuer, egress.Excerpt(err.Error()))
	}
	request, err := egress.NewRequest(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, fmt.Errorf("the key set of %s: %w", s.issuer, err)
	}
	reply, err := egress.Do(s.http, request)
	if err != nil {
		return nil, err
	}
	keys := signingKeys(reply.Body)
	if !reply.OK() || len(keys) == 0 {
		return nil, reply.Retry("%s answered %d with no signing key", request.URL.Host, reply.Status)
	}
	return keys, nil
}

// locate asks anew each time, so that an issuer can move its keys.
func (s keySource) locate(ctx context.Context) (string, error) {
	if s.keysURL != "" {
		return s.keysURL, nil
	}
	issuer, err := oidc.NewProvider(oidc.ClientContext(ctx, s.http), s.issuer)
	if err != nil {
		return "", err
	}
	var described struct {
		KeysURL string `json:"jwks_uri"`
	}
	err = issuer.Claims(&described)
	return described.KeysURL, err
}

// signingKeys reads keys one by one, so that one of an unknown type does not spoil the set.
func signingKeys(body []byte) (keys []jose.JSONWebKey) {
	var set struct {
		Keys []jsontext.Value `json:"keys"`
	}
	if json.Unmarshal(body, &set) != nil {
		return nil
	}
	for _, encoded := range set.Keys {
		var key jose.JSONWebKey
		if key.UnmarshalJSON(encoded) == nil && key.IsPublic() && (key.Use == "" || key.Use == "sig") {
			keys = append(keys, key)
		}
	}
	return keys
}
