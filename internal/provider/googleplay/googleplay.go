// Package googleplay reads, acknowledges and follows purchases through the Google Play Developer API.
package googleplay

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/guildhall/guildhall/internal/platform/config"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/provider"
	"github.com/guildhall/guildhall/internal/provider/googleauth"
	"github.com/guildhall/guildhall/internal/provider/idtoken"
)

const (
	// environment is the only one: a test purchase has a token like any other.
	environment   = "production"
	maxTokenBytes = 1024
)

// Store is a provider.Store. It is safe for concurrent use.
type Store struct {
	packageName, pushAccount string
	// proofs asks about what players send, behind a circuit breaker of its own.
	api, proofs api
	pushes      *idtoken.Verifier
	now         func() time.Time
}

// New returns an app's store. It asks for the clients api, proofs, token and keys.
func New(c config.GooglePlay, webhookURL string, client func(name string) *http.Client, now func() time.Time) *Store {
	base := strings.TrimRight(cmp.Or(c.BaseURL, "https://androidpublisher.googleapis.com"), "/") + "/androidpublisher/v3/applications/" + url.PathEscape(c.Package)
	tokens := googleauth.New(c.Account, "https://www.googleapis.com/auth/androidpublisher", client("token"))
	return &Store{
		packageName: c.Package, pushAccount: c.PushAccount, now: now,
		api: api{base, client("api"), tokens}, proofs: api{base, client("proofs"), tokens},
		pushes: idtoken.NewGoogle(config.IDTokens{ClientIDs: []string{cmp.Or(c.PushAudience, webhookURL)}, KeysURL: c.KeysURL}, client("keys")),
	}
}

// Prove implements provider.Store. The proof is the purchase token of a product or a subscription.
func (s *Store) Prove(ctx context.Context, proof string) ([]provider.Payment, error) {
	payments, err := s.proofs.productPayments(ctx, proof, s.now())
	if !fault.Permanent(err) {
		return payments, err
	}
	payments, second := s.proofs.subscriptionPayments(ctx, proof, s.now())
	if fault.Is(second, provider.CodeForged) {
		return nil, err // It says more, if Google knows the token as a product's.
	}
	return payments, second
}

// checkToken also refuses what a proxy could take for more or less than one segment of a path.
func checkToken(token string) error {
	if !provider.Plausible(token, maxTokenBytes) || strings.Contains(token, "/") || strings.Trim(token, ".") == "" {
		return provider.Rejected(provider.CodeUnreadable, "that is not a Google Play purchase token")
	}
	return nil
}
