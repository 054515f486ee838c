package config

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"errors"
	"io/fs"
	"os"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/golang-jwt/jwt/v5"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/guildhall/guildhall/internal/platform/fault"
)

// ServiceAccount is the JSON key of a Google service account.
type ServiceAccount struct {
	ProjectID    string `json:"project_id"`
	Email        string `json:"client_email"`
	PrivateKeyID string `json:"private_key_id"`
	PrivateKey   string `json:"private_key"`
	TokenURL     string `json:"token_uri"`
}

// keyText returns a key that is given as text in the field, or as a path in the field's twin whose
// name ends in File, and the name of the one that had it.
func keyText(field, inline, path string) (text, from string, err error) {
	if (inline == "") == (path == "") {
		return "", "", fault.Field("", "expected exactly one of %sFile and %s", field, field)
	}
	content := []byte(inline)
	if path != "" {
		field += "File"
		if content, err = readKeyFile(path); err != nil {
			return "", "", fault.Under(field, err)
		}
	}
	if content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content); err != nil {
		return "", "", fault.Field(field, "expected text")
	}
	return strings.TrimSpace(string(content)), field, nil
}

// readKeyFile leaves the path out of its error, as it may be the key itself, put in the wrong field.
func readKeyFile(path string) ([]byte, error) {
	content, err := os.ReadFile(path)
	if unread, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fault.Field("", "expected the path of a file: %s", unread.Err)
	}
	return content, err
}

// loadAppleKey reads the fields key and keyFile.
func loadAppleKey(inline, path string) (*ecdsa.PrivateKey, error) {
	text, field, err := keyText("key", inline, path)
	if err != nil {
		return nil, err
	}
	// A variable often has \n for each line break.
	key, err := jwt.ParseECPrivateKeyFromPEM([]byte(strings.ReplaceAll(text, `\n`, "\n")))
	if err != nil || key.Curve != elliptic.P256() {
		return nil, fault.Field(field, "expected Apple's .p8 file, a P-256 key that begins with -----BEGIN PRIVATE KEY-----; a certificate does not work")
	}
	return key, nil
}

// loadServiceAccount reads the fields credentials and credentialsFile.
func loadServiceAccount(inline, path string) (ServiceAccount, error) {
	text, field, err := keyText("credentials", inline, path)
	if err != nil {
		return ServiceAccount{}, err
	}
	account, err := parseServiceAccount(text)
	return account, fault.Under(field, err)
}

func parseServiceAccount(text string) (ServiceAccount, error) {
	var account ServiceAccount
	// The decoder's error is left out, as it quotes the text.
	if json.Unmarshal([]byte(text), &account) != nil || account.Email == "" {
		return account, fault.Field("", "expected a service account's JSON key, with client_email and private_key; the app's google-services.json is not one")
	}
	if _, err := jwt.ParseRSAPrivateKeyFromPEM([]byte(account.PrivateKey)); err != nil {
		return account, fault.Field("private_key", "expected an RSA key in PEM form, as Google gives it")
	}
	return account, optionalURL("token_uri", account.TokenURL)
}
