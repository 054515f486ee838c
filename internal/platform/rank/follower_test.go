package rank_test

import (
	"bytes"
	"context"
	"log/slog"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/rank"
	"github.com/guildhall/guildhall/internal/platform/rds/redistest"
)

// model is a Source.
type model struct {
	mu   sync.Mutex
	keys map[id.ID]rank.Key
	log  []rank.Entry
	// scanning, if set, is called before each chunk of a rebuild in Redis, and may fail it.
	scanning func(after id.ID) error
}

func newModel(players int) *model {
	m := &model{keys: map[id.ID]rank.Key{}, log: []rank.Entry{{Position: rank.Position{Seq: 1, Mark: rand.Int64()}}}}
	for n := range players {
		m.keys[player(n+1)] = rank.NewKey(player(n+1), rank.Field{Value: int64(n % 50)})
	}
	return m
}

func (m *model) Head(context.Context) (rank.Position, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.log[len(m.log)-1].Position, nil
}

func (m *model) Log(_ context.Context, seq int64, most int) ([]rank.Entry, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	from := slices.DeleteFunc(slices.Clone(m.log), func(e rank.Entry) bool { return e.Seq < seq })
	return from[:min(most, len(from))], nil
}

func (m *model) KeysOf(_ context.Context, players []id.ID) (keys []rank.Key, _ error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, player := range players {
		if key := m.keys[player]; key != nil {
			keys = append(keys, key)
		}
	}
	return keys, nil
}

func (m *model) KeysAfter(ctx context.Context, after id.ID, most int) ([]rank.Key, error) {
	m.mu.Lock()
	players := slices.DeleteFunc(slices.SortedFunc(maps.Keys(m.keys), id.Compare), func(p id.ID) bool { return id.Compare(p, after) <= 0 })
	scanning := m.scanning
	keys := make([]rank.Key, min(most, len(players)))
	for i := range keys {
		keys[i] = m.keys[players[i]]
	}
	m.mu.Unlock()
	if scanning != nil && most < 1000 {
		return keys, scanning(after)
	}
	return keys, ctx.Err()
}

// change commits a new key for a player, or with a nil one their removal.
func (m *model) change(player id.ID, key rank.Key) rank.Update {
	m.mu.Lock()
	defer m.mu.Unlock()
	last := m.log[len(m.log)-1].Position
	update := rank.Update{From: rank.State{Position: last}, To: rank.State{Position: rank.Position{Seq: last.Seq + 1, Mark: rand.Int64()}}}
	if m.keys[player] = key; key == nil {
		delete(m.keys, player)
		update.Removed = []id.ID{player}
	} else {
		update.Put = []rank.Key{key}
	}
	m.log = append(m.log, rank.Entry{Position: update.To.Position, Players: []id.ID{player}})
	return update
}

func (m *model) edit(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
}

func (m *model) matches(t *testing.T, answers []rank.Answer, err error) {
	t.Helper()
	require.NoError(t, err)
	m.mu.Lock()
	defer m.mu.Unlock()
	require.Equal(t, len(m.keys), answers[0].Keys.Len())
	for i, key := range slices.SortedFunc(maps.Values(m.keys), func(a, b rank.Key) int { return bytes.Compare(a, b) }) {
		if !bytes.Equal(key, answers[0].Keys.At(i)) {
			t.Fatalf("rank %d is %x, want %x", i+1, answers[0].Keys.At(i), key)
		}
	}
}

func everyone() rank.Query { return rank.Range(1, 1_000_000) }

// process is one follower, with metrics of its own.
type process struct {
	*rank.Follower
	t       *testing.T
	source  *model
	metrics *prometheus.Registry
}

func follow(t *testing.T, server *redistest.Server, source *model) process {
	t.Helper()
	metrics := prometheus.NewRegistry()
	monitor := rank.NewMonitor(slog.New(slog.DiscardHandler), promauto.With(metrics))
	return process{rank.NewFollower(source, rank.NewRedis(server.Open("game"), "b", 1), monitor), t, source, metrics}
}

func (p process) count(metric string) (count float64) {
	families, err := p.metrics.Gather()
	require.NoError(p.t, err)
	for _, family := range families {
		if family.GetName() == metric {
			count = family.GetMetric()[0].GetCounter().GetValue()
		}
	}
	return count
}

// agrees checks every rank, and reports whether they came from Redis.
func (p process) agrees() bool {
	before := p.count("rank_fallback_reads_total")
	answers, err := p.Ask(p.t.Context(), everyone())
	p.source.matches(p.t, answers, err)
	return p.count("rank_fallback_reads_total") == before
}

func (p process) returnsToRedis() {
	p.t.Helper()
	require.Eventually(p.t, p.agrees, time.Minute, 20*time.Millisecond)
}

