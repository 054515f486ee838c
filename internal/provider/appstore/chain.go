package appstore

import (
	"bytes"
	"crypto/x509"
	"crypto/x509/pkix"
	_ "embed"
	"encoding/asn1"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"time"
)

var (
	//go:embed roots/apple-root-ca-g3.pem
	appleRootG3 []byte
	//go:embed roots/apple-root-ca.pem
	appleRoot []byte
)

// Apple's roots stand behind many certificates, developers' own among them. These extensions mark the store's.
var (
	leafMark         = asn1.ObjectIdentifier{1, 2, 840, 113635, 100, 6, 11, 1}
	intermediateMark = asn1.ObjectIdentifier{1, 2, 840, 113635, 100, 6, 2, 1}
)

type roots []*x509.Certificate

func pinned(text []byte) roots {
	block, _ := pem.Decode(text)
	root, err := x509.ParseCertificate(block.Bytes)
	if err != nil {
		panic(err)
	}
	return roots{root}
}

// verify checks the one shape of chain that Apple uses. It stands in for x509's Verify, which
// refuses the SHA-1 of older receipts. It works down from the root, so it never runs a stranger's key.
func (r roots) verify(leaf, intermediate *x509.Certificate, at time.Time) error {
	root := slices.IndexFunc(r, func(root *x509.Certificate) bool { return issued(root, intermediate) })
	switch {
	case root < 0:
		return errors.New("its certificates lead to no trusted root")
	case !intermediate.IsCA || !marked(intermediate, intermediateMark):
		return errors.New("its intermediate certificate is not the App Store's authority")
	case !issued(intermediate, leaf):
		return errors.New("its signing certificate was not issued by its intermediate")
	case !marked(leaf, leafMark):
		return errors.New("its signing certificate is not the App Store's")
	}
	for _, c := range []*x509.Certificate{leaf, intermediate, r[root]} {
		if at.Before(c.NotBefore) || at.After(c.NotAfter) {
			return fmt.Errorf("one of its certificates is not valid at %s", at.UTC().Format(time.RFC3339))
		}
	}
	return nil
}

func issued(parent, child *x509.Certificate) bool {
	return bytes.Equal(parent.RawSubject, child.RawIssuer) &&
		parent.CheckSignature(child.SignatureAlgorithm, child.RawTBSCertificate, child.Signature) == nil
}

func marked(c *x509.Certificate, mark asn1.ObjectIdentifier) bool {
	return slices.ContainsFunc(c.Extensions, func(e pkix.Extension) bool { return e.Id.Equal(mark) })
}
