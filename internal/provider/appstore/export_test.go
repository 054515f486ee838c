package appstore

import (
	"crypto/x509"
	"time"
)

// Roots returns those for signed data and those for receipts.
func (s *Store) Roots() (jws, receipts []*x509.Certificate) { return s.jwsRoots, s.receiptRoots }

// VerifyChain checks an x5c header.
func (s *Store) VerifyChain(x5c []any, at time.Time) error {
	_, err := s.signingKey(x5c, at)
	return err
}

// VerifiedEnvironment reads a JWS that is too bare to be a payment.
func (s *Store) VerifiedEnvironment(jws string) (string, error) {
	var r renewal
	err := s.verify("data", jws, &r)
	return r.Environment, err
}

// VerifyReceiptAt checks a receipt at another date than its own.
func (s *Store) VerifyReceiptAt(text string, at time.Time) error {
	envelope, err := openReceipt(text)
	if err != nil {
		return err
	}
	return s.verifyReceipt(envelope, at)
}
