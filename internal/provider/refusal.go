package provider

import (
	"errors"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/guildhall/guildhall/internal/platform/fault"
)

// The codes of a Verifier's errors. Players see the messages, so what a provider said goes in the cause.
const (
	CodeTokenExpired       = "provider_token_expired"
	CodeTokenWrongAudience = "provider_token_wrong_audience"
	CodeTokenInvalid       = "provider_token_invalid"
	CodeUnavailable        = "provider_unavailable"
)

const (
	maxSubjectBytes = 255
	defaultWait     = 5 * time.Second
)

// TokenExpired returns the error for a proof that is too old.
func TokenExpired() *fault.Error {
	return fault.New(fault.Unauthenticated, CodeTokenExpired, "the provider's token has expired; get a new one")
}

// TokenWrongAudience returns the error for a proof that is meant for someone else.
func TokenWrongAudience() *fault.Error {
	return fault.New(fault.Unauthenticated, CodeTokenWrongAudience, "the provider's token was issued for another app")
}

// TokenInvalid returns the error for any other bad proof.
func TokenInvalid(reason string) *fault.Error {
	return fault.New(fault.Unauthenticated, CodeTokenInvalid, "the provider's token is not valid: %s", reason)
}

// Unavailable returns the error for a proof that could not be checked, be it the provider's fault or
// the configuration's. It asks for the wait that the cause asks for, or else a short one.
func Unavailable(cause error) *fault.Error {
	failure := fault.New(fault.Unavailable, CodeUnavailable, "the identity provider cannot check the token now; try again later")
	failure.RetryAfter = defaultWait
	if asked, ok := errors.AsType[*fault.Error](cause); ok && asked.RetryAfter > 0 {
		failure.RetryAfter = asked.RetryAfter
	}
	return failure.Because(cause)
}

// ValidSubject reports whether a provider's id of a person can be stored and compared as it is.
func ValidSubject(id string) bool {
	return id != "" && len(id) <= maxSubjectBytes && utf8.ValidString(id) && !strings.ContainsFunc(id, unicode.IsControl)
}

// Plausible reports whether an opaque token is worth asking its provider about. Junk can make a
// provider's proxy answer 5xx or hang up, which would open the circuit breaker for every player.
func Plausible(token string, maxBytes int) bool {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~+/=|"
	return token != "" && len(token) <= maxBytes && strings.Trim(token, alphabet) == ""
}
