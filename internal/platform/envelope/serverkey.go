package envelope

import (
	"bytes"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"strings"
)

const minKeyBits = 2048

// ServerKey is an RSA key under which clients wrap theirs.
type ServerKey struct {
	// ID is the first 8 bytes of the SHA-256 of Public, in hex.
	ID string
	// Public is a SubjectPublicKeyInfo in DER.
	Public []byte

	private *rsa.PrivateKey
}

// GeneratePEM returns a new private key, as ReadServerKey reads it.
func GeneratePEM() ([]byte, error) {
	key, err := rsa.GenerateKey(rand.Reader, minKeyBits)
	if err != nil {
		return nil, fmt.Errorf("make an envelope key: %w", err)
	}
	encoded, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return nil, fmt.Errorf("encode an envelope key: %w", err)
	}
	return pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encoded}), nil
}

// ReadServerKey reads a PEM file with an RSA private key, as PKCS #8 or PKCS #1.
func ReadServerKey(path string) (ServerKey, error) {
	if strings.Contains(path, "-----BEGIN") { // The error for a missing file would put the key in the log.
		return ServerKey{}, errors.New("envelope key: expected the path of a PEM file, not its content")
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return ServerKey{}, fmt.Errorf("envelope key: %w", err)
	}
	private, err := parsePEM(bytes.TrimPrefix(content, []byte("\ufeff")))
	if err != nil {
		return ServerKey{}, fmt.Errorf("envelope key %s: %w", path, err)
	}
	if bits := private.N.BitLen(); bits < minKeyBits {
		return ServerKey{}, fmt.Errorf("envelope key %s: it has %d bits, and needs at least %d", path, bits, minKeyBits)
	}
	public, err := x509.MarshalPKIXPublicKey(&private.PublicKey)
	if err != nil {
		return ServerKey{}, fmt.Errorf("envelope key %s: %w", path, err)
	}
	digest := sha256.Sum256(public)
	return ServerKey{ID: hex.EncodeToString(digest[:8]), Public: public, private: private}, nil
}

var errNotRSA = errors.New("it is not an RSA key; make one with: openssl genpkey -algorithm RSA -out FILE")

// parsePEM takes the first private key, past any certificate or parameters.
func parsePEM(content []byte) (*rsa.PrivateKey, error) {
	lacking := errors.New("it holds no private key in PEM form")
	for block, rest := pem.Decode(content); block != nil; block, rest = pem.Decode(rest) {
		switch {
		case block.Type == "ENCRYPTED PRIVATE KEY" || strings.Contains(block.Headers["Proc-Type"], "ENCRYPTED"):
			return nil, errors.New("it is encrypted; remove its passphrase with: openssl pkey -in FILE -out NEW")
		case block.Type == "RSA PRIVATE KEY":
			return x509.ParsePKCS1PrivateKey(block.Bytes)
		case block.Type == "PRIVATE KEY":
			parsed, err := x509.ParsePKCS8PrivateKey(block.Bytes)
			if err != nil {
				return nil, fmt.Errorf("it cannot be read as an RSA key: %w", err)
			}
			if key, ok := parsed.(*rsa.PrivateKey); ok {
				return key, nil
			}
			return nil, errNotRSA
		case block.Type == "OPENSSH PRIVATE KEY":
			return nil, errors.New("it is in OpenSSH's form; make one with: openssl genpkey -algorithm RSA -out FILE")
		case strings.HasSuffix(block.Type, "PRIVATE KEY"):
			return nil, errNotRSA
		case strings.HasSuffix(block.Type, "PUBLIC KEY"):
			lacking = errors.New("it is a public key, and the server needs the private one")
		}
	}
	return nil, lacking
}
