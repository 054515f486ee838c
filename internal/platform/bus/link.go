package bus

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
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

func (l *link) enqueue(next letter, unfit error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case unfit != nil:
		l.log.Error("a message cannot be put on the bus", "topic", next.Topic, "error", unfit)
		l.number++
	case l.queuedBytes > maxQueuedBytes:
		l.number++
	default:
		l.queue, l.queuedBytes = append(l.queue, next), l.queuedBytes+len(next.Payload)
	}
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

// post sends whatever has gathered during the last send, and an empty parcel as a sign of life.
func (l *link) post(ctx context.Context) {
	beat := time.NewTicker(beatEvery)
	defer beat.Stop()
	for {
		for more := true; more; {
			var next parcel
			next, more = l.pack()
			next.Last = !more && ctx.Err() != nil
			encoded, err := json.Marshal(next)
			if err == nil {
				_ = l.redis.Do(ctx, "bus", func(ctx context.Context, r *redis.Client) error { return r.Publish(ctx, l.channel, encoded).Err() })
			}
			if next.Last {
				return
			}
		}
		select {
		case <-l.wake:
		case <-beat.C:
		case <-ctx.Done():
		}
	}
}

func (l *link) pack() (next parcel, more bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	count, size := 0, 0
	for ; count < len(l.queue) && size < maxParcelBytes; count++ {
		size += len(l.queue[count].Payload)
	}
	l.number++
	next = parcel{From: l.self, Number: l.number, Letters: l.queue[:count]}
	if l.queue, l.queuedBytes = l.queue[count:], l.queuedBytes-size; len(l.queue) == 0 {
		l.queue = nil
	}
	return next, l.queue != nil
}

func (l *link) listen(ctx context.Context, tried func()) {
	for ctx.Err() == nil {
		l.receive(ctx, tried)
		l.health.listening(false)
		tried()
		select {
		case <-ctx.Done():
		case <-time.After(redialAfter):
		}
	}
}

// receive returns when the connection fails. A working one carries at least this process's own beats.
func (l *link) receive(ctx context.Context, subscribed func()) {
	channel := l.redis.Listen(ctx, l.channel)
	defer channel.Close()
	defer context.AfterFunc(ctx, func() { _ = channel.Close() })()
	for {
		received, err := channel.ReceiveTimeout(ctx, silentAfter)
		if err != nil {
			return
		}
		if message, ok := received.(*redis.Message); ok {
			l.unpack(message.Payload)
		} else {
			l.health.listening(true)
			subscribed()
		}
	}
}

func (l *link) unpack(encoded string) {
	var received parcel
	err := json.Unmarshal([]byte(encoded), &received)
	if err == nil && received.From != l.self {
		l.health.heard(received)
		for _, each := range received.Letters {
			// A later release may have topics that this one has not.
			if receive := l.bus.receivers[each.Topic]; receive != nil && err == nil {
				err = receive(each.Payload)
			}
		}
	}
	if err != nil {
		l.log.Warn("a message on the bus cannot be read", "error", err)
		l.health.missed()
	}
}

// watch also keeps a key in Redis, whose loss shows a flush.
func (l *link) watch(ctx context.Context) {
	ticker := time.NewTicker(beatEvery)
	defer ticker.Stop()
	for marked := false; ; {
		_ = l.redis.Do(ctx, "bus", func(ctx context.Context, r *redis.Client) error {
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
