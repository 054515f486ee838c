package x

import (
	"cmp"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/guildhall/guildhall/internal/platform/egress"
	"github.com/guildhall/guildhall/internal/platform/fault"
)

const (
	window = 15 * time.Minute
	// longestWait is that of the daily limit.
	longestWait = 24 * time.Hour
)

// The causes of failures that a caller acts on.
var (
	ErrStaleToken = errors.New("the access token was refused")
	ErrRecipient  = errors.New("the person takes no messages from this account")
)

type problem struct {
	Type   string `json:"type"`
	Title  string `json:"title"`
	Detail string `json:"detail"`
}

func problemOf(reply egress.Reply) (p problem) {
	_ = json.Unmarshal(reply.Body, &p) // The status is enough.
	return p
}

func (p problem) excerpt(secrets ...string) string {
	return egress.Excerpt(cmp.Or(p.Detail, p.Title), secrets...)
}

func failure(reply egress.Reply, secrets ...string) *fault.Error {
	p := problemOf(reply)
	failed := reply.Failure("X answered %d %s", reply.Status, p.excerpt(secrets...))
	switch {
	case reply.Status == http.StatusUnauthorized:
		return egress.Unavailable("%s", failed.Message).Because(ErrStaleToken)
	case strings.HasSuffix(p.Type, "usage-capped"): // The window's reset does not lift it.
		failed.RetryAfter = time.Hour
	case reply.Status == http.StatusTooManyRequests:
		failed.RetryAfter = window
		if reset, err := strconv.ParseInt(reply.Header.Get("X-Rate-Limit-Reset"), 10, 64); err == nil {
			failed.RetryAfter = min(max(time.Until(time.Unix(reset, 0)), time.Second), longestWait)
		}
	}
	return failed
}

func sendFailure(reply egress.Reply, secrets ...string) error {
	failed, kind := failure(reply, secrets...), problemOf(reply).Type
	ofTheApp := strings.HasSuffix(kind, "client-forbidden") || strings.HasSuffix(kind, "unsupported-authentication")
	switch status := reply.Status; {
	case status/100 != 4 || status == http.StatusRequestTimeout:
		return failed
	case status == http.StatusUnauthorized:
		return failed.Because(errors.Join(ErrStaleToken, egress.ErrNotSent))
	case !ofTheApp && (status == http.StatusBadRequest || status == http.StatusForbidden || status == http.StatusNotFound):
		return failed.Because(ErrRecipient)
	}
	failed.RetryAfter = cmp.Or(failed.RetryAfter, window)
	return failed.Because(egress.ErrNotSent)
}
