// Package idtoken checks ID tokens against the keys that their issuers publish.
package idtoken

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/golang-jwt/jwt/v5"

	"github.com/guildhall/guildhall/internal/platform/config"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/provider"
)

const (
	maxTokenBytes = 16 << 10
	leeway        = time.Minute
)

// Verifier checks the ID tokens of one issuer. It calls nothing until it is given one.
type Verifier struct {
	issuers    []string
	clientIDs  []string
	algorithms []string
	keys       *keySet
}

// NewApple returns the verifier of Sign in with Apple.
func NewApple(c config.IDTokens, client *http.Client) *Verifier {
	return newVerifier(c, client, "https://appleid.apple.com/auth/keys", "https://appleid.apple.com")
}

// NewGoogle returns the verifier of Sign in with Google.
func NewGoogle(c config.IDTokens, client *http.Client) *Verifier {
	return newVerifier(c, client, "https://www.googleapis.com/oauth2/v3/certs", "https://accounts.google.com", "accounts.google.com")
}

// NewFacebook returns the verifier of Facebook's Limited Login.
func NewFacebook(c config.IDTokens, client *http.Client) *Verifier {
	return newVerifier(c, client, "https://limited.facebook.com/.well-known/oauth/openid/jwks/", "https://www.facebook.com", "https://facebook.com")
}

// NewOIDC returns the verifier of any OpenID Connect issuer, which may use any public-key algorithm.
func NewOIDC(c config.OIDCIssuer, client *http.Client) *Verifier {
	v := newVerifier(c.IDTokens, client, "", c.Issuer)
	v.algorithms = []string{"RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"}
	return v
}

func newVerifier(c config.IDTokens, client *http.Client, keysURL string, issuers ...string) *Verifier {
	source := keySource{http: client, issuer: issuers[0], keysURL: cmp.Or(c.KeysURL, keysURL)}
	return &Verifier{issuers: issuers, clientIDs: c.ClientIDs, algorithms: []string{"RS256"}, keys: newKeySet(source)}
}

// Verify implements provider.Verifier.
func (v *Verifier) Verify(ctx context.Context, proof provider.Proof) (string, error) {
	said, err := v.read(ctx, proof.Token)
	switch {
	case err != nil:
		return "", err
	case said.Nonce != "" && proof.Nonce == "":
		return "", provider.TokenInvalid("it has a nonce, which must be sent with it")
	case !said.hasNonce(proof.Nonce):
		return "", provider.TokenInvalid("its nonce is not the one that was sent")
	case !provider.ValidSubject(said.Subject):
		return "", provider.TokenInvalid("it has no usable subject")
	}
	return said.Subject, nil
}

// Email returns the address in a token, if the issuer has verified it. It fails as Verify does.
func (v *Verifier) Email(ctx context.Context, token string) (string, error) {
	said, err := v.read(ctx, token)
	if err != nil {
		return "", err
	}
	var email string
	if string(said.EmailVerified) != "true" || json.Unmarshal(said.Email, &email) != nil || email == "" {
		return "", provider.TokenInvalid("it has no verified email address")
	}
	return email, nil
}

// read checks a token's signature, issuer, dates and audience.
func (v *Verifier) read(ctx context.Context, encoded string) (said claims, err error) {
	if len(encoded) > maxTokenBytes {
		return said, provider.TokenInvalid("it is too long")
	}
	_, err = jwt.ParseWithClaims(encoded, &said, func(token *jwt.Token) (any, error) {
		return v.keysFor(ctx, token, said.Issuer)
	}, jwt.WithExpirationRequired(), jwt.WithLeeway(leeway))
	switch {
	case err != nil:
		return said, refusal(err)
	case !said.meantFor(v.clientIDs):
		return said, provider.TokenWrongAudience()
	}
	return said, nil
}

// keysFor first refuses what no key could make good, so that such a token causes no call.
func (v *Verifier) keysFor(ctx context.Context, token *jwt.Token, issuer string) (keys jwt.VerificationKeySet, err error) {
	algorithm := token.Method.Alg()
	switch {
	case token.Method == jwt.SigningMethodNone || len(token.Signature) == 0:
		return keys, provider.TokenInvalid("it is unsigned")
	case !slices.Contains(v.algorithms, algorithm):
		return keys, provider.TokenInvalid("its signing algorithm is not accepted")
	case !slices.Contains(v.issuers, issuer):
		return keys, provider.TokenInvalid("it is from another issuer")
	}
	id, _ := token.Header["kid"].(string)
	named, err := v.keys.find(ctx, id)
	if err != nil {
		return keys, err
	}
	for _, key := range named {
		if key.Algorithm == "" || key.Algorithm == algorithm {
			keys.Keys = append(keys.Keys, key.Key)
		}
	}
	if len(keys.Keys) == 0 {
		return keys, provider.TokenInvalid("its signing key is not one of the provider's")
	}
	return keys, nil
}

// refusal drops the library's words, which can quote the token.
func refusal(err error) error {
	if ours, ok := errors.AsType[*fault.Error](err); ok {
		return ours
	}
	switch {
	case errors.Is(err, jwt.ErrTokenSignatureInvalid):
		return provider.TokenInvalid("its signature is wrong")
	case errors.Is(err, jwt.ErrTokenExpired):
		return provider.TokenExpired()
	case errors.Is(err, jwt.ErrTokenNotValidYet):
		return provider.TokenInvalid("it is dated in the future")
	case errors.Is(err, jwt.ErrTokenRequiredClaimMissing):
		return provider.TokenInvalid("it has no expiry")
	default:
		return provider.TokenInvalid("it is malformed")
	}
}
