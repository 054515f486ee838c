package config

import (
	"cmp"
	"crypto/x509"
	"encoding/pem"
	"regexp"
	"strings"

	"github.com/guildhall/guildhall/internal/platform/fault"
)

var (
	bundleID    = regexp.MustCompile(`^[A-Za-z0-9.-]+$`)
	packageName = regexp.MustCompile(`^[A-Za-z]\w*(\.[A-Za-z]\w*)+$`)
	// An individual key's id is longer than a team key's.
	connectKeyID = regexp.MustCompile(`^[A-Z0-9]{10,}$`)
)

// load checks each channel and reads its keys.
func (p Payments) load() (err error) {
	if p.AppStore != nil {
		err = fault.Under("appStore", p.AppStore.load())
	}
	if p.GooglePlay != nil {
		err = cmp.Or(err, fault.Under("googlePlay", p.GooglePlay.load()))
	}
	return cmp.Or(err, checkIfSet("paygate", p.Paygate, Paygate.check))
}

func (a *AppStore) load() error {
	switch {
	case !bundleID.MatchString(a.BundleID):
		return fault.Field("bundleId", "expected the app's bundle id, such as com.example.game")
	case a.AppID <= 0:
		return fault.Field("appId", "expected the app's Apple ID, the number under App Information in App Store Connect")
	}
	if len(a.RootFiles) > 0 {
		a.Roots = nil // A game can be loaded twice.
	}
	for i, path := range a.RootFiles {
		roots, err := loadCertificates(path)
		if err != nil {
			return fault.Under(fault.Item("rootFiles", i), err)
		}
		a.Roots = append(a.Roots, roots...)
	}
	for i := range a.ConnectKeys {
		if err := a.ConnectKeys[i].load(); err != nil {
			return fault.Under(fault.Item("connectKeys", i), err)
		}
	}
	return optionalURL("connectUrl", a.ConnectURL)
}

func loadCertificates(path string) ([]*x509.Certificate, error) {
	content, err := readKeyFile(path)
	if err != nil {
		return nil, err
	}
	var der []byte
	for block, rest := pem.Decode(content); block != nil; block, rest = pem.Decode(rest) {
		der = append(der, block.Bytes...)
	}
	if der == nil {
		der = content
	}
	certificates, err := x509.ParseCertificates(der)
	if err != nil || len(certificates) == 0 {
		return nil, fault.Field("", "expected certificates in PEM or DER form")
	}
	return certificates, nil
}

func (k *ConnectKey) load() (err error) {
	if !connectKeyID.MatchString(k.KeyID) {
		return fault.Field("keyId", "expected the capital letters and digits in the name of the .p8 file")
	}
	k.SigningKey, err = loadAppleKey(k.Key, k.KeyFile)
	return err
}

func (g *GooglePlay) load() (err error) {
	switch {
	case !packageName.MatchString(g.Package):
		return fault.Field("package", "expected the app's package name, such as com.example.game")
	case g.PushAccount != "" && !strings.Contains(g.PushAccount, "@"):
		return fault.Field("pushAccount", "expected a service account's email address")
	case g.PushAccount == "" && g.PushAudience != "":
		return fault.Field("pushAudience", "is of no use without a pushAccount")
	}
	g.Account, err = loadServiceAccount(g.Credentials, g.CredentialsFile)
	return cmp.Or(err, optionalURL("baseUrl", g.BaseURL), optionalURL("keysUrl", g.KeysURL))
}

func (p Paygate) check() error {
	return cmp.Or(checkURL("url", p.URL), required("merchant", p.Merchant), required("key", p.Key))
}
