// Package rds connects to Redis, which holds only what can be lost.
package rds

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/sony/gobreaker/v2"
)

const (
	// Timeout is how long Redis may take before the caller does without it.
	Timeout = time.Second
	// restFor is how long Redis is left alone after it has failed.
	restFor        = 250 * time.Millisecond
	failuresToTrip = 2
)

// The client would log each failed dial to stderr.
var silence = sync.OnceFunc(logging.Disable)

// Client is one game's part of a Redis server.
type Client struct {
	redis     *redis.Client
	prefix    string
	breaker   *gobreaker.CircuitBreaker[struct{}]
	durations *prometheus.HistogramVec
	failures  *prometheus.CounterVec
}

// CheckURL returns an error unless Open would take the URL.
func CheckURL(url string) error {
	_, err := parse(url)
	return err
}

func parse(url string) (*redis.Options, error) {
	options, err := redis.ParseURL(url)
	if err != nil {
		// The library's message can quote the URL, password included.
		return nil, errors.New("expected a Redis URL such as redis://:password@host:6379/0")
	}
	return options, nil
}

// Open returns a client, which connects when it is first used.
func Open(url, prefix string, log *slog.Logger, metrics promauto.Factory) (*Client, error) {
	silence()
	options, err := parse(url)
	if err != nil {
		return nil, err
	}
	// A retry could repeat a command that has run, and every caller has a fallback.
	options.MaxRetries, options.DialerRetries, options.DisableIdentity, options.Protocol = -1, 1, true, 2
	options.DialTimeout, options.ReadTimeout, options.WriteTimeout, options.PoolTimeout = Timeout, Timeout, Timeout, Timeout
	c := &Client{
		redis: redis.NewClient(options), prefix: Namespace(prefix),
		durations: metrics.NewHistogramVec(prometheus.HistogramOpts{
			Name: "redis_duration_seconds", Help: "Time that a call to Redis took, by use.", Buckets: prometheus.ExponentialBuckets(0.00025, 4, 7),
		}, []string{"use"}),
		failures: metrics.NewCounterVec(prometheus.CounterOpts{Name: "redis_failures_total", Help: "Calls that had to do without Redis, by use."}, []string{"use"}),
	}
	c.breaker = gobreaker.NewCircuitBreaker[struct{}](gobreaker.Settings{
		Timeout:     restFor,
		ReadyToTrip: func(counts gobreaker.Counts) bool { return counts.ConsecutiveFailures >= failuresToTrip },
		// An error that Redis itself sent was quick, so there is no wait to spare anyone.
		IsSuccessful: func(err error) bool { return err == nil || Answered(err) },
		OnStateChange: func(_ string, from, to gobreaker.State) {
			if from == gobreaker.StateClosed {
				log.Warn("Redis does not answer; doing without it")
			} else if to == gobreaker.StateClosed {
				log.Info("Redis answers again")
			}
		},
	})
	return c, nil
}

// Namespace returns what every key and channel of a prefix begins with.
func Namespace(prefix string) string { return strings.TrimSuffix(prefix, ":") + ":" }

// Answered reports whether the error is a reply from Redis, and not a failure to reach it.
func Answered(err error) bool {
	_, replied := errors.AsType[redis.Error](err)
	return replied
}

// Key returns the name of a key or channel, under the game's prefix.
func (c *Client) Key(name string) string { return c.prefix + name }

// Do runs commands, or fails at once while Redis is known to be away. Use labels the metrics.
func (c *Client) Do(ctx context.Context, use string, commands func(context.Context, *redis.Client) error) error {
	_, err := c.breaker.Execute(func() (struct{}, error) {
		defer prometheus.NewTimer(c.durations.WithLabelValues(use)).ObserveDuration()
		// A caller who gives up says nothing about Redis.
		return struct{}{}, commands(context.WithoutCancel(ctx), c.redis)
	})
	if err != nil {
		c.failures.WithLabelValues(use).Inc()
		return fmt.Errorf("use Redis for %s: %w", use, err)
	}
	return nil
}

// Listen returns a connection of its own to a channel.
func (c *Client) Listen(ctx context.Context, channel string) *redis.PubSub {
	return c.redis.Subscribe(ctx, channel)
}

// Close disconnects.
func (c *Client) Close() { _ = c.redis.Close() }
