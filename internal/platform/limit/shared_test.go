package limit

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/platform/rds/redistest"
)

func TestOnlyFloodGuardsStayOutOfRedis(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	l := New(0.001, server.Open("game"))
	l.Take(Key{Action: "guard"}, Rule{Requests: 360_000, Per: time.Hour})
	l.Take(Key{Action: "slower"}, Rule{Requests: 359_999, Per: time.Hour})
	l.Take(Key{Action: "set"}, Rule{Requests: 360_000, Per: time.Hour, Exact: true})
	const nobody = ":00000000000000000000000000000000"
	keys := redistest.Raw(server).Keys(t.Context(), "*").Val()
	assert.ElementsMatch(t, []string{"game:limit:slower" + nobody, "game:limit:set" + nobody}, keys)
	for _, key := range keys {
		assert.Positive(t, redistest.Raw(server).PTTL(t.Context(), key).Val(), "it expires")
	}
}

func TestPeekCountsNothingAndSeesOtherProcesses(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	first, second := New(1, server.Open("game")), New(1, server.Open("game"))
	for range 10 {
		require.Zero(t, first.Peek(Key{}, hourly))
	}
	assert.Equal(t, 6, admitted(first.Take, Key{}, hourly))
	assert.Positive(t, first.Peek(Key{}, hourly))
	assert.Positive(t, second.Peek(Key{}, hourly))
}

func TestGamesCountApart(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	for _, prefix := range []string{"one", "other"} {
		assert.Equal(t, 6, admitted(New(1, server.Open(prefix)).Take, Key{}, hourly))
	}
}

func TestACallerOverTheLimitIsRefusedWithoutRedis(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	first, second := New(1, server.Open("game")), New(1, server.Open("game"))
	require.Equal(t, 6, admitted(first.Take, Key{}, hourly))
	require.Positive(t, second.Take(Key{}, hourly))
	server.Flush()
	assert.Positive(t, first.Take(Key{}, hourly))
	assert.Positive(t, second.Take(Key{}, hourly))
	assert.Zero(t, redistest.Raw(server).DBSize(t.Context()).Val(), "neither asked")
}

func TestWhileRedisFailsEachProcessGoesOnFromItsOwnCount(t *testing.T) {
	t.Parallel()
	for name, fail := range map[string]func(*testing.T, *redistest.Server) (mend func()){
		"down":    func(_ *testing.T, s *redistest.Server) func() { s.Kill(); return s.Revive },
		"stalled": func(_ *testing.T, s *redistest.Server) func() { return s.Stall() },
		"out of memory": func(t *testing.T, s *redistest.Server) func() {
			require.NoError(t, redistest.Raw(s).ConfigSet(t.Context(), "maxmemory", "1").Err())
			return func() { require.NoError(t, redistest.Raw(s).ConfigSet(t.Context(), "maxmemory", "0").Err()) }
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := redistest.Start(t)
			l := New(1, server.Open("game"))
			require.Zero(t, l.Take(Key{}, hourly))
			require.Zero(t, l.Take(Key{}, hourly))
			mend := fail(t, server)
			assert.Equal(t, 4, admitted(l.Take, Key{}, hourly))
			mend()

			other, once, caller := New(1, server.Open("game")), Rule{Requests: 1, Per: time.Hour}, 0
			require.Eventually(t, func() bool {
				caller++
				key := Key{Action: "later", Caller: [16]byte{byte(caller), byte(caller >> 8)}}
				return l.Take(key, once) == 0 && other.Take(key, once) > 0
			}, time.Minute, 10*time.Millisecond, "they count together again")
		})
	}
}
