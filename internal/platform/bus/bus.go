// Package bus carries news between the parts of a process and, through Redis, between processes.
//
// One publisher's messages arrive in order, and at most once. When some may not have, watchers are
// told, and read what is true from PostgreSQL.
package bus

import (
	"fmt"
	"sync/atomic"

	"github.com/go-json-experiment/json"
)

// Lapse is a stage of a time in which messages from other processes may be lost.
type Lapse uint8

// The stages. Lasts comes every second. A lapse that was noticed only afterwards has just Ended.
const (
	Began Lapse = iota
	Lasts
	Ended
)

// Bus is one game's bus in one process. Topics and watchers are declared before it is linked.
type Bus struct {
	receivers map[string]func(payload []byte) error
	watchers  []func(Lapse)
	link      atomic.Pointer[link]
}

// New returns a bus that reaches this process alone.
func New() *Bus { return &Bus{receivers: map[string]func([]byte) error{}} }

// Linked reports whether other processes may be listening.
func (b *Bus) Linked() bool { return b.link.Load() != nil }

// Watch has a function called at each stage of a lapse. It must not wait.
func (b *Bus) Watch(watch func(Lapse)) { b.watchers = append(b.watchers, watch) }

// Topic is a kind of message.
type Topic[Message any] struct {
	bus     *Bus
	name    string
	receive func(Message)
}

// Declare adds a topic. Receive gets every message, from any process, and must not wait.
func Declare[Message any](b *Bus, name string, receive func(Message)) *Topic[Message] {
	if b.receivers[name] != nil {
		panic("two topics of the bus are named " + name)
	}
	b.receivers[name] = func(payload []byte) error {
		var message Message
		if err := json.Unmarshal(payload, &message); err != nil {
			return fmt.Errorf("decode a %s message: %w", name, err)
		}
		receive(message)
		return nil
	}
	return &Topic[Message]{b, name, receive}
}

// Publish returns once this process has received the message. It never waits for Redis.
func (t *Topic[Message]) Publish(message Message) {
	t.PublishToOthers(message)
	t.receive(message)
}

// PublishToOthers leaves this process out.
func (t *Topic[Message]) PublishToOthers(message Message) {
	if l := t.bus.link.Load(); l != nil {
		payload, err := json.Marshal(message)
		l.enqueue(letter{t.name, payload}, err)
	}
}
