package appstoretest

import (
	"encoding/asn1"
	"encoding/base64"
	"time"

	"github.com/smallstep/pkcs7"
	"github.com/stretchr/testify/require"
)

type attribute struct {
	Type, Version int
	Value         []byte
}

// Receipt returns a legacy receipt in base64. Its bundle, environment and date are the first
// transaction's. It has no room for a price, an account or a share of a refund.
func (s *Store) Receipt(transactions ...Transaction) string {
	var app Transaction
	if len(transactions) > 0 {
		app = transactions[0]
	}
	if app = s.complete(app); app.Environment == Sandbox {
		app.Environment = "ProductionSandbox"
	}
	content := []attribute{s.field(0, app.Environment, "utf8"), s.field(2, app.BundleID, "utf8"), s.date(12, app.SignedAt)}
	for _, t := range transactions {
		t = s.complete(t)
		content = append(content, s.field(17, []attribute{
			s.field(1701, t.Quantity, ""), s.field(1702, t.Product, "utf8"), s.field(1703, t.ID, "utf8"), s.field(1705, t.OriginalID, "utf8"),
			s.field(1711, t.LineID, ""), s.date(1704, t.PurchasedAt), s.date(1708, t.ExpiresAt), s.date(1712, t.RevokedAt),
		}, "set"))
	}
	envelope, err := pkcs7.NewSignedData(s.encode(content, "set"))
	require.NoError(s.t, err)
	envelope.SetDigestAlgorithm(pkcs7.OIDDigestAlgorithmSHA256)
	if s.has(SHA1) {
		envelope.SetDigestAlgorithm(pkcs7.OIDDigestAlgorithmSHA1)
	}
	require.NoError(s.t, envelope.SignWithoutAttr(s.chain[0], s.key, pkcs7.SignerInfoConfig{}))
	for _, c := range s.sent()[1:] {
		envelope.AddCertificate(c)
	}
	der, err := envelope.Finish()
	require.NoError(s.t, err)
	return base64.StdEncoding.EncodeToString(der)
}

func (s *Store) date(kind int, at time.Time) attribute {
	if at.IsZero() {
		return s.field(kind, "", "ia5")
	}
	return s.field(kind, at.UTC().Format(time.RFC3339), "ia5")
}

func (s *Store) field(kind int, value any, params string) attribute {
	return attribute{kind, 1, s.encode(value, params)}
}

func (s *Store) encode(value any, params string) []byte {
	der, err := asn1.MarshalWithParams(value, params)
	require.NoError(s.t, err)
	return der
}
