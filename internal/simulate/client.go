package simulate

import (
	"context"
	"fmt"
	"net/http"

	"github.com/go-json-experiment/json"

	"github.com/guildhall/guildhall/internal/terminal/remote"
)

// client calls one API as one caller.
type client remote.Client

type none struct{}

func (c client) as(token string) client {
	c.Token = token
	return c
}

func (c client) withKey(key string) client {
	c.Key = key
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

func exchange[Reply any](ctx context.Context, c client, method, path string, body []byte) (Reply, error) {
	reply, err := remote.Call[Reply](ctx, remote.Client(c), remote.Request{Method: method, Path: path, JSON: body})
	if err != nil {
		return reply, fmt.Errorf("%s %s: %w", method, path, err)
	}
	return reply, nil
}
