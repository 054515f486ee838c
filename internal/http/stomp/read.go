package stomp

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/gobwas/ws"

	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/limit"
)

// maxPayload lets one WebSocket frame hold several STOMP frames.
const maxPayload = 8 * maxFrame

// frameRate counts the frames of both protocols, for each player.
var frameRate = limit.Rule{Requests: 2000, Per: time.Second}

// framesBeforeConnect allows for a CONNECT that arrives byte by byte.
const framesBeforeConnect = 8192

// workspace is what a socket borrows while it has something to read.
type workspace struct {
	reader  *bufio.Reader
	payload []byte
	header  [ws.MaxHeaderSize]byte
}

var workspaces = sync.Pool{New: func() any { return &workspace{reader: bufio.NewReaderSize(nil, 16<<10)} }}

// inbound is what a socket keeps between reads.
type inbound struct {
	// doorstep takes the first bytes after a pause, and arrived is those that have not been passed on.
	doorstep [256]byte
	arrived  []byte
	// partial is the start of a STOMP frame, which can span WebSocket messages.
	partial []byte
	// awaited is its whole size, if it has declared one. Its head is not parsed again for each byte of its body.
	awaited    int
	fragmented bool
	anonymous  int
}

// await handles what arrives next. It then starts itself afresh, since a goroutine that has done
// work has a large stack, and would wait with it.
func (s *socket) await() {
	size, err := s.receive(s.doorstep[:])
	if err == nil {
		s.arrived = s.doorstep[:size]
		err = s.consume()
	}
	if err != nil {
		s.finish(err)
		return
	}
	go s.await()
}

func (s *socket) receive(into []byte) (int, error) {
	s.mu.Lock()
	over := s.ended || s.draining
	if !over && s.patience > 0 {
		_ = s.conn.SetReadDeadline(time.Now().Add(s.patience)) // If it fails, so does the read.
	}
	s.mu.Unlock()
	if over {
		return 0, os.ErrDeadlineExceeded
	}
	return s.conn.Read(into)
}

// Read implements io.Reader.
func (s *socket) Read(into []byte) (int, error) {
	if len(s.arrived) == 0 {
		return s.receive(into)
	}
	size := copy(into, s.arrived)
	s.arrived = s.arrived[size:]
	return size, nil
}

// consume reads until the input pauses between two WebSocket frames.
func (s *socket) consume() (err error) {
	w, _ := workspaces.Get().(*workspace)
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
		if w.reader.Reset(nil); cap(w.payload) <= 2*maxFrame {
			workspaces.Put(w)
		}
	}()
	for w.reader.Reset(s); err == nil && w.reader.Buffered()+len(s.arrived) > 0; {
		err = s.readFrame(w)
	}
	s.postSends()
	return err
}

func (s *socket) readFrame(w *workspace) error {
	header, err := ws.ReadHeaderBuffer(w.reader, w.header[:])
	switch {
	case err == nil:
		err = s.checkHeader(header)
	case errors.Is(err, ws.ErrHeaderLengthMSB):
		err = tooLarge()
	}
	if err != nil {
		return err
	}
	w.payload = slices.Grow(w.payload[:0], int(header.Length))[:header.Length]
	if _, err := io.ReadFull(w.reader, w.payload); err != nil {
		return err
	}
	switch ws.Cipher(w.payload, header.Mask, 0); header.OpCode {
	case ws.OpClose:
		return errGoodbye
	case ws.OpPing:
		s.post(parcel{raw: slices.Clone(w.payload), op: ws.OpPong})
		return nil
	case ws.OpPong:
		return nil
	default:
		s.fragmented = !header.Fin
		return s.readStream(w.payload)
	}
}

func (s *socket) checkHeader(header ws.Header) error {
	state := ws.StateServerSide
	if s.fragmented {
		state |= ws.StateFragmented
	}
	if err := ws.CheckHeader(header, state); err != nil {
		return malformed("this is not a WebSocket frame: %v", err)
	}
	if header.Length > maxPayload || header.Length > maxFrame && s.caller.Load() == nil {
		return tooLarge()
	}
	return s.count()
}

func (s *socket) readStream(input []byte) error {
	continued := len(s.partial) > 0
	if continued {
		if input = append(s.partial, input...); len(input) < s.awaited {
			s.partial = input
			return nil
		}
	}
	for {
		f, rest, awaited, err := parse(input)
		if err != nil {
			return err
		}
		if f == nil {
			if s.partial, s.awaited = rest, awaited; !continued || len(rest) == 0 {
				s.partial = append([]byte(nil), rest...)
			}
			return nil
		}
		if err := s.handle(f); err != nil {
			return err
		}
		input, continued = rest, false
	}
}

func (s *socket) count() error {
	caller := s.caller.Load()
	if caller == nil {
		s.anonymous++
	}
	if s.anonymous > framesBeforeConnect || caller != nil && s.hub.Limits.Take(limit.Key{Action: "socket frame", Caller: caller.Player}, frameRate) > 0 {
		return fault.New(fault.RateLimited, "rate_limited", "too many frames")
	}
	return nil
}
