// Package envelope opens requests that are sealed with AES-GCM under an RSA-wrapped key, seals
// their replies, and refuses replays. docs/envelope.md gives the format.
package envelope

import (
	"crypto/rand"
	"encoding/base64"
	"strconv"

	"github.com/guildhall/guildhall/internal/platform/fault"
)

// The headers of an envelope. A reply has only the last two.
const (
	KeyIDHeader     = "Envelope-Key-Id"
	KeyHeader       = "Envelope-Key"
	TimestampHeader = "Envelope-Timestamp"
	NonceHeader     = "Envelope-Nonce"
	// TagHeader stands in for the body when the plaintext is empty, since a GET or a 304 can have none.
	TagHeader = "Envelope-Tag"
)

// TagSize is how much longer a sealed body is than its plaintext.
const TagSize = 16

const (
	nonceSize = 12
	// The labels keep a reply from passing for a request, although one key seals both.
	requestLabel = "guildhall-request-1"
	replyLabel   = "guildhall-reply-1"
)

// Request is what a sealed request says in the clear.
type Request struct {
	KeyID, WrappedKey string
	// Tag is set when the request has no body.
	Tag []byte

	timestamp     int64
	nonce         [nonceSize]byte
	nonceText     string
	authenticated []byte
}

// ReadRequest reads an envelope's headers. Target is the path and query as they were sent.
func ReadRequest(method, target string, header func(name string) string) (r Request, err error) {
	r.KeyID, r.WrappedKey, r.nonceText = header(KeyIDHeader), header(KeyHeader), header(NonceHeader)
	if r.KeyID == "" {
		return r, malformed(KeyIDHeader, "the id of the server's key")
	}
	timestamp := header(TimestampHeader)
	if r.timestamp, err = strconv.ParseInt(timestamp, 10, 64); err != nil {
		return r, malformed(TimestampHeader, "Unix milliseconds")
	}
	nonce, ok := decode(r.nonceText, nonceSize)
	if !ok {
		return r, malformed(NonceHeader, "12 bytes in base64")
	}
	r.nonce = [nonceSize]byte(nonce)
	if tag := header(TagHeader); tag != "" {
		if r.Tag, ok = decode(tag, TagSize); !ok {
			return r, malformed(TagHeader, "16 bytes in base64")
		}
	}
	r.authenticated = lines(requestLabel, method, target, timestamp, header("Authorization"), header("Idempotency-Key"))
	return r, nil
}

// Opened is a request whose tag has verified.
type Opened struct {
	Plaintext []byte
	Stamp     Stamp

	key       *clientKey
	nonceText string
}

// SealReply encrypts a reply in place, and returns its NonceHeader. The last TagSize bytes of body
// are room for the tag.
func (o *Opened) SealReply(status int, body []byte) string {
	nonce := make([]byte, nonceSize)
	rand.Read(nonce)
	o.key.aead.Seal(body[:0], nonce, body[:len(body)-TagSize], lines(replyLabel, o.nonceText, strconv.Itoa(status)))
	return base64.StdEncoding.EncodeToString(nonce)
}

// lines joins fields with line feeds, which HTTP allows in none of them.
func lines(fields ...string) []byte {
	size := 0
	for _, field := range fields {
		size += len(field) + 1
	}
	joined := make([]byte, 0, size)
	for _, field := range fields {
		joined = append(append(joined, field...), '\n')
	}
	return joined[:size-1]
}

func decode(text string, size int) ([]byte, bool) {
	decoded, err := base64.StdEncoding.DecodeString(text)
	return decoded, err == nil && len(decoded) == size
}

func malformed(header, expected string) error {
	return fault.New(fault.Malformed, "envelope_malformed", "expected %s", expected).At(header)
}
