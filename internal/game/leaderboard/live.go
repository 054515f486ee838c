package leaderboard

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/game"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg"
	"github.com/guildhall/guildhall/internal/platform/rank"
)

const (
	keyFields   = 2 // The score, and when it was reached.
	loadChunk   = 50_000
	loadTimeout = 10 * time.Minute
)

// live is the scores of a running period, and the rank index that mirrors them.
type live struct {
	frame       game.Frame
	period      int64
	descending  bool
	keep        Keep
	submissions *batch.Group[submission, taken]
	lastStamp   atomic.Int64

	// writing is held from before a write until the index shows it, and during a load. So the
	// index takes changes in commit order, and misses none.
	writing sync.Mutex
	index   atomic.Pointer[rank.Index]
	// hidden has the scores of the players whom a ban keeps out of the index.
	hidden atomic.Pointer[rank.Index]
	hides  func(id.ID) bool
}

func newLive(frame game.Frame, period int64, rules *Rules, hides func(id.ID) bool) *live {
	l := &live{frame: frame, hides: hides, period: period, descending: rules.descending(), keep: rules.Keep}
	l.submissions = batch.New(batch.Config[submission, taken]{Run: l.submitBatch, Key: func(s submission) id.ID { return s.Player }})
	return l
}

// ranks returns the index, loading it if need be.
func (l *live) ranks(ctx context.Context) (*rank.Index, error) {
	if index := l.index.Load(); index != nil {
		return index, nil
	}
	l.writing.Lock()
	defer l.writing.Unlock()
	return l.load(ctx)
}

func (l *live) forget() {
	l.writing.Lock()
	defer l.writing.Unlock()
	l.index.Store(nil)
}

// change is a write in progress. Its end must be called, with the write's outcome.
type change struct {
	live    *live
	index   *rank.Index
	put     []rank.Key
	removed []id.ID
}

func (l *live) begin(ctx context.Context) (*change, error) {
	l.writing.Lock()
	index, err := l.load(ctx)
	if err != nil {
		l.writing.Unlock()
		return nil, err
	}
	return &change{live: l, index: index}, nil
}

func (c *change) end(outcome pg.Outcome) {
	defer c.live.writing.Unlock()
	c.apply(outcome)
}

func (c *change) apply(outcome pg.Outcome) {
	switch outcome {
	case pg.Committed:
		c.live.place(c.index, c.put)
		for _, player := range c.removed {
			c.index.Remove(player)
			c.live.hidden.Load().Remove(player)
		}
	case pg.InDoubt:
		c.live.index.Store(nil)
	case pg.RolledBack:
	}
}

// place puts each key into the index or among the hidden ones. It needs the writing lock.
func (l *live) place(index *rank.Index, keys []rank.Key) {
	hidden := l.hidden.Load()
	index.Put(slices.DeleteFunc(keys, func(key rank.Key) bool {
		if !l.hides(key.Player()) {
			hidden.Remove(key.Player())
			return false
		}
		hidden.Put(key)
		index.Remove(key.Player())
		return true
	})...)
}

// keyOf returns a player's key, hidden or not, or nil.
func (l *live) keyOf(index *rank.Index, player id.ID) rank.Key {
	if key := index.Get(player); key != nil {
		return key
	}
	return l.hidden.Load().Get(player)
}

// amend runs change on the index, unless there is none: the next load reads the present state.
func (l *live) amend(change func(*rank.Index)) {
	l.writing.Lock()
	defer l.writing.Unlock()
	if index := l.index.Load(); index != nil {
		change(index)
	}
}

// load needs the writing lock.
func (l *live) load(ctx context.Context) (*rank.Index, error) {
	if index := l.index.Load(); index != nil {
		return index, nil
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	// A large board may take longer than the request that happens to need it first.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), loadTimeout)
	defer cancel()
	q := db.New(l.frame.DB.Batch)
	// A write whose outcome was in doubt has committed or failed by the time this returns.
	if _, err := q.PeriodLock(ctx, l.period); err != nil {
		return nil, fmt.Errorf("wait for score writes: %w", err)
	}
	index := rank.NewIndex(keyFields)
	l.hidden.Store(rank.NewIndex(keyFields))
	for after := (id.ID{}); ; {
		rows, err := q.ScoresList(ctx, db.ScoresListParams{PeriodID: l.period, After: after, Most: loadChunk})
		if err != nil {
			return nil, fmt.Errorf("load scores: %w", err)
		}
		l.place(index, batch.Column(rows, func(row db.ScoresListRow) rank.Key { return l.key(row.PlayerID, row.Score, row.ReachedUs) }))
		if len(rows) < loadChunk {
			l.index.Store(index)
			return index, nil
		}
		after = rows[len(rows)-1].PlayerID
	}
}

func (l *live) key(player id.ID, score, reachedUs int64) rank.Key {
	return rank.NewKey(player, rank.Field{Value: score, Descending: l.descending}, rank.Field{Value: reachedUs})
}

// stamp returns the time in microseconds, and never the same one twice.
func (l *live) stamp() int64 {
	now := l.frame.Clock.Now().UnixMicro()
	for {
		last := l.lastStamp.Load()
		if next := max(now, last+1); l.lastStamp.CompareAndSwap(last, next) {
			return next
		}
	}
}
