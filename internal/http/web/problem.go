package web

import (
	"errors"
	"io"
	"math"
	"net/http"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/guildhall/guildhall/internal/platform/envelope"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

const problemType = "application/problem+json"

// Problem is an error as RFC 9457 writes it.
type Problem struct {
	Status int    `json:"status"`
	Title  string `json:"title"`
	Code   string `json:"code" doc:"Stable; branch on this."`
	Detail string `json:"detail" doc:"For people; it may change."`
	Field  string `json:"field,omitzero" doc:"The field, parameter or header at fault."`
	fault.Notice
	ServerTime int64 `json:"serverTime,omitzero" doc:"With envelope_expired, the real time in Unix milliseconds."`

	retryAfter time.Duration
	cause      error
	stack      string
}

// ProblemOf is the one place where errors get their HTTP status.
func ProblemOf(err error) *Problem {
	refusal, known := errors.AsType[*fault.Error](err)
	switch {
	case known:
	case pg.Unreachable(err) || pg.Deadlocked(err):
		refusal = fault.Retry(err)
	case pg.NoSuchPlayer(err):
		refusal = fault.New(fault.NotFound, "player_not_found", "this game has no such player")
	default:
		return &Problem{
			Status: http.StatusInternalServerError, Title: http.StatusText(http.StatusInternalServerError),
			Code: "internal", Detail: "the server failed; its log says why", cause: err, stack: string(debug.Stack()),
		}
	}
	status := [...]int{
		fault.Malformed:       http.StatusBadRequest,
		fault.Invalid:         http.StatusUnprocessableEntity,
		fault.TooLarge:        http.StatusRequestEntityTooLarge,
		fault.Unauthenticated: http.StatusUnauthorized,
		fault.Forbidden:       http.StatusForbidden,
		fault.NotFound:        http.StatusNotFound,
		fault.WrongMethod:     http.StatusMethodNotAllowed,
		fault.Conflict:        http.StatusConflict,
		fault.RateLimited:     http.StatusTooManyRequests,
		fault.Unavailable:     http.StatusServiceUnavailable,
	}[refusal.Kind]
	problem := &Problem{
		Status: status, Title: http.StatusText(status), Code: refusal.Code, Detail: refusal.Detail(), Field: refusal.Field,
		Notice: refusal.Notice, retryAfter: refusal.RetryAfter, cause: err,
	}
	if late, ok := errors.AsType[*envelope.ClockError](err); ok {
		problem.ServerTime = late.ServerTime
	}
	return problem
}

// problemFromHuma words the errors that Huma finds itself, which are those in parameters.
func problemFromHuma(_ int, message string, details ...error) huma.StatusError {
	if detail, ok := errors.AsType[*huma.ErrorDetail](errors.Join(details...)); ok {
		_, field, _ := strings.Cut(detail.Location, ".")
		return ProblemOf(fault.Field(field, "%s", detail.Message))
	}
	return ProblemOf(fault.Field("", "%s", message))
}

func (p *Problem) Error() string { return p.Detail }

// Unexpected reports whether the server is at fault, and so must log the cause.
func (p *Problem) Unexpected() bool { return p.Status == http.StatusInternalServerError }

// GetStatus implements huma.StatusError.
func (p *Problem) GetStatus() int { return p.Status }

// ContentType implements huma.ContentTypeFilter.
func (*Problem) ContentType(string) string { return problemType }

// GetHeaders implements huma.HeadersError.
func (p *Problem) GetHeaders() http.Header {
	headers := http.Header{}
	if p.retryAfter > 0 {
		headers.Set("Retry-After", strconv.Itoa(int(math.Ceil(p.retryAfter.Seconds()))))
	}
	if p.Status == http.StatusUnauthorized {
		headers.Set("WWW-Authenticate", "Bearer")
	}
	return headers
}

// Send writes the problem through whichever server is at hand.
func (p *Problem) Send(setHeader func(name, value string), setStatus func(int), body io.Writer) {
	for name, values := range p.GetHeaders() {
		setHeader(name, values[0])
	}
	setHeader("Content-Type", problemType)
	setStatus(p.Status)
	_ = writeJSON(body, p) // The client may have gone.
}

// ServeHTTP implements http.Handler.
func (p *Problem) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	p.Send(w.Header().Set, w.WriteHeader, w)
}

func (p *Problem) write(request huma.Context) {
	p.Send(request.SetHeader, request.SetStatus, request.BodyWriter())
}

// NoRoute is the error for a path that no route has.
func NoRoute() error {
	return fault.New(fault.NotFound, "route_not_found", "there is no such route; /docs lists them")
}

// NoMethod is the error for a method that the path's routes do not have.
func NoMethod() error {
	return fault.New(fault.WrongMethod, "method_not_allowed", "this route does not take that method; /docs lists them")
}
