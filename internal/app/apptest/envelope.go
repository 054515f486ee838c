package apptest

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/platform/envelope"
)

// serverKeys are slow to make, so the tests of one binary share them.
var serverKeys = [...]func() ([]byte, error){sync.OnceValues(envelope.GeneratePEM), sync.OnceValues(envelope.GeneratePEM)}

// WithEnvelope gives the game an envelope key.
func WithEnvelope(g *Game) { g.Config.Games[0].EnvelopeKeys = []string{g.EnvelopeKeyFile(0)} }

// EnvelopeKeyFile returns the path of server key 0 or 1.
func (g *Game) EnvelopeKeyFile(n int) string {
	g.t.Helper()
	key, err := serverKeys[n]()
	require.NoError(g.t, err)
	path := filepath.Join(g.t.TempDir(), "envelope.pem")
	require.NoError(g.t, os.WriteFile(path, key, 0o600))
	return path
}

// Sealer is a device's side of the envelope. It follows docs/envelope.md, and shares no code with the server's.
type Sealer struct {
	KeyID, WrappedKey string
	Key               []byte

	game   *Game
	aead   cipher.AEAD
	offset atomic.Int64
}

// Envelope is a sealed request, which a test may change before it sends it.
type Envelope struct {
	Client
	Method, Path, Body string

	sealer *Sealer
	nonce  string
}

// Sealer makes a client key, wrapped under the server's current one.
func (g *Game) Sealer() *Sealer {
	g.t.Helper()
	published := g.Guest.Get("/v1/envelope-keys").OK()
	parsed, err := x509.ParsePKIXPublicKey(g.fromBase64(published.Text("publicKey")))
	require.NoError(g.t, err)
	public, _ := parsed.(*rsa.PublicKey)
	s := &Sealer{KeyID: published.Text("keyId"), Key: random(32), game: g}
	wrapped, err := rsa.EncryptOAEP(sha256.New(), rand.Reader, public, s.Key, nil)
	require.NoError(g.t, err)
	s.WrappedKey = base64.StdEncoding.EncodeToString(wrapped)
	block, err := aes.NewCipher(s.Key)
	require.NoError(g.t, err)
	s.aead, err = cipher.NewGCM(block)
	require.NoError(g.t, err)
	return s
}

// Do sends a sealed request as a game does: once more, if it is told to correct its clock.
func (s *Sealer) Do(c Client, method, path, body string) Reply {
	reply := s.Seal(c, method, path, body).Send()
	if reply.Text("code") != "envelope_expired" {
		return reply
	}
	serverTime, err := strconv.ParseInt(reply.Text("serverTime"), 10, 64)
	require.NoError(c.t, err)
	s.offset.Store(serverTime - s.game.now.Load()/1000)
	return s.Seal(c, method, path, body).Send()
}

// Seal seals a request at the present time.
func (s *Sealer) Seal(c Client, method, path, body string) Envelope {
	return s.SealAt(s.game.now.Load()/1000+s.offset.Load(), c, method, path, body)
}

// SealAt seals a request with a timestamp in Unix milliseconds.
func (s *Sealer) SealAt(timestamp int64, c Client, method, path, body string) Envelope {
	nonce, stamp := random(12), strconv.FormatInt(timestamp, 10)
	covered := strings.Join([]string{"guildhall-request-1", method, path, stamp, c.headers.Get("Authorization"), c.headers.Get("Idempotency-Key")}, "\n")
	sealed := s.aead.Seal(nil, nonce, []byte(body), []byte(covered))
	e := Envelope{Method: method, Path: path, sealer: s, nonce: base64.StdEncoding.EncodeToString(nonce)}
	e.Client = c.With("Envelope-Key-Id", s.KeyID).With("Envelope-Key", s.WrappedKey).With("Envelope-Timestamp", stamp).With("Envelope-Nonce", e.nonce)
	if body == "" {
		return e.With("Envelope-Tag", base64.StdEncoding.EncodeToString(sealed))
	}
	e.Body = string(sealed)
	return e
}

// With returns the envelope with a header changed after sealing.
func (e Envelope) With(name, value string) Envelope {
	e.Client = e.Client.With(name, value)
	return e
}

// SendRaw returns the reply as it travels.
func (e Envelope) SendRaw() Reply { return e.Do(e.Method, e.Path, e.Body) }

// Send returns the reply, opened if it was sealed. Only a refusal may come in the clear.
func (e Envelope) Send() Reply {
	reply, g := e.SendRaw(), e.sealer.game
	if !reply.Sealed() {
		require.GreaterOrEqual(e.t, reply.Status, http.StatusBadRequest, "a reply in the clear")
		return reply
	}
	sealed := append([]byte(reply.Body), g.fromBase64(reply.Header.Get("Envelope-Tag"))...)
	covered := fmt.Appendf(nil, "guildhall-reply-1\n%s\n%d", e.nonce, reply.Status)
	plaintext, err := e.sealer.aead.Open(nil, g.fromBase64(reply.Header.Get("Envelope-Nonce")), sealed, covered)
	require.NoError(e.t, err)
	if reply.Body = string(plaintext); reply.Status >= http.StatusBadRequest {
		reply.Header.Set("Content-Type", "application/problem+json") // Of the plaintext, for Fails.
	}
	return reply
}

// Sealed reports whether the reply came in an envelope.
func (r Reply) Sealed() bool { return r.Header.Get("Envelope-Nonce") != "" }

func (g *Game) fromBase64(text string) []byte {
	decoded, err := base64.StdEncoding.DecodeString(text)
	require.NoError(g.t, err)
	return decoded
}

func random(size int) []byte {
	bytes := make([]byte, size)
	rand.Read(bytes)
	return bytes
}
