package bus

import (
	"context"
	"errors"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/redis/go-redis/v9"

	"github.com/guildhall/guildhall/internal/platform/rds"
)

func (l *link) listen(ctx context.Context, tried func()) {
	for ctx.Err() == nil {
		if l.receive(ctx, tried); ctx.Err() == nil {
			l.health.listening(false)
		}
		tried()
		select {
		case <-ctx.Done():
		case <-time.After(redialAfter):
		}
	}
}

// receive returns when the connection fails. A working one carries at least this process's own beats.
func (l *link) receive(ctx context.Context, subscribed func()) {
	channel := rds.Listen(ctx, l.redis, l.channel)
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
	if err == nil && received.From != l.self && l.health.heard(received) {
		for _, each := range received.Letters {
			// A later release may have topics that this one has not.
			if receive := l.bus.receivers[each.Topic]; receive != nil {
				err = errors.Join(err, receive(each.Payload))
			}
		}
	}
	if err != nil {
		l.log.Warn("a message on the bus cannot be read", "error", err)
		l.health.missed()
	}
}
