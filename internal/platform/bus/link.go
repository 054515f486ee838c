package bus

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/redis/go-redis/v9"

	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/rds"
)

const (
	beatEvery      = time.Second
	redialAfter    = 100 * time.Millisecond
	maxQueuedBytes = 32 << 20
	maxParcelBytes = 256 << 10
)

type letter struct {
	Topic   string         `json:"topic"`
	Payload jsontext.Value `json:"payload"`
}

// parcel is one PUBLISH. A process numbers them, sent or not, so the others can tell what they missed.
type parcel struct {
	From    id.ID    `json:"from"`
	Number  uint64   `json:"number"`
	Letters []letter `json:"letters,omitzero"`
	// LossAge is the microseconds since the process last failed to send something, if it ever has.
	LossAge int64 `json:"lossAge,omitzero"`
	// Last says that the process is stopping, so its silence will be no lapse.
	Last bool `json:"last,omitzero"`
}

// link joins a bus to those of the game's other processes.
type link struct {
	bus     *Bus
	redis   *rds.Client
	log     *slog.Logger
	channel string
	self    id.ID
	health  *health
	wake    chan struct{}

	mu          sync.Mutex
	queue       []letter
	queuedBytes int
	number      uint64
	lostAt      time.Time
}

// Link has the bus reach other processes until unlink is called, whether or not Redis answers yet.
func (b *Bus) Link(ctx context.Context, client *rds.Client, log *slog.Logger, metrics promauto.Factory) (unlink func()) {
	lapses := metrics.NewCounter(prometheus.CounterOpts{Name: "bus_lapses_total", Help: "Times that messages from other processes may have been lost."})
	l := &link{bus: b, redis: client, log: log, channel: client.Key("bus"), self: id.New(), wake: make(chan struct{}, 1)}
	l.health = newHealth(func(stage Lapse) {
		if stage == Ended {
			lapses.Inc()
		}
		for _, watch := range b.watchers {
			watch(stage)
		}
	})
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	tried := make(chan struct{})
	running.Go(func() { l.listen(ctx, sync.OnceFunc(func() { close(tried) })) })
	<-tried
	running.Go(func() { l.post(ctx) })
	running.Go(func() { l.watch(ctx) })
	b.link.Store(l)
	return func() {
		b.link.Store(nil)
		cancel()
		running.Wait()
	}
}

// watch also keeps a key in Redis, whose loss shows a flush.
func (l *link) watch(ctx context.Context) {
	ticker := time.NewTicker(beatEvery)
	defer ticker.Stop()
	for marked := false; ; {
		_ = rds.Do(ctx, l.redis, "bus", func(ctx context.Context, r *redis.Client) error {
			key := l.channel + ":" + l.self.String()
			kept, err := r.Expire(ctx, key, forgetAfter).Result()
			if err != nil || kept {
				return err
			}
			if marked {
				l.health.missed()
			}
			err = r.Set(ctx, key, "", forgetAfter).Err()
			marked = err == nil
			return err
		})
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			l.health.assess(time.Now())
		}
	}
}
