package web

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/guildhall/guildhall/internal/platform/fault"
)

// HandleHTTP adds a route that writes its own reply, to an API that runs on net/http. It returns
// an error only while it has written nothing. Describe completes its entry in the document.
func (a *API[Who]) HandleHTTP(route Route, describe func(*huma.Operation), handle func(*Call[Who], http.ResponseWriter, *http.Request) error) {
	operation := a.operation(route)
	if describe != nil {
		describe(operation)
		a.huma.OpenAPI().AddOperation(operation)
	}
	a.huma.Adapter().Handle(operation, operation.Middlewares.Handler(func(exchange huma.Context) {
		call, _ := exchange.Context().(*Call[Who])
		r, w := humago.Unwrap(call.request)
		if route.Timeout > 0 {
			// The server's own deadline is for ordinary bodies.
			_ = http.NewResponseController(w).SetReadDeadline(call.deadline)
			_ = http.NewResponseController(w).SetWriteDeadline(call.deadline)
		}
		if err := handle(call, statusWriter{w, call.request}, r.WithContext(call)); err != nil {
			call.Refuse(err).write(exchange)
		}
	}))
}

// statusWriter sends the status through Huma, where the log and the metrics read it.
type statusWriter struct {
	http.ResponseWriter
	exchange huma.Context
}

func (w statusWriter) WriteHeader(status int) { w.exchange.SetStatus(status) }

func (w statusWriter) Write(content []byte) (int, error) {
	if w.exchange.Status() == 0 {
		w.WriteHeader(http.StatusOK)
	}
	return w.ResponseWriter.Write(content)
}

// Spool keeps a request's body in a temporary file until release is called, so that no
// transaction waits for a slow client and no memory grows with the body.
func Spool(w http.ResponseWriter, r *http.Request, most int64) (content *io.SectionReader, release func(), err error) {
	if r.ContentLength > most {
		return nil, func() {}, UploadError(&http.MaxBytesError{Limit: most})
	}
	file, err := os.CreateTemp("", "guildhall-upload-")
	if err != nil {
		return nil, func() {}, fmt.Errorf("keep an upload: %w", err)
	}
	size, err := io.Copy(file, http.MaxBytesReader(w, r.Body, most))
	return io.NewSectionReader(file, 0, size), func() {
		_ = file.Close()
		_ = os.Remove(file.Name())
	}, UploadError(err)
}

// UploadError words the failure to read a body into a file.
func UploadError(err error) error {
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return fault.New(fault.TooLarge, "body_too_large", "may take at most %d bytes", tooLarge.Limit).At("body")
	}
	if _, ours := errors.AsType[*os.PathError](err); err != nil && !ours {
		return fault.New(fault.Malformed, "incomplete_body", "did not arrive whole").At("body")
	}
	return err
}
