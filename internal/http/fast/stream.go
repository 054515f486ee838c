package fast

import (
	"context"
	"io"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/valyala/fasthttp"
)

// Stream answers a request that has no body with a net/http handler, which must not panic. Unlike
// fasthttp's own adaptor it neither holds the reply in memory nor drops its Content-Length.
func Stream(ctx *fasthttp.RequestCtx, handler http.Handler) {
	r, err := http.NewRequestWithContext(context.Background(), string(ctx.Method()), "/", nil)
	if err != nil {
		Refuse(ctx, err)
		return
	}
	r.URL.Path, r.RemoteAddr = string(ctx.Path()), ctx.RemoteAddr().String()
	for name, value := range ctx.Request.Header.All() {
		r.Header.Add(string(name), string(value))
	}
	body, pipe := io.Pipe()
	w := &streamWriter{PipeWriter: pipe, header: http.Header{}, head: make(chan head, 1)}
	go func() {
		handler.ServeHTTP(w, r)
		w.WriteHeader(http.StatusOK)
		_ = pipe.Close()
	}()

	sent := <-w.head
	ctx.SetStatusCode(sent.status)
	for name := range sent.header {
		ctx.Response.Header.Set(name, sent.header.Get(name))
	}
	size, err := strconv.Atoi(sent.header.Get("Content-Length"))
	if err != nil {
		size = -1
	}
	ctx.SetBodyStream(patientBody{body, ctx.Conn()}, size) // fasthttp closes it, which ends the handler.
}

type head struct {
	status int
	header http.Header
}

type streamWriter struct {
	*io.PipeWriter
	header http.Header
	once   sync.Once
	head   chan head
}

func (w *streamWriter) Header() http.Header { return w.header }

func (w *streamWriter) WriteHeader(status int) {
	w.once.Do(func() { w.head <- head{status, w.header.Clone()} })
}

func (w *streamWriter) Write(content []byte) (int, error) {
	w.WriteHeader(http.StatusOK)
	return w.PipeWriter.Write(content)
}

// patientBody gives a slow client time for as long as it keeps reading.
type patientBody struct {
	io.ReadCloser
	conn net.Conn
}

func (b patientBody) Read(into []byte) (int, error) {
	if err := b.conn.SetWriteDeadline(time.Now().Add(writeTimeout)); err != nil {
		return 0, err
	}
	return b.ReadCloser.Read(into)
}
