package stomp

import (
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/gobwas/ws"

	"github.com/guildhall/guildhall/internal/http/web"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/token"
)

// lingerFor is how long a client has to read the last frames and to close its side.
const lingerFor = 2 * time.Second

// errGoodbye ends a socket at its client's wish.
var errGoodbye = errors.New("the client is leaving")

// socket is one connection. One goroutine at a time reads it, and one writes.
type socket struct {
	hub     *Hub
	conn    *net.TCPConn
	address netip.Addr
	place   int // The hub's lock guards it.
	// caller is nil until CONNECT.
	caller atomic.Pointer[token.Subject]

	// These belong to the reader.
	inbound
	subscriptions []*subscription
	sends         []send

	// mu guards the rest.
	mu sync.Mutex
	outbound
	heart
	draining, ended bool
}

// allowed returns an error once the player has been signed out or blocked. It is cheap enough for every read and write.
func (s *socket) allowed(caller *token.Subject) error {
	if err := s.hub.Players.Check(*caller); err != nil {
		return err
	}
	if blocked := s.hub.Players.Doors.Ban(caller.Player); blocked != nil {
		return blocked
	}
	return nil
}

// welcome is allowed, and whatever else turns a request away.
func (s *socket) welcome(caller *token.Subject, shut error) error {
	if shut != nil {
		return shut
	}
	if err := s.allowed(caller); err != nil {
		return err
	}
	return s.hub.Players.Doors.Build(caller.Player, caller.Client())
}

func (s *socket) inspect(shut error) {
	s.mu.Lock()
	caller, ended := s.caller.Load(), s.ended
	if s.beatIsDue() {
		s.push(parcel{raw: []byte("\n"), op: ws.OpText})
	}
	s.mu.Unlock()
	if caller != nil && !ended {
		if err := s.welcome(caller, shut); err != nil {
			s.expel(err)
		}
	}
}

// end sends an ERROR after whatever waits, and closes.
func (s *socket) end(cause error) { s.fail(cause, true) }

// expel is end without what still waits to be sent.
func (s *socket) expel(cause error) { s.fail(cause, false) }

func (s *socket) fail(cause error, flush bool) {
	problem, receipt, version := web.ProblemOf(cause), "", ""
	if refused, ok := errors.AsType[*refusedFrame](cause); ok {
		receipt = refused.receipt
	}
	if problem.Code == codeWrongVersion {
		version = "1.2"
	}
	body, _ := json.Marshal(problem) // Its text is the server's own, or has been checked.
	last := head("ERROR", header{"message", problem.Code}, header{"receipt-id", receipt}, header{"version", version},
		header{"content-type", "application/problem+json"}, header{"content-length", strconv.Itoa(len(body))})
	if s.close(closeCode(problem.Status), append(append(append(last, '\n'), body...), 0), flush) {
		s.hub.note(s, problem, cause)
	}
}

func closeCode(status int) ws.StatusCode {
	switch status {
	case http.StatusBadRequest:
		return ws.StatusProtocolError
	case http.StatusRequestEntityTooLarge:
		return ws.StatusMessageTooBig
	case http.StatusInternalServerError, http.StatusServiceUnavailable:
		return ws.StatusInternalServerError
	}
	return ws.StatusPolicyViolation
}

// close queues the last frames, unless that has been done.
func (s *socket) close(code ws.StatusCode, last []byte, flush bool) (first bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ended {
		return false
	}
	if !flush {
		s.queue, s.queuedBytes = nil, 0
	}
	if last != nil {
		s.push(parcel{raw: last, op: ws.OpText})
	}
	s.push(parcel{raw: ws.NewCloseFrameBody(code, ""), op: ws.OpClose})
	s.ended = true
	_ = s.conn.SetDeadline(time.Now().Add(lingerFor)) // It fails only on a closed connection.
	return true
}

func (s *socket) stopReading() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.draining = true; !s.ended {
		_ = s.conn.SetReadDeadline(time.Now())
	}
}

// finish is the reader's last act.
func (s *socket) finish(cause error) {
	s.mu.Lock()
	draining := s.draining
	s.mu.Unlock()
	_, broken := errors.AsType[net.Error](cause)
	timedOut, caller, code := errors.Is(cause, os.ErrDeadlineExceeded), s.caller.Load(), ws.StatusNormalClosure
	_, refused := errors.AsType[*refusedFrame](cause)
	switch {
	case refused:
		s.end(cause)
	case timedOut && draining:
		code = ws.StatusGoingAway
	case timedOut && caller == nil:
		s.end(fault.New(fault.Unauthenticated, "connect_timeout", "send CONNECT within %s", connectWithin))
	case timedOut:
		s.end(fault.New(fault.Malformed, "heart_beat_missed", "nothing has arrived for too long"))
	case !broken && !errors.Is(cause, errGoodbye) && !errors.Is(cause, io.EOF) && !errors.Is(cause, io.ErrUnexpectedEOF):
		s.end(cause)
	}
	if s.close(code, nil, true) {
		s.hub.closes.WithLabelValues("closed").Inc()
	}
	for _, each := range s.subscriptions {
		each.cancel()
	}
	if caller != nil {
		s.hub.unseat(s, caller.Player)
	}
	// Closing on unread bytes would reset the connection, and the client would see that instead of the reason.
	_, _ = io.Copy(io.Discard, struct{ io.Reader }{s.conn})
	s.unwritten.Wait()
	_ = s.conn.Close()
	s.hub.remove(s)
}
