package fast

import (
	"net"

	"github.com/danielgtaylor/huma/v2"
	"github.com/valyala/fasthttp"
)

// Request returns a request that is no route's, as Huma sees one.
func Request(ctx *fasthttp.RequestCtx) huma.Context { return &request{ctx: ctx} }

// Detach gives the bare connection to take, with nothing written. Unlike with a plain hijack, the
// server gets its goroutine and its buffers back once take has returned.
func Detach(ctx *fasthttp.RequestCtx, take func(*net.TCPConn)) {
	conn, ours := ctx.Conn().(*lingeringConn)
	ctx.HijackSetNoResponse(true)
	ctx.Hijack(func(net.Conn) {
		if ours {
			conn.detached.Store(true)
			take(conn.TCPConn)
		}
	})
}