func TestFollowersMatchTheirSourceThroughAnyMishap(t *testing.T) {
	t.Parallel()
	const players = 700 // More than one chunk.
	server, source, random := redistest.Start(t), newModel(players), rand.New(rand.NewPCG(3, 4))
	processes := []process{follow(t, server, source), follow(t, server, source)}
	var late []rank.Update
	write := func() rank.Update {
		who := player(1 + random.IntN(players))
		if random.IntN(6) == 0 {
			return source.change(who, nil)
		}
		return source.change(who, rank.NewKey(who, rank.Field{Value: random.Int64N(50)}))
	}
	play := func() {
		for range 20 {
			switch p := processes[random.IntN(2)]; random.IntN(4) {
			case 0:
				late = append(late, write())
			case 1:
				if len(late) > 0 {
					_, err := p.AskAfter(t.Context(), late[random.IntN(len(late))])
					require.NoError(t, err)
				}
				p.agrees()
			default:
				answers, err := p.AskAfter(t.Context(), write(), everyone())
				source.matches(t, answers, err)
			}
		}
	}
	settle := func() {
		processes[0].returnsToRedis()
		processes[1].returnsToRedis()
	}
	mishaps := []func(){
		server.Flush,
		func() { server.Save(); play(); server.Restart() },
		func() { server.Kill(); play(); server.Revive() },
		func() { redistest.Raw(server).Del(t.Context(), "game:rank:b:order") },
		func() { redistest.Raw(server).Del(t.Context(), "game:rank:b:players") },
		func() { // The log is pruned past the index.
			write()
			write()
			source.edit(func() { source.log = source.log[len(source.log)-1:] })
		},
		func() { // The source is restored, and comes as far again by other changes.
			keys, log := maps.Clone(source.keys), slices.Clone(source.log)
			write()
			settle()
			source.edit(func() { source.keys, source.log, late = keys, log, nil })
			write()
		},
		func() { // The source is restored, and stays behind the index.
			keys, log := maps.Clone(source.keys), slices.Clone(source.log)
			play()
			source.edit(func() { source.keys, source.log, late = keys, log, nil })
		},
	}
	for _, i := range random.Perm(len(mishaps)) {
		settle()
		mishaps[i]()
		processes[i%2].agrees()
		play()
	}
	settle()
	for _, key := range redistest.Raw(server).Keys(t.Context(), "*").Val() {
		assert.Regexp(t, "^game:", key)
		assert.Positive(t, redistest.Raw(server).PTTL(t.Context(), key).Val(), key)
	}
}

func TestAnotherProcessFinishesARebuildDuringWhichKeysChanged(t *testing.T) {
	t.Parallel()
	server, source := redistest.Start(t), newModel(2000)
	first, second := follow(t, server, source), follow(t, server, source)
	reached, dead := make(chan struct{}), make(chan struct{})
	defer close(dead)
	source.scanning = func(after id.ID) error {
		if after != player(1024) {
			return nil
		}
		close(reached)
		<-dead
		return context.Canceled
	}
	assert.False(t, first.agrees())
	<-reached
	var resumedAt []id.ID
	source.edit(func() {
		source.scanning = func(after id.ID) error {
			source.edit(func() { resumedAt = append(resumedAt, after) })
			return nil
		}
	})
	source.change(player(1), nil)
	source.change(player(2), rank.NewKey(player(2), rank.Field{Value: -1}))
	assert.False(t, second.agrees(), "half an index is not read")

	redistest.Raw(server).Del(t.Context(), "game:rank:b:repairer") // As when the claim runs out.
	second.returnsToRedis()
	assert.Zero(t, second.count("rank_rebuilds_total"))
	source.edit(func() { assert.NotContains(t, resumedAt, player(512)) })
}

func TestAStalledOrFullRedisFailsNoQuestion(t *testing.T) {
	t.Parallel()
	server, source := redistest.Start(t), newModel(10)
	p := follow(t, server, source)
	assert.True(t, p.agrees(), "a small index is built on the spot")

	resume := server.Stall()
	source.change(player(1), nil)
	assert.False(t, p.agrees())
	resume()
	p.returnsToRedis()

	require.NoError(t, redistest.Raw(server).ConfigSet(t.Context(), "maxmemory", "1").Err())
	source.change(player(2), rank.NewKey(player(2), rank.Field{Value: 99}))
	assert.False(t, p.agrees())
	require.NoError(t, redistest.Raw(server).ConfigSet(t.Context(), "maxmemory", "0").Err())
	p.returnsToRedis()
	assert.InDelta(t, 1, p.count("rank_rebuilds_total"), 0, "both times the log was enough")
}

func TestAQuietProcessDoesNotLoadTheSourceForAnOldFailure(t *testing.T) {
	t.Parallel()
	server, source := redistest.Start(t), newModel(600)
	quiet, busy := follow(t, server, source), follow(t, server, source)
	redistest.Raw(server).Set(t.Context(), "game:rank:b:repairer", "another", 0)
	assert.False(t, quiet.agrees())
	assert.False(t, busy.agrees())

	redistest.Raw(server).Del(t.Context(), "game:rank:b:repairer")
	busy.returnsToRedis()
	quiet.Idle()
	assert.True(t, quiet.agrees())
}
