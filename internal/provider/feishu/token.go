package feishu

import (
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/guildhall/guildhall/internal/platform/egress"
	"github.com/guildhall/guildhall/internal/platform/fault"
)

const usedPercent = 85

// tokenCache keeps a token for most of its life, and fetches one at a time.
type tokenCache struct {
	fetch   func(context.Context) (value string, life time.Duration, err error)
	now     func() time.Time
	current atomic.Pointer[token]
	flight  singleflight.Group
}

type token struct {
	value  string
	dropAt time.Time
}

// use calls work with a token, and once more with another if Feishu has ended that one early.
func (c *tokenCache) use(ctx context.Context, work func(token string) error) (err error) {
	for range 2 {
		var held *token
		if held, err = c.get(ctx); err != nil {
			return err
		}
		if err = work(held.value); !fault.Is(err, staleToken) {
			return err
		}
		// Another caller may have replaced it already.
		c.current.CompareAndSwap(held, nil)
	}
	return err
}

func (c *tokenCache) fresh() *token {
	if held := c.current.Load(); held != nil && c.now().Before(held.dropAt) {
		return held
	}
	return nil
}

func (c *tokenCache) get(ctx context.Context) (*token, error) {
	if held := c.fresh(); held != nil {
		return held, nil
	}
	// The fetch is shared, so it must outlive a caller that gives up.
	refreshed := c.flight.DoChan("", func() (any, error) { return c.refresh(context.WithoutCancel(ctx)) })
	select {
	case result := <-refreshed:
		held, _ := result.Val.(*token)
		return held, result.Err
	case <-ctx.Done():
		return nil, egress.Unavailable("no token from Feishu: %v", ctx.Err())
	}
}

func (c *tokenCache) refresh(ctx context.Context) (*token, error) {
	// Another flight may have ended since the caller looked.
	if held := c.fresh(); held != nil {
		return held, nil
	}
	asked := c.now()
	value, life, err := c.fetch(ctx)
	if err != nil {
		return nil, err
	}
	held := &token{value, asked.Add(life / 100 * usedPercent)}
	c.current.Store(held)
	return held, nil
}

func (c *Client) fetchTenantToken(ctx context.Context) (string, time.Duration, error) {
	input := struct {
		AppID     string `json:"app_id"`
		AppSecret string `json:"app_secret"`
	}{c.app.AppID, c.app.AppSecret}
	var output struct {
		Token string `json:"tenant_access_token"`
		// Seconds is what remains: Feishu may hand out a token that it issued earlier.
		Seconds int32 `json:"expire"`
	}
	if err := c.post(ctx, "/auth/v3/tenant_access_token/internal", "", input, &output); err != nil {
		return "", 0, err
	}
	if output.Token == "" {
		return "", 0, egress.Unavailable("Feishu answered without a token")
	}
	return output.Token, time.Duration(output.Seconds) * time.Second, nil
}
