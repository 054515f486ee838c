package rank

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/guildhall/guildhall/internal/platform/batch"
)

const (
	// redisChunk keeps a script within a few milliseconds.
	redisChunk = 512
	// nearEntries is how far behind Redis may be for requests to wait while it catches up.
	nearEntries = 256
	// A batch weighs at most 1 MiB, which these make about 500 lookups or 4,000 listed keys.
	lookupWeight, listedWeight = 2048, 256
)

var errUnready = errors.New("the index in Redis is not ready")

// Monitor is where a game's followers report.
type Monitor struct {
	log                 *slog.Logger
	fallbacks, rebuilds prometheus.Counter
}

// NewMonitor declares the metrics.
func NewMonitor(log *slog.Logger, metrics promauto.Factory) Monitor {
	return Monitor{
		log:       log,
		fallbacks: metrics.NewCounter(prometheus.CounterOpts{Name: "rank_fallback_reads_total", Help: "Reads of ranks that were answered from PostgreSQL, for want of the index in Redis."}),
		rebuilds:  metrics.NewCounter(prometheus.CounterOpts{Name: "rank_rebuilds_total", Help: "Rank indexes that this process began to build in Redis."}),
	}
}

// Follower answers from an index in Redis, and keeps it in step with its source. An answer counts
// every change that was made before the question, whichever process made it and whatever became of Redis.
type Follower struct {
	source    Source
	shared    *Redis
	standby   *standby
	monitor   Monitor
	questions batch.Group[question, []Answer]

	// unready keeps requests away from Redis, which may be stalled, until a repair has succeeded.
	unready, repairing atomic.Bool
	repairedAt         atomic.Pointer[time.Time]
}

type question struct {
	queries []Query
	// made is the change that the asker has just made, or nil.
	made *Update
}

// NewFollower returns a follower, whose goroutines live only while there is work.
func NewFollower(source Source, shared *Redis, monitor Monitor) *Follower {
	f := &Follower{source: source, shared: shared, standby: &standby{source: source, fields: shared.fields, keep: standbyFor}, monitor: monitor}
	f.questions = batch.New(batch.Config[question, []Answer]{Run: f.answerBatch, Size: question.weight})
	return f
}

// NewLocalFollower returns a follower whose index is in this process, until it goes unused for as long as logs last.
func NewLocalFollower(source Source, fields int) *Follower {
	f := &Follower{source: source, standby: &standby{source: source, fields: fields, keep: loadTimeout}}
	f.questions = batch.New(batch.Config[question, []Answer]{Run: f.answerBatch, Size: question.weight})
	return f
}

// Ask returns an answer to each query. Answers may be shared: never change one.
func (f *Follower) Ask(ctx context.Context, queries ...Query) ([]Answer, error) {
	return f.questions.Do(ctx, question{queries: queries})
}

// AskAfter is Ask for one who has just committed a change, and so spares the source two reads.
func (f *Follower) AskAfter(ctx context.Context, made Update, queries ...Query) ([]Answer, error) {
	return f.questions.Do(ctx, question{queries, &made})
}

func (q question) weight() (weight int) {
	for _, query := range q.queries {
		if query.from == 0 {
			weight += lookupWeight + 2*query.count*listedWeight
		} else if query.from > 1 { // Those who read from the top mostly share one answer.
			weight += query.count * listedWeight
		}
	}
	if q.made != nil {
		weight += len(q.made.Put) * lookupWeight
	}
	return weight
}

func (f *Follower) answerBatch(ctx context.Context, questions []question) ([]batch.Result[[]Answer], error) {
	var request Request
	places := map[Query]int{}
	for _, q := range questions {
		if q.made != nil {
			request.Updates = append(request.Updates, *q.made)
		}
		for _, query := range q.queries {
			if _, asked := places[query]; !asked {
				places[query], request.Queries = len(request.Queries), append(request.Queries, query)
			}
		}
	}
	slices.SortFunc(request.Updates, func(a, b Update) int { return cmp.Compare(a.To.Seq, b.To.Seq) })

	var (
		want    Position
		answers []Answer
		err     error
	)
	if len(request.Updates) == len(questions) {
		want = request.Updates[len(questions)-1].To.Position
	} else {
		want, err = f.source.Head(ctx)
	}
	if err == nil {
		answers, err = f.answer(ctx, request, want, len(questions))
	}
	// No question is at fault for an error, so there is nothing to gain by splitting the batch.
	return batch.Column(questions, func(q question) batch.Result[[]Answer] {
		if err != nil {
			return batch.Result[[]Answer]{Err: err}
		}
		return batch.Result[[]Answer]{Value: batch.Column(q.queries, func(query Query) Answer { return answers[places[query]] })}
	}), nil
}

func (f *Follower) answer(ctx context.Context, request Request, want Position, askers int) ([]Answer, error) {
	if f.shared == nil {
		return f.standby.answer(ctx, request, want)
	}
	// A standby that has been freed is not worth loading again for a failure of long ago.
	if !f.unready.Load() || !f.standby.isHeld() {
		answers, err := pursuit{f.source, f.shared, redisChunk, f.worthWaitingFor(want)}.answer(ctx, request, want)
		if _, failed := errors.AsType[storeError](err); !failed && !errors.Is(err, errUnready) {
			return answers, err
		}
		f.unready.Store(true)
	}
	defer f.Repair() // Afterwards, since requests wait for the standby to load and not for the repair.
	f.monitor.fallbacks.Add(float64(askers))
	return f.standby.answer(ctx, request, want)
}

// worthWaitingFor lets requests build an index of one chunk, and replay a short log.
func (f *Follower) worthWaitingFor(want Position) func(context.Context, Update) error {
	counted := f.clearsOnce()
	return func(ctx context.Context, update Update) error {
		if !update.Clear && (!update.From.Through.IsZero() || want.Seq-update.From.Seq > nearEntries) {
			return errUnready
		}
		return counted(ctx, update)
	}
}

// clearsOnce gives up on an index that is lost again while it is built, as in a Redis that is too small.
func (f *Follower) clearsOnce() func(context.Context, Update) error {
	cleared := false
	return func(_ context.Context, update Update) error {
		if update.Clear && cleared {
			return errUnready
		} else if update.Clear {
			cleared = true
			f.monitor.rebuilds.Inc()
		}
		return nil
	}
}
