package feishu

import (
	"context"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/platform/egress"
	"github.com/guildhall/guildhall/internal/provider"
	"github.com/guildhall/guildhall/internal/provider/feishu/feishutest"
)

func TestATokenIsDroppedBeforeItEnds(t *testing.T) {
	t.Parallel()
	const life = 2 * time.Hour
	server := feishutest.New(t)
	c := New(server.App(), egress.NewDialer(promauto.With(nil)).Client("feishu"))
	callsAt := func(age time.Duration) int {
		c.tenant.now = func() time.Time { return time.Unix(0, 0).Add(age) }
		_, err := c.Send(t.Context(), "oc_1", "", provider.Card{})
		require.NoError(t, err)
		return server.TokenCalls()
	}
	assert.Equal(t, []int{1, 1, 2}, []int{callsAt(0), callsAt(life * 8 / 10), callsAt(life * 9 / 10)})
}

func TestACallerThatGivesUpDoesNotSpoilTheFetch(t *testing.T) {
	t.Parallel()
	impatient, giveUp := context.WithCancel(t.Context())
	gone, fetches := make(chan struct{}), 0
	cache := tokenCache{now: time.Now, fetch: func(ctx context.Context) (string, time.Duration, error) {
		fetches++
		giveUp()
		<-gone
		return "token", time.Hour, ctx.Err()
	}}
	_, err := cache.get(impatient)
	close(gone)
	require.Error(t, err)
	held, err := cache.get(t.Context())
	require.NoError(t, err)
	assert.Equal(t, "token", held.value)
	assert.Equal(t, 1, fetches)
}
