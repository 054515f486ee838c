package jobs

import (
	"context"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

func TestEachSubscriberGetsEachCommittedEventOnceInBatches(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	topic, subscribers := NewTopic[int64](q, "scored", 1), map[string]chan []Event[int64]{}
	for _, name := range []string{"rewards", "webhooks"} {
		batches := make(chan []Event[int64], 5)
		subscribers[name] = batches
		topic.Subscribe(Spec{Name: name}, func(_ context.Context, events []Event[int64]) error { batches <- events; return nil })
	}
	a := Event[int64]{ID: id.ID{1}, Player: id.New(), Payload: math.MaxInt64, OccurredAt: gameTime}
	b := Event[int64]{ID: id.ID{2}, Payload: 2, OccurredAt: gameTime}
	c := Event[int64]{ID: id.ID{3}, Payload: 3, OccurredAt: gameTime}
	publish := func(events ...Event[int64]) func(*pg.Tx) error {
		return func(tx *pg.Tx) error { return topic.Publish(t.Context(), tx, events) }
	}

	rollBack(t, q, publish(a, c))
	require.Zero(t, count(t, q, "events")+count(t, q, "river_job"))
	for _, work := range []func(*pg.Tx) error{publish(a, b, a), publish(), publish(b), publish(b, c)} {
		commit(t, q, work)
	}
	require.Equal(t, 4, count(t, q, "river_job"))

	start(t, q)
	for _, batches := range subscribers {
		assert.ElementsMatch(t, [][]Event[int64]{{a, b}, {c}}, [][]Event[int64]{receive(t, batches), receive(t, batches)})
	}
}
