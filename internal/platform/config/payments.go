package config

import (
	"crypto/ecdsa"
	"crypto/x509"
)

// Payments says which payment channels a game has. Telegram Stars need only the bot of its identities.
type Payments struct {
	AppStore   *AppStore   `json:"appStore,omitzero"`
	GooglePlay *GooglePlay `json:"googlePlay,omitzero"`
	Paygate    *Paygate    `json:"paygate,omitzero"`
}

// AppStore is a game's app at Apple.
type AppStore struct {
	BundleID string `json:"bundleId"`
	// AppID is the app's Apple ID, a number.
	AppID int64 `json:"appId"`
	// RootFiles are certificates that replace Apple's roots, for a fake store.
	RootFiles []string `json:"rootFiles,omitzero"`
	// ConnectKeys read the catalogue. A later one is used when the one before is refused.
	ConnectKeys []ConnectKey `json:"connectKeys,omitzero"`
	// ConnectURL replaces the host of App Store Connect.
	ConnectURL string `json:"connectUrl,omitzero"`

	// Roots is what RootFiles hold, once the configuration is loaded.
	Roots []*x509.Certificate `json:"-"`
}

// ConnectKey is a key for App Store Connect. An individual one has no issuer.
type ConnectKey struct {
	IssuerID string `json:"issuerId,omitzero"`
	KeyID    string `json:"keyId"`
	// KeyFile is the path of the .p8 file, and Key its text. One is enough.
	KeyFile string `json:"keyFile,omitzero"`
	Key     string `json:"key,omitzero"`

	// SigningKey is what KeyFile or Key holds, once the configuration is loaded.
	SigningKey *ecdsa.PrivateKey `json:"-"`
}

// GooglePlay is a game's app at Google.
type GooglePlay struct {
	Package string `json:"package"`
	// CredentialsFile is the path of a service account's JSON key, and Credentials its text. One is enough.
	CredentialsFile string `json:"credentialsFile,omitzero"`
	Credentials     string `json:"credentials,omitzero"`
	// PushAccount is the service account as which Pub/Sub pushes notifications. Without one, all are refused.
	PushAccount string `json:"pushAccount,omitzero"`
	// PushAudience is the webhook's address unless set.
	PushAudience string `json:"pushAudience,omitzero"`
	// BaseURL and KeysURL replace Google's API and its signing keys.
	BaseURL string `json:"baseUrl,omitzero"`
	KeysURL string `json:"keysUrl,omitzero"`

	// Account is what CredentialsFile or Credentials holds, once the configuration is loaded.
	Account ServiceAccount `json:"-"`
}

// Paygate is a merchant's account at the web gateway.
type Paygate struct {
	URL      string `json:"url"`
	Merchant string `json:"merchant"`
	Key      string `json:"key"`
	// Sandbox marks its payments as tests.
	Sandbox bool `json:"sandbox,omitzero"`
}
