package provider

import "context"

// Proof is what a client got from an identity provider.
type Proof struct {
	// Token is an ID token, an access token, a WeChat code or Telegram's initData.
	Token string
	// Nonce is what the client gave the provider, if anything.
	Nonce string
}

// Verifier checks proofs of one provider.
type Verifier interface {
	// Verify returns the provider's lasting id of the person. A bad proof is an Unauthenticated
	// fault, and a provider that cannot tell an Unavailable one.
	Verify(ctx context.Context, proof Proof) (subject string, err error)
}
