package provider_test

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/platform/egress"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/provider"
)

func TestAnOutageKeepsItsCauseFromThePlayerAndAlwaysAsksForAWait(t *testing.T) {
	t.Parallel()
	failure := provider.Unavailable(egress.RateLimited(time.Minute, "id.example is busy"))
	assert.Equal(t, fault.Unavailable, failure.Kind)
	assert.True(t, fault.Is(failure, "provider_unavailable"))
	assert.Equal(t, time.Minute, failure.RetryAfter)
	assert.NotContains(t, failure.Detail(), "id.example")
	require.ErrorContains(t, failure, "id.example")
	assert.Positive(t, provider.Unavailable(io.EOF).RetryAfter)
}

func TestRefusalsHaveStableCodes(t *testing.T) {
	t.Parallel()
	for code, refusal := range map[string]*fault.Error{
		"provider_token_expired":        provider.TokenExpired(),
		"provider_token_wrong_audience": provider.TokenWrongAudience(),
		"provider_token_invalid":        provider.TokenInvalid("it is unsigned"),
	} {
		assert.Equal(t, code, refusal.Code)
		assert.Equal(t, fault.Unauthenticated, refusal.Kind)
	}
}

func TestOnlyShortPlainTokensAreWorthACall(t *testing.T) {
	t.Parallel()
	for token, want := range map[string]bool{
		"0a3-Z_x|y": true, "": false, "a b": false, "a\x00b": false, "a&b": false, "aéb": false, strings.Repeat("a", 11): false,
	} {
		assert.Equal(t, want, provider.Plausible(token, 10), "%q", token)
	}
}
