// Package appstore verifies the App Store's purchases and notifications offline, and reads a
// catalogue from App Store Connect.
package appstore

import (
	"context"
	"strings"
	"time"

	"github.com/guildhall/guildhall/internal/platform/config"
	"github.com/guildhall/guildhall/internal/provider"
)

const (
	production = "production"
	sandbox    = "sandbox"
)

// Store is a provider.Store. It is safe for concurrent use.
type Store struct {
	bundleID               string
	appID                  int64
	jwsRoots, receiptRoots roots
	now                    func() time.Time
}

// New returns an app's store. Now judges the certificates of data that carries no date.
func New(c config.AppStore, now func() time.Time) *Store {
	s := &Store{c.BundleID, c.AppID, c.Roots, c.Roots, now}
	if len(c.Roots) == 0 {
		s.jwsRoots, s.receiptRoots = pinned(appleRootG3), pinned(appleRoot)
	}
	return s
}

// Prove implements provider.Store. A proof is a signed transaction, or a receipt in base64.
func (s *Store) Prove(_ context.Context, proof string) ([]provider.Payment, error) {
	if !strings.Contains(proof, ".") {
		return s.proveReceipt(proof)
	}
	t, err := s.transaction(strings.TrimSpace(proof))
	if err != nil {
		return nil, err
	}
	payment, err := t.payment()
	if err != nil {
		return nil, err
	}
	return []provider.Payment{payment}, nil
}

// checkBundle is what makes a purchase this game's: Apple signs every developer's with one chain.
func (s *Store) checkBundle(what, bundleID string) error {
	if bundleID == "" || bundleID != s.bundleID {
		return provider.Rejected(provider.CodeWrongMerchant, "the %s is for the bundle %q, not %q", what, bundleID, s.bundleID)
	}
	return nil
}

// environment takes Sandbox too, since App Review and TestFlight buy there against a live server.
func environment(what, name string) (string, error) {
	switch name {
	case "Production":
		return production, nil
	case "Sandbox", "ProductionSandbox":
		return sandbox, nil
	default:
		return "", forged("the %s is from the environment %q, not from Production or Sandbox", what, name)
	}
}

func forged(format string, args ...any) error {
	return provider.Rejected(provider.CodeForged, format, args...)
}

func unreadable(format string, args ...any) error {
	return provider.Rejected(provider.CodeUnreadable, format, args...)
}
