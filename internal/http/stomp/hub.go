// Package stomp serves STOMP 1.2 over WebSocket: chat, and each player's notifications.
//
// An idle socket is one small goroutine and no buffer. Sockets are written to in turn, each with all
// that has gathered for it, so the busier the server, the more messages share a system call.
package stomp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/gobwas/ws"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/valyala/fasthttp"

	"github.com/guildhall/guildhall/internal/game"
	"github.com/guildhall/guildhall/internal/game/chat"
	"github.com/guildhall/guildhall/internal/game/player"
	"github.com/guildhall/guildhall/internal/game/presence"
	"github.com/guildhall/guildhall/internal/http/fast"
	"github.com/guildhall/guildhall/internal/http/gameapi"
	"github.com/guildhall/guildhall/internal/http/web"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/input"
)

const (
	connectWithin = 5 * time.Second
	patrolEvery   = 500 * time.Millisecond
	// socketsPerPlayer is for each process. One more closes the oldest, which is usually dead.
	socketsPerPlayer = 16
	// kernelBuffer bounds what the system holds for a reader who has stopped, besides the queue.
	kernelBuffer = 256 << 10
)

// Parts is what sockets reach.
type Parts struct {
	game.Frame
	Gate     *web.Gate
	Players  *player.Service
	Chat     *chat.Service
	Presence *presence.Service
	// LimitFactor multiplies the number of sockets that a player may have.
	LimitFactor float64
}

// Hub is one game's sockets on this process.
type Hub struct {
	Parts
	decoder    *input.Decoder
	open       prometheus.Gauge
	closes     *prometheus.CounterVec
	deliveries prometheus.Counter
	writers    writers
	unfinished sync.WaitGroup

	mu                   sync.Mutex
	sockets              []*socket
	byPlayer             map[id.ID][]*socket
	patrolling, draining bool
}

// NewHub returns a hub without sockets.
func NewHub(parts Parts) *Hub {
	return &Hub{
		Parts: parts, byPlayer: map[id.ID][]*socket{}, decoder: input.NewDecoder(reflect.TypeFor[gameapi.ChatText]()),
		open:       parts.Metrics.NewGauge(prometheus.GaugeOpts{Name: "sockets", Help: "Open sockets."}),
		closes:     parts.Metrics.NewCounterVec(prometheus.CounterOpts{Name: "socket_closes_total", Help: "Sockets that ended, by cause: closed, or the code of the ERROR."}, []string{"cause"}),
		deliveries: parts.Metrics.NewCounter(prometheus.CounterOpts{Name: "socket_messages_total", Help: "MESSAGE frames that were written."}),
	}
}

// Upgrade answers a WebSocket handshake. Any origin may connect, since no cookie stands for a player.
func (h *Hub) Upgrade(ctx *fasthttp.RequestCtx) {
	address, err := h.Gate.AdmitSocket(fast.Request(ctx))
	if err != nil {
		fast.Refuse(ctx, err)
		return
	}
	var reply bytes.Buffer
	upgrader := ws.Upgrader{Protocol: func(offered []byte) bool { return string(offered) == "v12.stomp" }}
	if _, err := upgrader.Upgrade(struct {
		io.Reader
		io.Writer
	}{bytes.NewReader(ctx.Request.Header.Header()), &reply}); err != nil {
		ctx.Response.Header.Set("Sec-WebSocket-Version", "13")
		fast.Refuse(ctx, fault.New(fault.Malformed, "websocket_required", "this address takes a WebSocket handshake (%v)", err))
		return
	}
	fast.Detach(ctx, func(conn *net.TCPConn) {
		s := &socket{hub: h, conn: conn, address: address}
		err := errors.Join(conn.SetWriteBuffer(kernelBuffer), conn.SetDeadline(time.Now().Add(connectWithin)))
		if err == nil {
			_, err = conn.Write(reply.Bytes())
		}
		if err != nil || conn.SetWriteDeadline(time.Time{}) != nil || !h.add(s) {
			_ = conn.Close()
			return
		}
		go s.await()
	})
}

func (h *Hub) add(s *socket) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.draining {
		return false
	}
	s.place, h.sockets = len(h.sockets), append(h.sockets, s)
	h.unfinished.Add(1)
	if h.open.Inc(); !h.patrolling {
		h.patrolling = true
		go h.patrol()
	}
	return true
}

// seat counts a socket as its player's.
func (h *Hub) seat(s *socket, player id.ID) {
	h.Presence.Enter(player)
	h.mu.Lock()
	defer h.mu.Unlock()
	own := h.byPlayer[player]
	if float64(len(own)+1) > max(socketsPerPlayer*h.LimitFactor, 1) {
		own[0].end(fault.New(fault.Conflict, "too_many_sockets", "this player has opened too many others"))
		own = slices.Delete(own, 0, 1)
	}
	h.byPlayer[player] = append(own, s)
}

func (h *Hub) unseat(s *socket, player id.ID) {
	h.Presence.Leave(player)
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.byPlayer[player] = slices.DeleteFunc(h.byPlayer[player], func(each *socket) bool { return each == s }); len(h.byPlayer[player]) == 0 {
		delete(h.byPlayer, player)
	}
}

func (h *Hub) remove(s *socket) {
	h.mu.Lock()
	defer h.mu.Unlock()
	end := len(h.sockets) - 1
	last := h.sockets[end]
	h.sockets[s.place], last.place = last, s.place
	h.sockets = slices.Delete(h.sockets, end, end+1)
	h.open.Dec()
	h.unfinished.Done()
}

// patrol sends heart-beats, and closes the quiet sockets of those who may no longer play.
func (h *Hub) patrol() {
	ticker := time.NewTicker(patrolEvery)
	defer ticker.Stop()
	var sockets []*socket
	for range ticker.C {
		h.mu.Lock()
		sockets, h.patrolling = append(sockets[:0], h.sockets...), len(h.sockets) > 0
		h.mu.Unlock()
		if len(sockets) == 0 {
			return
		}
		shut := h.Gate.Serving()
		for _, s := range sockets {
			s.inspect(shut)
		}
		clear(sockets)
	}
}

// Drain takes no more sockets. Each open one finishes the frames that it has read, is sent what waits for it, and is closed.
func (h *Hub) Drain(ctx context.Context) error {
	h.mu.Lock()
	h.draining = true
	for _, s := range h.sockets {
		s.stopReading()
	}
	h.mu.Unlock()
	drained := make(chan struct{})
	go func() {
		h.unfinished.Wait()
		close(drained)
	}()
	select {
	case <-drained:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("drain sockets: %w", ctx.Err())
	}
}

// note counts a socket that was ended with an ERROR. As for requests, a client's mistake is logged without its text.
func (h *Hub) note(s *socket, problem *web.Problem, cause error) {
	h.closes.WithLabelValues(problem.Code).Inc()
	level, attrs := slog.LevelInfo, []slog.Attr{slog.String("code", problem.Code), slog.String("address", s.address.String())}
	if caller := s.caller.Load(); caller != nil {
		attrs = append(attrs, slog.String("player", caller.Player.String()))
	}
	if problem.Unexpected() {
		level, attrs = slog.LevelError, append(attrs, slog.String("error", cause.Error()))
	}
	h.Log.LogAttrs(context.Background(), level, "socket closed", attrs...)
}
