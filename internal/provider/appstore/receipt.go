package appstore

import (
	"bytes"
	"cmp"
	"crypto/x509"
	"encoding/asn1"
	"encoding/base64"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/smallstep/pkcs7"

	"github.com/guildhall/guildhall/internal/provider"
)

// maxNesting is about twice that of Apple's receipts.
const maxNesting = 20

func (s *Store) proveReceipt(text string) ([]provider.Payment, error) {
	envelope, err := openReceipt(text)
	if err != nil {
		return nil, err
	}
	r, err := readReceipt(envelope.Content)
	if err != nil {
		return nil, unreadable("the receipt's fields are malformed")
	}
	if r.createdAt.IsZero() {
		r.createdAt = s.now().UTC()
	}
	if err := s.verifyReceipt(envelope, r.createdAt); err != nil {
		return nil, err
	}
	if err := s.checkBundle("receipt", r.bundleID); err != nil {
		return nil, err
	}
	return r.payments()
}

func openReceipt(text string) (*pkcs7.PKCS7, error) {
	der, err := base64.StdEncoding.DecodeString(strings.TrimSpace(text)) // This skips line breaks.
	switch {
	case err != nil:
		return nil, unreadable("the proof is neither a signed transaction nor a receipt in base64")
	case bytes.HasPrefix(der, []byte{0x30, 0x80}):
		return nil, forged("the receipt is not Apple's: it is of indefinite length, as Xcode's are")
	case wellNested(der, maxNesting):
		if envelope, err := pkcs7.Parse(der); err == nil {
			return envelope, nil
		}
	}
	return nil, unreadable("the receipt is not PKCS#7 in DER")
}

// wellNested shields the PKCS#7 parser, which bounds neither depth nor an item by its parent, so
// that a short input could cost it any time and memory.
func wellNested(der []byte, depth int) bool {
	for len(der) > 0 {
		var item asn1.RawValue
		rest, err := asn1.Unmarshal(der, &item)
		if err != nil || depth == 0 || (item.IsCompound && !wellNested(item.Bytes, depth-1)) {
			return false
		}
		der = rest
	}
	return true
}

func (s *Store) verifyReceipt(envelope *pkcs7.PKCS7, at time.Time) error {
	leaf := envelope.GetOnlySigner()
	issuer := slices.IndexFunc(envelope.Certificates, func(c *x509.Certificate) bool {
		return leaf != nil && bytes.Equal(c.RawSubject, leaf.RawIssuer)
	})
	if issuer < 0 {
		return forged("the receipt is not Apple's: it lacks the certificates of its one signer")
	}
	if err := s.receiptRoots.verify(leaf, envelope.Certificates[issuer], at); err != nil {
		return forged("the receipt is not Apple's: %v", err)
	}
	if envelope.Verify() != nil {
		return forged("the receipt is not Apple's: its signature is wrong")
	}
	return nil
}

// payments returns each purchase once, oldest first. A restore adds an entry with a new id for an old one.
func (r receipt) payments() ([]provider.Payment, error) {
	env, err := environment("receipt", r.environment)
	if err != nil {
		return nil, err
	}
	// Ids are numbers that rise, and a restored period may have the date of the first.
	slices.SortFunc(r.purchases, func(a, b purchase) int {
		return cmp.Or(cmp.Compare(len(a.id), len(b.id)), cmp.Compare(a.id, b.id))
	})
	var payments []provider.Payment
	seen := map[string]int{}
	for _, entry := range r.purchases {
		if entry.id == "" || entry.product == "" {
			return nil, unreadable("a purchase in the receipt has no id or no product")
		}
		p := entry.payment(env, r.createdAt)
		if first, again := seen[p.ID]; again {
			payments[first].Refunded, payments[first].Roughly = max(payments[first].Refunded, p.Refunded), payments[first].Roughly || p.Roughly
			continue
		}
		seen[p.ID] = len(payments)
		payments = append(payments, p)
	}
	return payments, nil
}

func (e purchase) payment(env string, asOf time.Time) provider.Payment {
	p := provider.Payment{
		Environment: env, ID: e.id, Test: env == sandbox, Product: e.product,
		Quantity: max(e.quantity, 1), PurchasedAt: e.purchasedAt, AsOf: asOf,
	}
	if !e.cancelledAt.IsZero() {
		p.Refunded, p.Roughly = provider.Whole, true
	}
	switch original := cmp.Or(e.originalID, e.id); {
	case !e.expiresAt.IsZero():
		p.Subscription, p.AccessUntil, p.Renewal = original, e.expiresAt, true
		keyByPeriod(&p, strconv.FormatInt(e.line, 10))
	case original != e.id:
		p.ID, p.Reference, p.PurchasedAt = original, e.id, cmp.Or(e.originallyAt, e.purchasedAt)
	}
	return p
}
