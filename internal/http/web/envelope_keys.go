package web

import (
	"encoding/base64"
	"net/http"

	"github.com/guildhall/guildhall/internal/platform/fault"
)

const (
	envelopeKeysRoute = "get-envelope-keys"
	envelopeTag       = "Envelope"
	envelopeNote      = " Any route also takes its request, and then gives its reply, in an encrypted envelope, " +
		"and a game may require that; see /v1/envelope-keys."
)

// EnvelopeKey is the key under which a client wraps its own.
type EnvelopeKey struct {
	KeyID     string `json:"keyId" doc:"For the Envelope-Key-Id header."`
	PublicKey string `json:"publicKey" doc:"An RSA SubjectPublicKeyInfo, as DER in base64."`
}

func (a *API[Who]) handleEnvelopeKeys() {
	Handle(a, Route{
		Name: envelopeKeysRoute, Method: http.MethodGet, Path: "/v1/envelope-keys", Tag: envelopeTag, Public: true,
		Summary: "Read the key for encrypted requests",
		Description: "A sealed request has the headers Envelope-Key-Id, Envelope-Key (an AES-256 key under RSA-OAEP with SHA-256), " +
			"Envelope-Timestamp and Envelope-Nonce, and its body is AES-GCM. Guildhall's docs/envelope.md gives the format.",
	}, func(*Call[Who], *None) (EnvelopeKey, error) {
		key, ok := a.gate.envelopes.keyring.Current()
		if !ok {
			return EnvelopeKey{}, fault.New(fault.NotFound, "envelope_key_not_found", "this game has no envelope key")
		}
		return EnvelopeKey{KeyID: key.ID, PublicKey: base64.StdEncoding.EncodeToString(key.Public)}, nil
	})
}
