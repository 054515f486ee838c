package limit

import (
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/platform/rds"
	"github.com/guildhall/guildhall/internal/platform/rds/redistest"
)

// hourly is slow enough that the time a test takes earns nothing.
var hourly = Rule{Requests: 6, Per: 6 * time.Hour}

type takeFunc func(Key, Rule) time.Duration

func admitted(take takeFunc, key Key, rule Rule) (count int) {
	for count < 1000 && take(key, rule) == 0 {
		count++
	}
	return count
}

// deployment is a game's processes, which take turns, and a way to let their time pass.
type deployment struct {
	t       *testing.T
	redis   *redistest.Server
	pick    func() *Limiter
	skipped atomic.Int64
}

func (d *deployment) take(key Key, rule Rule) time.Duration { return d.pick().Take(key, rule) }

func (d *deployment) process(factor float64, client *rds.Client) *Limiter {
	l := New(factor, client)
	elapsed := l.elapsed
	l.elapsed = func() time.Duration { return elapsed() + time.Duration(d.skipped.Load()) }
	return l
}

// skip moves the instants in Redis back, since its clock cannot be moved on.
func (d *deployment) skip(span time.Duration) {
	d.skipped.Add(int64(span))
	if d.redis != nil {
		for _, key := range redistest.Raw(d.redis).Keys(d.t.Context(), "*").Val() {
			require.NoError(d.t, redistest.Raw(d.redis).DecrBy(d.t.Context(), key, span.Microseconds()).Err())
		}
	}
}

func eachDeployment(t *testing.T, factor float64, test func(*testing.T, *deployment)) {
	t.Helper()
	for name, build := range map[string]func(*deployment){
		"one process": func(d *deployment) {
			only := d.process(factor, nil)
			d.pick = func() *Limiter { return only }
		},
		"two processes": func(d *deployment) {
			d.redis = redistest.Start(d.t)
			both, turn := [2]*Limiter{d.process(factor, d.redis.Open("game")), d.process(factor, d.redis.Open("game"))}, new(atomic.Int64)
			d.pick = func() *Limiter { return both[turn.Add(1)%2] }
		},
		"only Redis remembers": func(d *deployment) {
			d.redis = redistest.Start(d.t)
			client := d.redis.Open("game")
			d.pick = func() *Limiter { return d.process(factor, client) }
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := &deployment{t: t}
			build(d)
			test(t, d)
		})
	}
}

func TestABurstAndThenASteadyRate(t *testing.T) {
	t.Parallel()
	eachDeployment(t, 1, func(t *testing.T, d *deployment) {
		key := Key{Action: "save"}
		assert.Equal(t, 6, admitted(d.take, key, hourly))
		for range 3 {
			assert.InDelta(t, 1, d.take(key, hourly).Hours(), 0.2, "refusals add nothing to the wait")
		}
		assert.Zero(t, d.take(Key{Action: "read"}, hourly))
		assert.Zero(t, d.take(Key{Action: "save", Caller: [16]byte{1}}, hourly))
		d.skip(2 * time.Hour)
		assert.Equal(t, 2, admitted(d.take, key, hourly))
		d.skip(100 * time.Hour)
		assert.Equal(t, 6, admitted(d.take, key, hourly), "idle time is not saved up")
		shorter := Rule{Requests: 1, Per: time.Minute}
		assert.Equal(t, time.Minute, d.take(key, shorter), "a shorter rule applies at once")
		assert.Positive(t, d.take(key, shorter))
		d.skip(time.Minute)
		assert.Zero(t, d.take(key, shorter))
	})
}

func TestTheFactorScalesRules(t *testing.T) {
	t.Parallel()
	eachDeployment(t, 2.5, func(t *testing.T, d *deployment) { assert.Equal(t, 15, admitted(d.take, Key{}, hourly)) })
}

func TestTheFactorLeavesOneRequest(t *testing.T) {
	t.Parallel()
	eachDeployment(t, 0.001, func(t *testing.T, d *deployment) { assert.Equal(t, 1, admitted(d.take, Key{}, hourly)) })
}

func TestConcurrentRequestsGetExactlyTheAllowance(t *testing.T) {
	t.Parallel()
	eachDeployment(t, 1, func(t *testing.T, d *deployment) {
		var callers sync.WaitGroup
		var passed [2]atomic.Int64
		for i := range 200 {
			callers.Go(func() {
				if d.take(Key{Caller: [16]byte{byte(i % 2)}}, Rule{Requests: 37, Per: 24 * time.Hour}) == 0 {
					passed[i%2].Add(1)
				}
			})
		}
		callers.Wait()
		assert.Equal(t, []int64{37, 37}, []int64{passed[0].Load(), passed[1].Load()})
	})
}

func TestIdleCallersAreForgotten(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		const callers = 5000
		l, kept := New(1, nil), 0
		for _, action := range []string{"earlier", "later"} {
			time.Sleep(time.Hour)
			for i := range callers {
				l.Take(Key{action, [16]byte{byte(i), byte(i >> 8)}}, hourly)
			}
		}
		for i := range l.local.shards {
			kept += len(l.local.shards[i].wholeAt)
		}
		assert.Equal(t, callers, kept)
	})
}

func BenchmarkTakeInOneProcess(b *testing.B) {
	l := New(1, nil)
	for i := 0; b.Loop(); i++ {
		l.Take(Key{"save", [16]byte{byte(i)}}, Rule{Requests: 1000, Per: time.Second})
	}
}
