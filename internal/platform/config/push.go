package config

import (
	"cmp"
	"crypto/ecdsa"
	"regexp"

	"github.com/guildhall/guildhall/internal/platform/fault"
)

var appleID = regexp.MustCompile(`^[A-Z0-9]{10}$`)

// Push says which push services a game uses.
type Push struct {
	APNs *APNs `json:"apns,omitzero"`
	FCM  *FCM  `json:"fcm,omitzero"`
}

// APNs is a team's key for Apple's push service.
type APNs struct {
	TeamID string `json:"teamId"`
	KeyID  string `json:"keyId"`
	// KeyFile is the path of the .p8 file, and Key its text. One is enough.
	KeyFile string `json:"keyFile,omitzero"`
	Key     string `json:"key,omitzero"`
	// BundleID is the app of a device that names none.
	BundleID string `json:"bundleId,omitzero"`
	// BaseURL and SandboxURL replace Apple's two hosts.
	BaseURL    string `json:"baseUrl,omitzero"`
	SandboxURL string `json:"sandboxUrl,omitzero"`

	// SigningKey is what KeyFile or Key holds, once the configuration is loaded.
	SigningKey *ecdsa.PrivateKey `json:"-"`
}

// FCM is a service account that may send a Firebase project's messages.
type FCM struct {
	// CredentialsFile is the path of the account's JSON key, and Credentials its text. One is enough.
	CredentialsFile string `json:"credentialsFile,omitzero"`
	Credentials     string `json:"credentials,omitzero"`
	// ProjectID is the account's own project unless set.
	ProjectID string `json:"projectId,omitzero"`
	// BaseURL replaces Google's host.
	BaseURL string `json:"baseUrl,omitzero"`

	// Account is what CredentialsFile or Credentials holds, once the configuration is loaded.
	Account ServiceAccount `json:"-"`
}

// load checks each service and reads its key.
func (p Push) load() (err error) {
	if p.APNs != nil {
		err = fault.Under("apns", p.APNs.load())
	}
	if p.FCM != nil {
		err = cmp.Or(err, fault.Under("fcm", p.FCM.load()))
	}
	return err
}

func (a *APNs) load() (err error) {
	if !appleID.MatchString(a.TeamID) {
		return fault.Field("teamId", "expected the team's ten capital letters and digits")
	}
	if !appleID.MatchString(a.KeyID) {
		return fault.Field("keyId", "expected the ten capital letters and digits in the name AuthKey_….p8")
	}
	a.SigningKey, err = loadAppleKey(a.Key, a.KeyFile)
	return cmp.Or(err, optionalURL("baseUrl", a.BaseURL), optionalURL("sandboxUrl", a.SandboxURL))
}

func (f *FCM) load() (err error) {
	f.Account, err = loadServiceAccount(f.Credentials, f.CredentialsFile)
	return cmp.Or(err, required("projectId", cmp.Or(f.ProjectID, f.Account.ProjectID)), optionalURL("baseUrl", f.BaseURL))
}

func (p Push) secrets() (secrets []*string) {
	if p.APNs != nil {
		secrets = append(secrets, &p.APNs.Key)
	}
	if p.FCM != nil {
		secrets = append(secrets, &p.FCM.Credentials)
	}
	return secrets
}
