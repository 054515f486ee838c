package batch

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
)

// request is a key in its tens and a serial number in its units.
type request int

const blocker request = 0

// bench is a group whose first batch is in flight until release, so that later requests queue.
type bench struct {
	*group[request, request]
	gate    chan struct{}
	mu      sync.Mutex
	batches [][]request
	errs    map[request]error
}

func newBench(t *testing.T, size int, run func([]request) error) *bench {
	b := &bench{gate: make(chan struct{}), errs: map[request]error{}}
	b.group, _ = New(Config[request, request]{
		Key:  func(r request) id.ID { return id.ID{byte(r / 10)} },
		Size: func(request) int { return size },
		Run: func(_ context.Context, requests []request) ([]Result[request], error) {
			if requests[0] == blocker {
				<-b.gate
				return make([]Result[request], 1), nil
			}
			b.batches = append(b.batches, requests)
			return Column(requests, func(r request) Result[request] { return Result[request]{Value: -r} }), run(requests)
		},
	}).(*group[request, request])
	b.send(t.Context(), t, blocker)
	return b
}

func (b *bench) send(ctx context.Context, t *testing.T, requests ...request) {
	for _, r := range requests {
		go func() {
			value, err := b.Do(ctx, r)
			b.mu.Lock()
			defer b.mu.Unlock()
			if err != nil {
				b.errs[r] = err
			} else {
				assert.Equal(t, -r, value)
			}
		}()
		synctest.Wait()
	}
}

func (b *bench) release() {
	close(b.gate)
	synctest.Wait()
}

func succeed([]request) error { return nil }

func inBubble(t *testing.T, test func(*testing.T)) {
	t.Parallel()
	synctest.Test(t, test)
}

func TestALoneRequestStartsAtOnce(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		b := newBench(t, 0, succeed)
		b.release()
		b.send(t.Context(), t, 10) // No time passes in the bubble meanwhile.
		assert.Equal(t, [][]request{{10}}, b.batches)
	})
}

func TestWaitingRequestsShareABatchSortedByKeyWithEachKeyOnce(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		b := newBench(t, 0, succeed)
		b.send(t.Context(), t, 30, 13, 11, 20, 12, 31)
		b.release()
		assert.Equal(t, [][]request{{13, 20, 30}, {11, 31}, {12}}, b.batches)
		assert.Empty(t, b.errs)
	})
}

func TestABatchIsBoundedInBytes(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		b := newBench(t, maxBytes/2, succeed)
		b.send(t.Context(), t, 10, 20, 30)
		b.release()
		assert.Equal(t, [][]request{{10, 20}, {30}}, b.batches)
		assert.Zero(t, b.queuedBytes+b.busyBytes)
	})
}

func TestABadRequestFailsAlone(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		refused := errors.New("refused")
		b := newBench(t, 0, func(requests []request) error {
			if slices.Contains(requests, 50) {
				panic("broken")
			}
			if slices.Contains(requests, 20) {
				return refused
			}
			return nil
		})
		b.send(t.Context(), t, 10, 20, 30, 40, 50, 60)
		b.release()
		assert.Len(t, b.errs, 2)
		require.ErrorIs(t, b.errs[20], refused)
		require.ErrorContains(t, b.errs[50], "panic in a batch: broken")
	})
}

func TestABatchOfUnknownOutcomeIsNotRunAgain(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		b := newBench(t, 0, func([]request) error { return io.ErrUnexpectedEOF })
		b.send(t.Context(), t, 10, 20)
		b.release()
		assert.Len(t, b.batches, 1)
		assert.True(t, fault.Is(b.errs[10], "unavailable") && fault.Is(b.errs[20], "unavailable"))
	})
}

func TestOnlyQueuedRequestsAreDroppedAtTheirDeadline(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		b := newBench(t, 1, func([]request) error { time.Sleep(2 * time.Second); return nil })
		b.send(ctx, t, 10, 11)
		b.send(t.Context(), t, 12)
		b.release()
		time.Sleep(time.Minute)
		synctest.Wait()
		assert.Equal(t, [][]request{{10}, {12}}, b.batches)
		assert.Len(t, b.errs, 1)
		assert.True(t, fault.Is(b.errs[11], "unavailable"))
		assert.Zero(t, b.queuedBytes+b.busyBytes)
	})
}

