package limit

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

var perMinute = Rule{Requests: 6, Per: time.Minute}

func admitted(l *Limiter, key Key, rule Rule) (count int) {
	for count < 1000 && l.Take(key, rule) == 0 {
		count++
	}
	return count
}

func TestABurstAndThenASteadyRate(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		l, key := New(1), Key{Action: "save"}
		assert.Equal(t, 6, admitted(l, key, perMinute))
		assert.Equal(t, 10*time.Second, l.Take(key, perMinute), "refusals add nothing to the wait")
		assert.Zero(t, l.Take(Key{Action: "read"}, perMinute))
		assert.Zero(t, l.Take(Key{Action: "save", Caller: [16]byte{1}}, perMinute))
		time.Sleep(20 * time.Second)
		assert.Equal(t, 2, admitted(l, key, perMinute))
		time.Sleep(time.Hour)
		assert.Equal(t, 6, admitted(l, key, perMinute), "idle time is not saved up")
		assert.Equal(t, time.Second, l.Take(key, Rule{Requests: 1, Per: time.Second}), "a shorter rule applies at once")
	})
}

func TestTheFactorScalesRulesButLeavesOneRequest(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		assert.Equal(t, 15, admitted(New(2.5), Key{}, perMinute))
		assert.Equal(t, 1, admitted(New(0.001), Key{}, perMinute))
	})
}

func TestIdleCallersAreForgotten(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		const callers = 5000
		l, kept := New(1), 0
		for _, action := range []string{"earlier", "later"} {
			time.Sleep(time.Minute)
			for i := range callers {
				l.Take(Key{action, [16]byte{byte(i), byte(i >> 8)}}, perMinute)
			}
		}
		for i := range l.shards {
			kept += len(l.shards[i].wholeAt)
		}
		assert.Equal(t, callers, kept)
	})
}
