package paygate

import (
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/guildhall/guildhall/internal/provider"
)

const signField = "sign"

// Sign returns the signature of a JSON object: its fields but sign, without null and empty ones,
// sorted and joined as k=v&k=v, then &key=KEY, as SHA-256 in upper-case hex. A nested object is
// written {k=v,k=v}, sorted and without empty fields likewise, and an array [v,v].
func Sign(body []byte, key string) (string, error) {
	m, err := parse(body)
	if err != nil {
		return "", err
	}
	return m.signature(key), nil
}

// Signed returns the fields and their signature as a JSON object.
func Signed(fields map[string]any, key string) ([]byte, error) {
	body, err := json.Marshal(fields, json.Deterministic(true))
	if err != nil {
		return nil, err
	}
	signature, err := Sign(body, key)
	if err != nil {
		return nil, err
	}
	signed := map[string]any{}
	maps.Copy(signed, fields)
	signed[signField] = signature
	return json.Marshal(signed, json.Deterministic(true))
}

// Verify refuses a JSON object unless it carries its signature.
func Verify(body []byte, key string) error {
	_, err := open(body, key)
	return err
}

func open(body []byte, key string) (message, error) {
	m, err := parse(body)
	if err != nil {
		return nil, err
	}
	if subtle.ConstantTimeCompare([]byte(m.get(signField)), []byte(m.signature(key))) != 1 {
		return nil, provider.Rejected(provider.CodeForged, "the signature is missing or wrong")
	}
	return m, nil
}

func (m message) signature(key string) string {
	signed := slices.DeleteFunc(slices.Clone(m), func(f field) bool { return f.name == signField })
	text := append(signed.join(make([]byte, 0, 512), '&'), "&key="...)
	return fmt.Sprintf("%X", sha256.Sum256(append(text, key...)))
}