func TestAFullQueueRefusesAtOnce(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		b := newBench(t, 0, succeed)
		for i := range maxQueued {
			queued := &call[request, request]{request: 10, key: id.ID{byte(i), byte(i >> 8)}}
			queued.done.Add(1)
			b.enqueue(queued)
		}
		_, err := b.Do(t.Context(), 20)
		assert.True(t, fault.Is(err, "unavailable"))
		b.release()
		assert.Len(t, slices.Concat(b.batches...), maxQueued)
		assert.Len(t, b.batches[0], maxRequests)
	})
}

func TestCallersBeyondTheMostWaitingAreToldWhenToReturn(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		b := newBench(t, 0, succeed)
		b.config.MostWaiting = 2
		b.send(t.Context(), t, 10, 20, 30)
		assert.Equal(t, map[request]error{30: &fault.Error{Kind: fault.RateLimited, Code: "overloaded", Message: "too many are waiting", RetryAfter: time.Second}}, b.errs)
		b.release()
		assert.Equal(t, [][]request{{10, 20}}, b.batches)
	})
}

func TestASecondWorkerStartsOnlyForALargeBacklog(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		var started atomic.Int32
		gate := make(chan struct{})
		group := New(Config[int, int]{
			Workers: 2, Size: func(size int) int { return size },
			Run: func(_ context.Context, requests []int) ([]Result[int], error) {
				started.Add(1)
				<-gate
				return make([]Result[int], len(requests)), nil
			},
		})
		for _, step := range []struct{ size, inFlight int }{{1, 1}, {1, 1}, {maxBytes, 2}, {maxBytes, 2}} {
			go func() { _, _ = group.Do(t.Context(), step.size) }()
			synctest.Wait()
			assert.EqualValues(t, step.inFlight, started.Load())
		}
		close(gate)
	})
}

func TestMissingResultsAreAnError(t *testing.T) {
	t.Parallel()
	group := New(Config[int, int]{Run: func(context.Context, []int) ([]Result[int], error) { return nil, nil }})
	_, err := group.Do(t.Context(), 1)
	assert.ErrorContains(t, err, "gave 0 results")
}

func TestDistinctKeepsOrderAndItsInput(t *testing.T) {
	t.Parallel()
	values := []int{3, 1, 3, 2, 1}
	assert.Equal(t, []int{3, 1, 2}, Distinct(values))
	assert.Equal(t, []int{3, 1, 3, 2, 1}, values)
}

func TestCulpritsFailAndTheRestRunOnceMore(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t, 0, func(requests []request) error {
			if slices.Contains(requests, 20) {
				return Culprits{{2}: assert.AnError, {4}: assert.AnError}
			}
			return nil
		})
		b.send(t.Context(), t, 10, 20, 30, 40, 50)
		b.release()
		assert.Equal(t, [][]request{{10, 20, 30, 40, 50}, {10, 30, 50}}, b.batches)
		assert.Equal(t, map[request]error{20: assert.AnError, 40: assert.AnError}, b.errs)
	})
}

func TestALargeRequestHoldsUpOnlyItsOwnKey(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		gate, done := make(chan struct{}), make(chan request, 3)
		group := New(Config[request, request]{
			Workers: 2, Key: func(r request) id.ID { return id.ID{byte(r / 10)} },
			Size: func(r request) int { return map[request]int{10: 8 * maxBytes}[r] },
			Run: func(_ context.Context, requests []request) ([]Result[request], error) {
				if slices.Contains(requests, 10) {
					<-gate
				}
				return make([]Result[request], len(requests)), nil
			},
		})
		for _, r := range []request{10, 11, 20} {
			go func() {
				_, _ = group.Do(t.Context(), r)
				done <- r
			}()
			synctest.Wait()
		}
		assert.Equal(t, request(20), <-done)
		assert.Empty(t, done)
		close(gate)
		assert.ElementsMatch(t, []request{10, 11}, []request{<-done, <-done})
	})
}
