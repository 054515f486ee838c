package envelope

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/guildhall/guildhall/internal/platform/cache"
	"github.com/guildhall/guildhall/internal/platform/fault"
)

const (
	clientKeySize = 32
	clientKeyLife = 2 * time.Hour
)

// Keyring holds a game's server keys, and the client keys that they have lately unwrapped.
type Keyring struct {
	keys      []ServerKey
	unwrapped *cache.Cache[[sha256.Size]byte, *clientKey]
}

// clientKey is the AES key of one client.
type clientKey struct {
	aead cipher.AEAD
	// fingerprint is of the key itself, so that another spelling of its wrapping is no new request.
	fingerprint [16]byte
}

// NewKeyring returns a keyring that accepts all the keys, and keeps at most cacheSize client keys.
func NewKeyring(keys []ServerKey, cacheSize int) *Keyring {
	return &Keyring{keys: keys, unwrapped: cache.New[[sha256.Size]byte, *clientKey](cacheSize, clientKeyLife)}
}

// Current returns the key that clients are told of, if there is one.
func (k *Keyring) Current() (ServerKey, bool) {
	if len(k.keys) == 0 {
		return ServerKey{}, false
	}
	return k.keys[0], true
}

// Open decrypts a request. It calls mayUnwrap before it spends a millisecond on a key that it does
// not know, and only then readBody, whose result it overwrites.
func (k *Keyring) Open(r *Request, mayUnwrap func() error, readBody func() ([]byte, error)) (opened *Opened, err error) {
	i := slices.IndexFunc(k.keys, func(key ServerKey) bool { return key.ID == r.KeyID })
	if i < 0 {
		return nil, fault.New(fault.Malformed, "envelope_key_unknown", "this server has no key of that id").At(KeyIDHeader)
	}
	private, digest := k.keys[i].private, digestOf(r)
	key := k.unwrapped.Get(digest)
	known := key != nil
	var wrapped []byte
	if !known {
		var ok bool
		if wrapped, ok = decode(r.WrappedKey, private.Size()); !ok {
			return nil, malformed(KeyHeader, fmt.Sprintf("%d bytes in base64", private.Size()))
		}
		if err := mayUnwrap(); err != nil {
			return nil, err
		}
	}
	sealed := r.Tag
	if sealed == nil {
		if sealed, err = readBody(); err != nil {
			return nil, err
		}
	}
	if !known {
		if key, err = unwrap(private, wrapped); err != nil {
			return nil, err
		}
	}
	plaintext, err := key.aead.Open(sealed[:0], r.nonce[:], sealed, r.authenticated)
	if err != nil {
		return nil, fault.New(fault.Malformed, "envelope_invalid", "the envelope does not open: its key, its tag or something that the tag covers is wrong")
	}
	// Only now, so that junk evicts nothing and a second try's speed tells nothing of the wrapping.
	if !known {
		k.unwrapped.Set(digest, key, k.unwrapped.Version())
	}
	stamp := Stamp{Timestamp: r.timestamp, Key: key.fingerprint, Nonce: r.nonce}
	return &Opened{Plaintext: plaintext, Stamp: stamp, key: key, nonceText: r.nonceText}, nil
}

func digestOf(r *Request) [sha256.Size]byte {
	var room [768]byte // Enough for a key of 4,096 bits to stay on the stack.
	return sha256.Sum256(append(append(room[:0], r.KeyID...), r.WrappedKey...))
}

// unwrap gives a random key for a bad wrapping, which then fails just as a bad tag does. Telling
// the two apart would be a padding oracle.
func unwrap(private *rsa.PrivateKey, wrapped []byte) (*clientKey, error) {
	secret := make([]byte, clientKeySize)
	rand.Read(secret)
	if sent, err := rsa.DecryptOAEP(sha256.New(), nil, private, wrapped, nil); err == nil && len(sent) == clientKeySize {
		secret = sent
	}
	block, err := aes.NewCipher(secret)
	if err != nil {
		return nil, fmt.Errorf("prepare a client's key: %w", err)
	}
	aead, err := cipher.NewGCM(block)
	if err != nil {
		return nil, fmt.Errorf("prepare a client's key: %w", err)
	}
	digest := sha256.Sum256(secret)
	return &clientKey{aead: aead, fingerprint: [16]byte(digest[:16])}, nil
}
