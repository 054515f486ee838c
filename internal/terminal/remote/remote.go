// Package remote is how the commands call the APIs of a running server.
package remote

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
)

const maxProblemBytes = 64 << 10

// Client calls one API as one caller.
type Client struct {
	HTTP *http.Client
	// Base ends in the API's prefix. Game is needed only if the server has several.
	Base, Game, Token string
	// Key is the idempotency key, if any.
	Key string
	// Patience is how long one call may wait in all, when the server asks it to.
	Patience time.Duration
}

// Request is one call. Its body can be read again for each attempt.
type Request struct {
	Method, Path string
	JSON         []byte
	Upload       *io.SectionReader
}

// Problem is any answer but 200.
type Problem struct {
	Status int    `json:"-"`
	Code   string `json:"code"`
	Detail string `json:"detail"`
}

func (p *Problem) Error() string { return p.Code + ": " + p.Detail }

// Do returns a response of status 200, whose body the caller closes. It repeats a request only
// when the server says to, which is its word that doing so is safe.
func (c Client) Do(ctx context.Context, request Request) (*http.Response, error) {
	for patience := c.Patience; ; {
		response, err := c.attempt(ctx, request)
		if err != nil || response.StatusCode == http.StatusOK {
			return response, err
		}
		problem, fromServer := readProblem(response)
		seconds, err := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16)
		wait := time.Duration(seconds) * time.Second
		if patience -= max(wait, time.Second); err != nil || !fromServer || patience < 0 {
			return nil, problem
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(wait):
		}
	}
}

func (c Client) attempt(ctx context.Context, request Request) (*http.Response, error) {
	body, size, contentType := io.Reader(bytes.NewReader(request.JSON)), int64(len(request.JSON)), "application/json"
	if upload := request.Upload; upload != nil {
		body, size, contentType = io.NewSectionReader(upload, 0, upload.Size()), upload.Size(), "application/octet-stream"
	}
	r, err := http.NewRequestWithContext(ctx, request.Method, c.Base+request.Path, body)
	if err != nil {
		return nil, err
	}
	r.ContentLength = size
	r.Header.Set("Content-Type", contentType)
	r.Header.Set("Authorization", "Bearer "+c.Token)
	for name, value := range map[string]string{"Idempotency-Key": c.Key, "X-Game": c.Game} {
		if value != "" {
			r.Header.Set(name, value)
		}
	}
	return c.HTTP.Do(r)
}

// readProblem also words the answers of whatever else is at the address, such as a proxy.
func readProblem(response *http.Response) (problem *Problem, fromServer bool) {
	defer response.Body.Close()
	problem = &Problem{Status: response.StatusCode}
	if json.UnmarshalRead(io.LimitReader(response.Body, maxProblemBytes), problem) == nil && problem.Code != "" {
		return problem, true
	}
	problem.Code, problem.Detail = "unexpected_reply", fmt.Sprintf("%s answered %s", response.Request.URL.Host, response.Status)
	if location := response.Header.Get("Location"); location != "" {
		problem.Detail += ", and points to " + location
	}
	return problem, false
}

// Call is Do for a reply in JSON. The method is GET unless given.
func Call[Reply any](ctx context.Context, c Client, request Request) (reply Reply, err error) {
	request.Method = cmp.Or(request.Method, http.MethodGet)
	response, err := c.Do(ctx, request)
	if err != nil {
		return reply, err
	}
	defer response.Body.Close()
	if err := json.UnmarshalRead(response.Body, &reply); err != nil {
		return reply, fmt.Errorf("read the reply of %s: %w", response.Request.URL.Host, err)
	}
	return reply, nil
}
