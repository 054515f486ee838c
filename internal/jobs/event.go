package jobs

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

// Event is something that happened.
type Event[Payload any] struct {
	// ID must come from what happened (see id.Derive): an event is published once per ID.
	ID      id.ID
	Player  id.ID
	Payload Payload
	// OccurredAt is set by Publish.
	OccurredAt time.Time
}

// Topic is a type of event.
type Topic[Payload any] struct {
	queue       *Queue
	name        string
	version     int32
	subscribers []*Job[[]id.ID]
}

// Relay passes events on to those who subscribe while the game runs.
type Relay interface {
	Wants(topic string) bool
	// Pass runs in the transaction that publishes the events.
	Pass(ctx context.Context, tx *pg.Tx, topic string, events []id.ID) error
}

// Topics returns the name of every type of event.
func (q *Queue) Topics() []string { return q.topics }

// NewTopic declares a type of event. Raise version when the meaning of Payload changes.
func NewTopic[Payload any](q *Queue, name string, version int32) *Topic[Payload] {
	q.topics = append(q.topics, name)
	return &Topic[Payload]{queue: q, name: name, version: version}
}

// Wanted reports whether anyone subscribes. A hot path asks before it pays for publishing.
func (t *Topic[Payload]) Wanted() bool {
	return len(t.subscribers) > 0 || slices.ContainsFunc(t.queue.Relays, func(relay Relay) bool { return relay.Wants(t.name) })
}

// Publish stores events in the transaction that caused them, with one job for each subscriber.
func (t *Topic[Payload]) Publish(ctx context.Context, tx *pg.Tx, events []Event[Payload]) error {
	if len(events) == 0 {
		return nil
	}
	rows := db.EventsInsertParams{Type: t.name, Version: t.version, OccurredAt: t.queue.clock.Now()}
	for _, event := range events {
		payload, err := json.Marshal(event.Payload)
		if err != nil {
			return fmt.Errorf("encode a %s event: %w", t.name, err)
		}
		rows.IDs = append(rows.IDs, event.ID)
		rows.Players = append(rows.Players, event.Player)
		rows.Payloads = append(rows.Payloads, payload)
	}
	fresh, err := db.New(tx).EventsInsert(ctx, rows)
	if err != nil {
		return fmt.Errorf("store %s events: %w", t.name, err)
	}
	if len(fresh) == 0 {
		return nil
	}
	for _, subscriber := range t.subscribers {
		if err := subscriber.Enqueue(ctx, tx, fresh); err != nil {
			return err
		}
	}
	for _, relay := range t.queue.Relays {
		if !relay.Wants(t.name) {
			continue
		}
		if err := relay.Pass(ctx, tx, t.name, fresh); err != nil {
			return err
		}
	}
	return nil
}

// Subscribe has handle called with each published batch, at least once.
func (t *Topic[Payload]) Subscribe(spec Spec, handle func(context.Context, []Event[Payload]) error) {
	t.subscribers = append(t.subscribers, Declare(t.queue, spec, func(ctx context.Context, ids []id.ID) error {
		rows, err := db.New(t.queue.pool).EventsGet(ctx, ids)
		if err != nil {
			return fmt.Errorf("read %s events: %w", t.name, err)
		}
		events := make([]Event[Payload], len(rows))
		for i, row := range rows {
			events[i] = Event[Payload]{ID: row.ID, Player: row.PlayerID, OccurredAt: row.OccurredAt}
			if err := json.Unmarshal(row.Payload, &events[i].Payload); err != nil {
				return fmt.Errorf("decode event %s: %w", row.ID, err)
			}
		}
		return handle(ctx, events)
	}))
}
