package config

import (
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
		content, err = os.ReadFile(path)
	}
	// The path is left out, as it may be the key itself, put in the wrong field.
	if unread, ok := errors.AsType[*fs.PathError](err); ok {
		return "", "", fault.Field(field, "expected the path of a file: %s", unread.Err)
	}
	if content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content); err != nil {
		return "", "", fault.Field(field, "expected text")
	}
	return strings.TrimSpace(string(content)), field, nil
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
