// Package fast runs Huma on fasthttp, which the game listener uses for its speed.
package fast

import (
	"context"
	"crypto/tls"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/fasthttp/router"
	"github.com/valyala/fasthttp"

	"github.com/guildhall/guildhall/internal/http/web"
)

// Adapter is a huma.Adapter and the router of its routes.
type Adapter struct{ router *router.Router }

// NewAdapter returns an adapter with no routes.
func NewAdapter() *Adapter {
	r := router.New()
	r.RedirectTrailingSlash, r.RedirectFixedPath = false, false
	r.NotFound = func(ctx *fasthttp.RequestCtx) { Refuse(ctx, web.NoRoute()) }
	r.MethodNotAllowed = func(ctx *fasthttp.RequestCtx) { Refuse(ctx, web.NoMethod()) }
	return &Adapter{r}
}

// Serve answers a request.
func (a *Adapter) Serve(ctx *fasthttp.RequestCtx) { a.router.Handler(ctx) }

// Handle implements huma.Adapter.
func (a *Adapter) Handle(operation *huma.Operation, handle func(huma.Context)) {
	a.router.Handle(operation.Method, operation.Path, func(ctx *fasthttp.RequestCtx) { handle(&request{ctx, operation}) })
}

// ServeHTTP completes huma.Adapter. Only Huma's test helpers call it.
func (*Adapter) ServeHTTP(http.ResponseWriter, *http.Request) {
	panic("fast.Adapter serves fasthttp only")
}

// Refuse answers a request with an error.
func Refuse(ctx *fasthttp.RequestCtx, err error) {
	web.ProblemOf(err).Send(ctx.Response.Header.Set, ctx.SetStatusCode, ctx)
}

// request is a huma.Context. It copies every string, since fasthttp reuses its buffers.
type request struct {
	ctx       *fasthttp.RequestCtx
	operation *huma.Operation
}

var _ web.Sealable = (*request)(nil)

// Context is not fasthttp's, which is cancelled by a shutdown that should let the request finish.
func (r *request) Context() context.Context { return context.Background() }

func (r *request) Operation() *huma.Operation { return r.operation }
func (r *request) TLS() *tls.ConnectionState  { return r.ctx.TLSConnectionState() }
func (r *request) Method() string             { return string(r.ctx.Method()) }
func (r *request) Host() string               { return string(r.ctx.Host()) }
func (r *request) RemoteAddr() string         { return r.ctx.RemoteAddr().String() }
func (r *request) Query(name string) string   { return string(r.ctx.QueryArgs().Peek(name)) }
func (r *request) Header(name string) string  { return string(r.ctx.Request.Header.Peek(name)) }

func (r *request) Version() huma.ProtoVersion {
	return huma.ProtoVersion{Proto: string(r.ctx.Request.Header.Protocol()), ProtoMajor: 1, ProtoMinor: 1}
}

func (r *request) URL() url.URL {
	return url.URL{Path: string(r.ctx.Path()), RawQuery: string(r.ctx.URI().QueryString())}
}

func (r *request) Param(name string) string {
	escaped, _ := r.ctx.UserValue(name).(string)
	value, _ := url.PathUnescape(escaped) // Huma reports a broken one as missing.
	return value
}

func (r *request) EachHeader(visit func(name, value string)) {
	for name, value := range r.ctx.Request.Header.All() {
		visit(string(name), string(value))
	}
}

// ResetBody drops a reply that failed halfway.
func (r *request) ResetBody() { r.ctx.ResetBody() }

// Target implements web.Sealable, with the very bytes by which the request is routed.
func (r *request) Target() string {
	uri := r.ctx.URI()
	if query := uri.QueryString(); len(query) > 0 {
		return string(uri.PathOriginal()) + "?" + string(query)
	}
	return string(uri.PathOriginal())
}

// PadReply implements web.Sealable.
func (r *request) PadReply(size int) []byte {
	r.ctx.Response.AppendBody(make([]byte, size))
	return r.ctx.Response.Body()
}

func (r *request) BodyReader() io.Reader {
	if stream := r.ctx.RequestBodyStream(); stream != nil {
		return stream
	}
	return http.NoBody
}

func (r *request) GetMultipartForm() (*multipart.Form, error) { return r.ctx.MultipartForm() }
func (r *request) SetReadDeadline(t time.Time) error          { return r.ctx.Conn().SetReadDeadline(t) }
func (r *request) SetStatus(code int)                         { r.ctx.SetStatusCode(code) }
func (r *request) Status() int                                { return r.ctx.Response.StatusCode() }
func (r *request) SetHeader(name, value string)               { r.ctx.Response.Header.Set(name, value) }
func (r *request) AppendHeader(name, value string)            { r.ctx.Response.Header.Add(name, value) }
func (r *request) BodyWriter() io.Writer                      { return r.ctx }
