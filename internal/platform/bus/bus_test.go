package bus

import (
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/platform/rds"
	"github.com/guildhall/guildhall/internal/platform/rds/redistest"
)

type note struct {
	Author, Number int
	Text           string
}

// process is a bus with one topic, and all that it has been told.
type process struct {
	t      *testing.T
	bus    *Bus
	notes  *Topic[note]
	redis  *rds.Client
	unlink func()

	mu       sync.Mutex
	received []note
	stages   []Lapse
}

func newProcess(t *testing.T) *process {
	t.Helper()
	p := &process{t: t, bus: New()}
	p.notes = Declare(p.bus, "notes", func(n note) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.received = append(p.received, n)
	})
	p.bus.Watch(func(stage Lapse) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.stages = append(p.stages, stage)
	})
	return p
}

func (p *process) join(server *redistest.Server, prefix string) *process {
	p.redis = server.Open(prefix)
	p.unlink = sync.OnceFunc(p.bus.Link(p.t.Context(), p.redis, slog.New(slog.DiscardHandler), promauto.With(nil)))
	p.t.Cleanup(p.unlink)
	return p
}

func (p *process) told() ([]note, []Lapse) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.received), slices.Clone(p.stages)
}

func (p *process) await(count int) (notes []note) {
	p.t.Helper()
	eventually(p.t, func() bool {
		notes, _ = p.told()
		return len(notes) >= count
	})
	return notes
}

func eventually(t *testing.T, happened func() bool) {
	t.Helper()
	require.Eventually(t, happened, time.Minute, 5*time.Millisecond)
}

func eachBus(t *testing.T, test func(t *testing.T, from, to *process)) {
	t.Helper()
	t.Run("in one process", func(t *testing.T) {
		t.Parallel()
		only := newProcess(t)
		test(t, only, only)
	})
	t.Run("through Redis", func(t *testing.T) {
		t.Parallel()
		server := redistest.Start(t)
		test(t, newProcess(t).join(server, "game"), newProcess(t).join(server, "game"))
	})
}

func TestEachPublishersMessagesArriveOnceAndInOrder(t *testing.T) {
	t.Parallel()
	eachBus(t, func(t *testing.T, from, to *process) {
		const authors, each = 4, 1000
		var publishers sync.WaitGroup
		for author := range authors {
			publishers.Go(func() {
				for number := range each {
					from.notes.Publish(note{author, number, strings.Repeat("字", 100)})
				}
			})
		}
		publishers.Wait()
		own, _ := from.told()
		assert.Len(t, own, authors*each, "the publisher's process has them when Publish returns")
		var next [authors]int
		for _, n := range to.await(authors * each) {
			require.Equal(t, next[n.Author], n.Number)
			next[n.Author]++
		}
	})
}

func TestAMessageArrivesWholeOnItsOwnTopic(t *testing.T) {
	t.Parallel()
	eachBus(t, func(t *testing.T, from, to *process) {
		large := note{Number: 1<<63 - 1, Text: strings.Repeat("\x00\"😀", maxParcelBytes)}
		(&Topic[note]{from.bus, "of a later release", func(note) {}}).Publish(note{})
		from.notes.Publish(large)
		assert.Equal(t, []note{large}, to.await(1))
	})
}

func TestPublishToOthersLeavesThePublisherOut(t *testing.T) {
	t.Parallel()
	eachBus(t, func(t *testing.T, from, to *process) {
		from.notes.PublishToOthers(note{Number: 1})
		if assert.Equal(t, from != to, from.bus.Linked()); from != to {
			to.await(1)
		}
		to.notes.Publish(note{Number: 2})
		assert.Equal(t, []note{{Number: 2}}, from.await(1))
	})
}

func TestAGameKeepsToItsPrefix(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	ours, peer, theirs := newProcess(t).join(server, "ours"), newProcess(t).join(server, "ours"), newProcess(t).join(server, "theirs")
	theirs.notes.Publish(note{Text: "theirs"})
	eventually(t, func() bool { return redistest.Raw(server).DBSize(t.Context()).Val() == 3 })
	for _, key := range redistest.Raw(server).Keys(t.Context(), "*").Val() {
		assert.Regexp(t, "^(ours|theirs):", key)
	}
	assert.ElementsMatch(t, []string{"ours:bus", "theirs:bus"}, redistest.Raw(server).PubSubChannels(t.Context(), "*").Val())
	theirs.unlink() // All that it had to send is sent.
	peer.notes.Publish(note{Text: "ours"})
	assert.Equal(t, []note{{Text: "ours"}}, ours.await(1))
}
