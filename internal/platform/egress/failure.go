package egress

import (
	"net/http"
	"strconv"
	"time"

	"github.com/guildhall/guildhall/internal/platform/fault"
)

// maxWait keeps one wrong header from putting work off for good.
const maxWait = time.Hour

// Refused returns the error for a call that would fail in the same way again.
func Refused(format string, args ...any) *fault.Error {
	return fault.New(fault.Invalid, "refused_by_service", format, args...)
}

// Unavailable returns the error for a call that is worth repeating, and that may have had its effect.
func Unavailable(format string, args ...any) *fault.Error {
	return fault.New(fault.Unavailable, "service_unavailable", format, args...)
}

// RateLimited returns the error for a call that came too soon. Wait is zero if the service gave none.
func RateLimited(wait time.Duration, format string, args ...any) *fault.Error {
	failure := fault.New(fault.RateLimited, "service_rate_limited", format, args...)
	failure.RetryAfter = wait
	return failure
}

// OK reports whether the status is 2xx.
func (r Reply) OK() bool { return r.Status/100 == 2 }

// Transient reports whether the status is one that asks for another try: 429 or 5xx.
func (r Reply) Transient() bool {
	return r.Status == http.StatusTooManyRequests || r.Status >= http.StatusInternalServerError
}

// Failure returns the error that the status implies.
func (r Reply) Failure(format string, args ...any) *fault.Error {
	if r.Transient() {
		return r.Retry(format, args...)
	}
	return Refused(format, args...)
}

// Retry returns an error that is worth retrying whatever the status, with the wait that was asked for.
func (r Reply) Retry(format string, args ...any) *fault.Error {
	wait := r.Wait("Retry-After")
	if r.Status == http.StatusTooManyRequests {
		return RateLimited(wait, format, args...)
	}
	failure := Unavailable(format, args...)
	failure.RetryAfter = wait
	return failure
}

// Wait reads a header that holds seconds or a date. It returns zero for anything else.
func (r Reply) Wait(header string) time.Duration {
	value := r.Header.Get(header)
	if seconds, err := strconv.ParseUint(value, 10, 64); err == nil {
		return time.Duration(min(seconds, uint64(maxWait/time.Second))) * time.Second
	}
	if date, err := http.ParseTime(value); err == nil {
		return min(max(time.Until(date), 0), maxWait)
	}
	return 0
}
