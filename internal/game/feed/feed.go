// Package feed tells players who are connected, to any process, what has just happened to them.
// Nothing is kept: a client that connects, or is told to resync, reads the present state instead.
package feed

import (
	"log/slog"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/puzpuzpuz/xsync/v4"

	"github.com/guildhall/guildhall/internal/platform/bus"
	"github.com/guildhall/guildhall/internal/platform/id"
)

// Sink is one subscription of one socket.
type Sink interface {
	// Deliver queues JSON bodies, which it shares with other sinks. It never waits.
	Deliver(bodies ...jsontext.Value)
}

// Notice is a body, which has a field "type", for one player.
type Notice[Body any] struct {
	Player id.ID `json:"player"`
	Body   Body  `json:"body"`
}

// Feed is the notifications of one game.
type Feed struct {
	bus   *bus.Bus
	log   *slog.Logger
	topic *bus.Topic[[]Notice[jsontext.Value]]
	sinks *xsync.Map[id.ID, []Sink] // Nobody changes a stored slice.
}

// New returns a feed that nobody listens to.
func New(b *bus.Bus, log *slog.Logger) *Feed {
	f := &Feed{bus: b, log: log, sinks: xsync.NewMap[id.ID, []Sink]()}
	f.topic = bus.Declare(b, "feed", f.deliver)
	b.Watch(f.resync)
	return f
}

// Listen has a player's notifications delivered to the sink, until Leave.
func (f *Feed) Listen(player id.ID, sink Sink) {
	f.sinks.Compute(player, func(sinks []Sink, _ bool) ([]Sink, xsync.ComputeOp) {
		return append(slices.Clip(sinks), sink), xsync.UpdateOp
	})
}

// Leave undoes Listen.
func (f *Feed) Leave(player id.ID, sink Sink) {
	f.sinks.Compute(player, func(sinks []Sink, _ bool) ([]Sink, xsync.ComputeOp) {
		if sinks = slices.DeleteFunc(slices.Clone(sinks), func(each Sink) bool { return each == sink }); len(sinks) == 0 {
			return nil, xsync.DeleteOp
		}
		return sinks, xsync.UpdateOp
	})
}

// Wants reports whether the player may be listening. A hot path asks before it builds a notice.
func (f *Feed) Wants(player id.ID) bool { return f.bus.Linked() || f.hears(player) }

// HasListeners reports whether anyone listens on this process.
func (f *Feed) HasListeners() bool { return f.sinks.Size() > 0 }

func (f *Feed) hears(player id.ID) bool {
	_, listening := f.sinks.Load(player)
	return listening
}

// Send passes on notices of what has been committed.
func Send[Body any](f *Feed, notices []Notice[Body]) {
	if encoded := encode(f, notices, f.Wants); len(encoded) > 0 {
		f.topic.Publish(encoded)
	}
}

// SendHere is Send for news that every process learns by itself.
func SendHere[Body any](f *Feed, notices []Notice[Body]) { f.deliver(encode(f, notices, f.hears)) }

func encode[Body any](f *Feed, notices []Notice[Body], wanted func(id.ID) bool) (encoded []Notice[jsontext.Value]) {
	for _, notice := range notices {
		if !wanted(notice.Player) {
			continue
		}
		if body, err := json.Marshal(notice.Body); err != nil {
			f.log.Error("a notification cannot be encoded", "error", err)
		} else {
			encoded = append(encoded, Notice[jsontext.Value]{notice.Player, body})
		}
	}
	return encoded
}

func (f *Feed) deliver(notices []Notice[jsontext.Value]) {
	for _, notice := range notices {
		sinks, _ := f.sinks.Load(notice.Player)
		for _, sink := range sinks {
			sink.Deliver(notice.Body)
		}
	}
}

func (f *Feed) resync(stage bus.Lapse) {
	if stage == bus.Lasts {
		return
	}
	body := jsontext.Value(`{"type":"resync"}`)
	for _, sinks := range f.sinks.All() {
		for _, sink := range sinks {
			sink.Deliver(body)
		}
	}
}
