package token

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"slices"
	"strings"
	"time"

	"github.com/guildhall/guildhall/internal/platform/id"
)

const (
	// MaxRefreshLifetime bounds a refresh token's life, and so how long a revocation must be stored.
	MaxRefreshLifetime = 365 * 24 * time.Hour

	// A refresh token is a player, a session, an epoch and an expiry; then its package and version, with
	// a NUL between them; and then the MAC of all that.
	refreshFixedBytes = 16 + 16 + 8 + 8
)

// IssueRefresh returns a refresh token. It is signed, not stored, so signing in again writes nothing.
func (s *Signer) IssueRefresh(subject Subject, lifetime time.Duration) string {
	payload := append(append(make([]byte, 0, 256), subject.Player[:]...), subject.Session[:]...)
	payload = binary.BigEndian.AppendUint64(payload, uint64(subject.Epoch))
	payload = binary.BigEndian.AppendUint64(payload, uint64(time.Now().Add(min(lifetime, MaxRefreshLifetime)).Unix()))
	client := subject.Client()
	payload = append(append(append(payload, client.Package...), 0), client.Version...)
	return base64.RawURLEncoding.EncodeToString(append(payload, s.refreshMAC(s.secrets[0], payload)...))
}

// VerifyRefresh checks a refresh token's MAC, game and expiry. Revocation is for the caller to check.
func (s *Signer) VerifyRefresh(token string) (Subject, bool) {
	raw, err := base64.RawURLEncoding.Strict().DecodeString(token)
	if err != nil || len(raw) <= refreshFixedBytes+sha256.Size {
		return Subject{}, false
	}
	payload, mac := raw[:len(raw)-sha256.Size], raw[len(raw)-sha256.Size:]
	signed := slices.ContainsFunc(s.secrets, func(secret []byte) bool { return hmac.Equal(mac, s.refreshMAC(secret, payload)) })
	if !signed || time.Now().Unix() >= int64(binary.BigEndian.Uint64(payload[40:])) {
		return Subject{}, false
	}
	subject := Subject{Player: id.ID(payload), Session: id.ID(payload[16:]), Epoch: int64(binary.BigEndian.Uint64(payload[32:]))}
	bundle, version, _ := strings.Cut(string(payload[refreshFixedBytes:]), "\x00")
	return subject.On(Client{bundle, version}), true
}

func (s *Signer) refreshMAC(secret, payload []byte) []byte {
	mac := hmac.New(sha256.New, secret)
	mac.Write(payload)
	mac.Write([]byte("refresh token of " + s.game))
	return mac.Sum(nil)
}
