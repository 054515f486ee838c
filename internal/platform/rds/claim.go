package rds

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"
)

// ErrPrefixTaken means that a live process of another owner uses the prefix.
var ErrPrefixTaken = errors.New("the prefix has another owner")

// refusals begin the replies that only a change of configuration cures.
var refusals = []string{"WRONGPASS", "NOAUTH", "NOPERM", "DENIED", "AUTH", "DB index", "invalid password"}

// Check returns an error if Redis turns the client away. One that cannot be reached may yet come.
func (c *Client) Check(ctx context.Context) error {
	err := Do(ctx, c, "start", func(ctx context.Context, r *redis.Client) error { return r.Ping(ctx).Err() })
	if slices.ContainsFunc(refusals, func(refusal string) bool { return redis.HasErrorPrefix(err, refusal) }) {
		return err
	}
	if err != nil {
		c.log.WarnContext(ctx, "starting without Redis; if it should be up, check GUILDHALL_REDIS_URL", "error", err)
	}
	return nil
}

// Claim marks the prefix as the owner's until release is called, waiting up to patience for another
// owner to go. The mark is a subscription, which outlives a flush but not its process.
func (c *Client) Claim(ctx context.Context, owner string, patience time.Duration) (release func(), err error) {
	mine := c.Key("owner:" + owner)
	for deadline := time.Now().Add(patience); ; {
		mark := Listen(ctx, c, mine)
		release = func() { _ = mark.Close() }
		var marks []string
		// Without Redis nothing can be known, and the mark is made once it is back.
		_ = Do(ctx, c, "start", func(ctx context.Context, r *redis.Client) (err error) {
			if _, err = mark.ReceiveTimeout(ctx, Timeout); err == nil {
				marks, err = r.PubSubChannels(ctx, c.Key("owner:*")).Result()
			}
			return err
		})
		if !slices.ContainsFunc(marks, func(other string) bool { return other != mine }) {
			mark.Channel() // It subscribes again whenever the connection is lost.
			return release, nil
		}
		release()
		if time.Now().After(deadline) {
			return nil, ErrPrefixTaken
		}
		select {
		case <-ctx.Done():
			return nil, fmt.Errorf("wait for the Redis prefix: %w", ctx.Err())
		case <-time.After(probeEvery):
		}
	}
}
