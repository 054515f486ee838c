package simulate

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/guildhall/guildhall/internal/http/web"
)

const maxAttempts = 60

// client calls one API as one caller.
type client struct {
	http              *http.Client
	base, game, token string
	idempotencyKey    string
}

type none struct{}

func (c client) as(token string) client {
	c.token = token
	return c
}

func (c client) withKey(key string) client {
	c.idempotencyKey = key
	return c
}

func get[Reply any](ctx context.Context, c client, path string) (Reply, error) {
	return exchange[Reply](ctx, c, http.MethodGet, path, nil)
}

func send[Reply, Body any](ctx context.Context, c client, method, path string, body Body) (reply Reply, err error) {
	encoded, err := json.Marshal(body)
	if err != nil {
		return reply, err
	}
	return exchange[Reply](ctx, c, method, path, encoded)
}

// exchange waits and repeats when the server says to, as a game's client should.
func exchange[Reply any](ctx context.Context, c client, method, path string, body []byte) (reply Reply, err error) {
	for attempt := 1; ; attempt++ {
		status, wait, answer, err := c.roundTrip(ctx, method, path, body)
		switch {
		case err != nil:
			return reply, err
		case status == http.StatusOK:
			err = json.Unmarshal(answer, &reply)
			return reply, err
		case wait == 0 || attempt == maxAttempts:
			problem := web.Problem{Detail: string(answer)}
			_ = json.Unmarshal(answer, &problem)
			return reply, fmt.Errorf("%s %s: %d %s: %w", method, path, status, problem.Code, &problem)
		}
		if err := sleep(ctx, wait); err != nil {
			return reply, err
		}
	}
}

func (c client) roundTrip(ctx context.Context, method, path string, body []byte) (status int, wait time.Duration, answer []byte, err error) {
	request, err := http.NewRequestWithContext(ctx, method, c.base+path, bytes.NewReader(body))
	if err != nil {
		return 0, 0, nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer "+c.token)
	request.Header.Set("Idempotency-Key", c.idempotencyKey)
	request.Header.Set("X-Game", c.game)
	response, err := c.http.Do(request)
	if err != nil {
		return 0, 0, nil, err
	}
	defer response.Body.Close()
	seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
	answer, err = io.ReadAll(response.Body)
	return response.StatusCode, time.Duration(seconds) * time.Second, answer, err
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
