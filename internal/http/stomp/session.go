package stomp

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/gobwas/ws"

	"github.com/guildhall/guildhall/internal/http/web"
	"github.com/guildhall/guildhall/internal/platform/fault"
)

const (
	codeWrongVersion = "unsupported_version"
	// maxLabel bounds the headers that the server keeps or sends back.
	maxLabel = 256
)

// refusedFrame is the fault in a frame, whose receipt the ERROR names.
type refusedFrame struct {
	error
	receipt string
}

func (r *refusedFrame) Unwrap() error { return r.error }

func (s *socket) handle(f *frame) error {
	for _, name := range [...]string{"receipt", "id", "destination"} {
		if len(f.get(name)) > maxLabel {
			return fault.New(fault.TooLarge, "frame_too_large", "may take at most %d bytes", maxLabel).At(name)
		}
	}
	err := s.obey(f)
	if err != nil && !errors.Is(err, errGoodbye) {
		return &refusedFrame{err, f.get("receipt")}
	}
	return err
}

func (s *socket) obey(f *frame) error {
	caller := s.caller.Load()
	switch {
	case caller == nil && f.opens():
		return s.connect(f)
	case caller == nil:
		return fault.New(fault.Unauthenticated, "connect_required", "the first frame must be CONNECT")
	}
	if err := cmp.Or(s.count(), s.welcome(caller, s.hub.Gate.Serving())); err != nil {
		return err
	}
	if f.command == "SEND" {
		return s.send(f)
	}
	// Frames take effect, and are answered, in the order in which they came.
	s.postSends()
	switch f.command {
	case "SUBSCRIBE":
		return s.subscribe(caller.Player, f)
	case "UNSUBSCRIBE":
		return s.unsubscribe(f)
	case "DISCONNECT":
		s.acknowledge(f.get("receipt"))
		return errGoodbye
	case "CONNECT", "STOMP":
		return malformed("this socket has connected already")
	}
	return unsupported(f.command)
}

func unsupported(what string) error {
	return fault.New(fault.Malformed, "unsupported_frame", "%s is not supported: there are no transactions, and messages are not acknowledged", what)
}

func (s *socket) connect(f *frame) error {
	if !slices.Contains(strings.Split(strings.ReplaceAll(f.get("accept-version"), " ", ""), ","), "1.2") {
		return fault.New(fault.Malformed, codeWrongVersion, "must include 1.2").At("accept-version")
	}
	beats, err := agreeOnBeats(f.get("heart-beat"))
	if err != nil {
		return err
	}
	bearer, ok := web.BearerToken(strings.TrimSpace(cmp.Or(f.get("Authorization"), f.get("authorization"))))
	if !ok {
		return fault.New(fault.Unauthenticated, "token_required", "CONNECT needs the header Authorization:Bearer TOKEN")
	}
	caller, err := s.hub.Players.Authenticate(bearer)
	if err == nil {
		err = s.welcome(&caller, s.hub.Gate.Serving())
	}
	if err != nil {
		return err
	}
	s.caller.Store(&caller)
	s.hub.seat(s, caller.Player)

	s.mu.Lock()
	defer s.mu.Unlock()
	s.heart = beats
	s.push(parcel{op: ws.OpText, raw: bodiless("CONNECTED", header{"version", "1.2"}, header{"heart-beat", ownBeats}, header{"user-name", caller.Player.String()})})
	if s.ended || s.draining {
		return nil
	}
	return s.conn.SetReadDeadline(time.Time{})
}

// acknowledge sends a RECEIPT, if one was asked for.
func (s *socket) acknowledge(receipt string, headers ...header) {
	if receipt != "" {
		s.post(parcel{op: ws.OpText, raw: bodiless("RECEIPT", append([]header{{"receipt-id", receipt}}, headers...)...)})
	}
}
