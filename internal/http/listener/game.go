package listener

import (
	"bytes"
	"net/http"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/valyala/fasthttp"
	"github.com/valyala/fasthttp/fasthttpadaptor"

	"github.com/guildhall/guildhall/internal/http/fast"
	"github.com/guildhall/guildhall/internal/http/web"
	"github.com/guildhall/guildhall/internal/platform/envelope"
)

// The headers that a page of another origin may read and send.
const (
	sealHeaders    = envelope.NonceHeader + ", " + envelope.TagHeader
	exposedHeaders = "Retry-After, ETag, " + sealHeaders
	allowedHeaders = "Authorization, Content-Type, Idempotency-Key, If-None-Match, " + gameHeader + ", " +
		envelope.KeyIDHeader + ", " + envelope.KeyHeader + ", " + envelope.TimestampHeader + ", " + sealHeaders
)

// Played is what one game serves to players.
type Played struct {
	API    *fast.Adapter
	Files  http.Handler
	Socket fasthttp.RequestHandler
}

// Game returns the handler of the game listener. Pages of the given origins may call it.
func Game(games Games[Played], document *huma.OpenAPI, origins []string, ready func() error) fasthttp.RequestHandler {
	mux := basics(document, ready)
	serveBasics := fasthttpadaptor.NewFastHTTPHandler(mux)
	return func(ctx *fasthttp.RequestCtx) {
		if len(origins) > 0 && answerCORS(ctx, origins) {
			return
		}
		isSocket := string(ctx.URI().PathOriginal()) == "/ws"
		if !isSocket && !bytes.HasPrefix(ctx.URI().PathOriginal(), []byte("/v1/")) {
			if path, ok := strings.CutPrefix(string(ctx.Path()), "/files/"); ok {
				serveFile(ctx, games, path)
				return
			}
			// The adaptor would read a body of any size into memory, and these pages take none.
			ctx.Request.ResetBody()
			serveBasics(ctx)
			return
		}
		name := ctx.Request.Header.Peek(gameHeader)
		if len(name) == 0 {
			name = ctx.QueryArgs().Peek(gameParam)
		}
		switch game, err := games.pick(string(name)); {
		case err != nil:
			fast.Refuse(ctx, err)
		case isSocket:
			game.Socket(ctx)
		default:
			game.API.Serve(ctx)
		}
	}
}

// serveFile finds the game in the path, GAME/NAME, since a CDN passes on neither header nor query.
func serveFile(ctx *fasthttp.RequestCtx, games Games[Played], path string) {
	name, file, _ := strings.Cut(path, "/")
	game, known := games[name]
	if !known || strings.Contains(file, "/") {
		fast.Refuse(ctx, web.NoRoute())
		return
	}
	fast.Stream(ctx, game.Files)
}

// answerCORS adds the headers that let an allowed origin read the reply, and reports whether the
// request was only a preflight. Tokens travel in a header, so cookies are never allowed.
func answerCORS(ctx *fasthttp.RequestCtx, origins []string) (preflight bool) {
	request, reply := &ctx.Request.Header, &ctx.Response.Header
	reply.Set("Vary", "Origin")
	origin := string(request.Peek("Origin"))
	if origin == "" || !slices.Contains(origins, origin) && !slices.Contains(origins, "*") {
		return false
	}
	reply.Set("Access-Control-Allow-Origin", origin)
	if !ctx.IsOptions() {
		reply.Set("Access-Control-Expose-Headers", exposedHeaders)
		return false
	}
	reply.Set("Access-Control-Allow-Methods", "GET, POST, PUT, PATCH, DELETE")
	reply.Set("Access-Control-Allow-Headers", allowedHeaders)
	reply.Set("Access-Control-Max-Age", "7200")
	ctx.SetStatusCode(fasthttp.StatusNoContent)
	return true
}
