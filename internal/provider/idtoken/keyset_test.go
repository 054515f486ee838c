package idtoken_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/platform/config"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/provider"
	"github.com/guildhall/guildhall/internal/provider/idtoken"
	fake "github.com/guildhall/guildhall/internal/provider/idtoken/idtokentest"
)

func TestManyTokensAtOnceShareOneFetch(t *testing.T) {
	t.Parallel()
	server, v := newApple(t)
	v.StopClock()
	good, junk := server.Token("ada"), server.Token("ada", fake.UnknownKey)
	var group sync.WaitGroup
	for range 20 {
		group.Go(func() {
			_, err := v.Verify(t.Context(), provider.Proof{Token: good})
			assert.NoError(t, err)
		})
		group.Go(func() {
			_, err := v.Verify(t.Context(), provider.Proof{Token: junk})
			assert.True(t, fault.Is(err, provider.CodeTokenInvalid), err)
		})
	}
	group.Wait()
	assert.Equal(t, 1, server.Requests())
}

func TestANewKeyIsFetchedButNotTooOften(t *testing.T) {
	t.Parallel()
	server, v := newApple(t)
	advance := v.StopClock()
	accepts(t, v, server.Token("ada"))
	server.Rotate()
	refuses(t, v, server.Token("ada"), provider.CodeTokenInvalid, "signing key")
	assert.Equal(t, 1, server.Requests())

	advance(idtoken.FetchInterval)
	accepts(t, v, server.Token("ada"))
	assert.Equal(t, 2, server.Requests())
}

func TestAWithdrawnKeyEndsWithTheSetsLifetime(t *testing.T) {
	t.Parallel()
	server, v := newApple(t)
	advance := v.StopClock()
	old := server.Token("ada")
	accepts(t, v, old)
	server.Rotate()
	advance(idtoken.KeyLifetime - 1)
	accepts(t, v, old)
	assert.Equal(t, 1, server.Requests())

	advance(1)
	// On a slow machine the old key can answer once more while the fetch goes on.
	for err := error(nil); err == nil; {
		_, err = v.Verify(t.Context(), provider.Proof{Token: old})
	}
	refuses(t, v, old, provider.CodeTokenInvalid, "signing key")
	assert.Equal(t, 2, server.Requests())
}

func TestInAnOutageKnownKeysWorkAndOthersMustWait(t *testing.T) {
	t.Parallel()
	server, v := newApple(t)
	advance := v.StopClock()
	old := server.Token("ada")
	accepts(t, v, old)
	server.SetDown(true)
	server.Rotate()
	advance(idtoken.KeyLifetime)
	for range 10 {
		accepts(t, v, old)
		failure := refuses(t, v, server.Token("ada"), provider.CodeUnavailable, "try again")
		assert.Equal(t, idtoken.FetchInterval, failure.RetryAfter)
		require.ErrorContains(t, &failure, "answered 503")
	}
	assert.Equal(t, 2, server.Requests())

	server.SetDown(false)
	advance(idtoken.FetchInterval)
	accepts(t, v, server.Token("ada"))
	refuses(t, v, old, provider.CodeTokenInvalid, "signing key")
}

func TestDiscoveryThatFailsIsTriedAgain(t *testing.T) {
	t.Parallel()
	server := fake.NewOIDC(t)
	v := idtoken.NewOIDC(server.OIDC("studio"), client())
	advance := v.StopClock()
	server.SetDown(true)
	refuses(t, v, server.Token("ada"), provider.CodeUnavailable, "try again")
	server.SetDown(false)
	advance(idtoken.FetchInterval)
	accepts(t, v, server.Token("ada"))
}

func TestAnAnswerWithoutKeysIsAnOutage(t *testing.T) {
	t.Parallel()
	token := fake.New(t, fake.Apple).Token("ada")
	for _, body := range []string{"<html>", `{"keys":[]}`, `{"keys":[{"kty":"new"}]}`} {
		keys := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }))
		t.Cleanup(keys.Close)
		v := idtoken.NewApple(config.IDTokens{ClientIDs: []string{fake.ClientID}, KeysURL: keys.URL}, client())
		refuses(t, v, token, provider.CodeUnavailable, "try again")
	}
}

func TestACallerWhoLeavesDoesNotSpoilTheFetch(t *testing.T) {
	t.Parallel()
	server, v := newApple(t)
	v.StopClock()
	gone, leave := context.WithCancel(t.Context())
	leave()
	_, _ = v.Verify(gone, provider.Proof{Token: server.Token("ada")})
	accepts(t, v, server.Token("ada"))
	assert.Equal(t, 1, server.Requests())
}
