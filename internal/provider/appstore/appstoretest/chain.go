package appstoretest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"slices"
	"time"

	"github.com/stretchr/testify/require"
)

// Flaw is something wrong with a store's certificates.
type Flaw uint8

// The flaws.
const (
	UnmarkedLeaf         Flaw = iota + 1 // It lacks Apple's extension.
	UnmarkedIntermediate                 // Likewise.
	NoAuthority                          // The intermediate may not issue certificates.
	StrayLeaf                            // The intermediate's key did not sign it.
	ShortChain                           // The intermediate is not sent.
	SHA1                                 // As in older receipts, which are still good.
)

func (s *Store) has(flaw Flaw) bool { return slices.Contains(s.flaws, flaw) }

func (s *Store) newKey() *ecdsa.PrivateKey {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(s.t, err)
	return key
}

func (s *Store) issueChain() {
	root, intermediate, leaf := s.template("Root"), s.template("Intermediate"), s.template("Signing")
	root.IsCA, intermediate.IsCA = true, !s.has(NoAuthority)
	if !s.has(UnmarkedIntermediate) {
		intermediate.ExtraExtensions = mark(2)
	}
	if !s.has(UnmarkedLeaf) {
		leaf.ExtraExtensions = mark(11)
	}
	rootKey, intermediateKey := s.newKey(), s.newKey()
	s.key = s.newKey()
	leafIssuer := intermediateKey
	if s.has(StrayLeaf) {
		leafIssuer = s.key
	}
	s.chain = []*x509.Certificate{
		s.issue(leaf, intermediate, s.key, leafIssuer),
		s.issue(intermediate, root, intermediateKey, rootKey),
		s.issue(root, root, rootKey, rootKey),
	}
}

func (s *Store) template(name string) *x509.Certificate {
	c := &x509.Certificate{
		Subject: pkix.Name{CommonName: "Test Store " + name}, BasicConstraintsValid: true,
		NotBefore: time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC), NotAfter: time.Date(2040, 12, 31, 23, 59, 59, 0, time.UTC),
	}
	if s.has(SHA1) {
		c.SignatureAlgorithm = x509.ECDSAWithSHA1
	}
	return c
}

func mark(arc int) []pkix.Extension {
	return []pkix.Extension{{Id: asn1.ObjectIdentifier{1, 2, 840, 113635, 100, 6, arc, 1}, Value: asn1.NullBytes}}
}

func (s *Store) issue(template, parent *x509.Certificate, key, parentKey *ecdsa.PrivateKey) *x509.Certificate {
	der, err := x509.CreateCertificate(rand.Reader, template, parent, &key.PublicKey, parentKey)
	require.NoError(s.t, err)
	c, err := x509.ParseCertificate(der)
	require.NoError(s.t, err)
	return c
}

// sent returns the certificates that go with a signature.
func (s *Store) sent() []*x509.Certificate {
	if s.has(ShortChain) {
		return []*x509.Certificate{s.chain[0], s.chain[2]}
	}
	return s.chain
}
