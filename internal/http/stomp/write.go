package stomp

import (
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/gobwas/ws"

	"github.com/guildhall/guildhall/internal/platform/fault"
)

const (
	// maxQueued is how far a client may fall behind. Queued bodies are shared, so it costs far less memory.
	maxQueued = 1 << 20
	// frameOverhead is roughly what a frame takes besides its headers and body.
	frameOverhead = 48
	writeChunk    = 64 << 10
	keptParcels   = 4
)

// parcel is one frame that is ready, or the bodies of MESSAGE frames for a subscription.
type parcel struct {
	raw    []byte
	op     ws.OpCode
	to     *subscription
	bodies []jsontext.Value
}

func (p *parcel) weight() int {
	size := len(p.raw) + frameOverhead
	for _, body := range p.bodies {
		size += len(p.to.head) + len(body) + frameOverhead
	}
	return size
}

// outbound is what waits to be written.
type outbound struct {
	queue       []parcel
	queuedBytes int
	writing     bool
	unwritten   sync.WaitGroup
	// messages numbers the MESSAGE frames. It belongs to the writer.
	messages int64
}

// post never waits. A client that has fallen too far behind is closed.
func (s *socket) post(p parcel) {
	s.mu.Lock()
	full := s.queuedBytes > maxQueued
	if p.to == nil || !p.to.cancelled {
		s.push(p)
	}
	s.mu.Unlock()
	if full {
		s.expel(fault.New(fault.Conflict, "too_slow", "this client has not read what it was sent; connect again and read the history"))
	}
}

// push needs the socket's lock.
func (s *socket) push(p parcel) {
	if s.ended {
		return
	}
	// A pong is no sign of life to STOMP.
	if s.queue, s.queuedBytes = append(s.queue, p), s.queuedBytes+p.weight(); p.op != ws.OpPong {
		s.quiet = 0
	}
	if !s.writing {
		s.writing = true
		s.unwritten.Add(1)
		s.hub.writers.add(s)
	}
}

// take returns the next parcels, in place of those given. The rest wait for the socket's next turn.
func (s *socket) take(parcels []parcel) []parcel {
	s.mu.Lock()
	defer s.mu.Unlock()
	count, size := 0, 0
	for ; count < len(s.queue) && size < writeChunk; count++ {
		size += s.queue[count].weight()
	}
	parcels = append(parcels[:0], s.queue[:count]...)
	s.queue, s.queuedBytes = slices.Delete(s.queue, 0, count), s.queuedBytes-size
	if len(s.queue) == 0 && cap(s.queue) > keptParcels {
		s.queue = nil
	}
	return parcels
}

// write is one turn. It never waits: what the system does not take at once gets a goroutine.
func (s *socket) write(out *output, parcels []parcel) {
	var refusal error
	if caller := s.caller.Load(); caller != nil {
		if refusal = s.allowed(caller); refusal != nil {
			s.end(refusal)
		}
	}
	first, closing := s.messages, false
	for _, p := range parcels {
		if closing = p.op == ws.OpClose; p.to == nil {
			out.begin(p.op, len(p.raw))
			out.bytes = append(out.bytes, p.raw...)
		} else if refusal == nil {
			for _, body := range p.bodies {
				s.messages++
				out.message(p.to.head, s.messages, body)
			}
		}
	}
	s.hub.deliveries.Add(float64(s.messages - first))
	rest := out.bytes[writeNow(s.conn, out.bytes):]
	if out.bytes = out.bytes[:0]; len(rest) == 0 {
		s.wrote(closing)
		return
	}
	go func(rest []byte) {
		if _, err := s.conn.Write(rest); err != nil {
			_ = s.conn.Close() // Which the reader notices.
		}
		s.wrote(closing)
	}(slices.Clone(rest))
}

func (s *socket) wrote(closing bool) {
	if closing {
		_ = s.conn.CloseWrite() // The reader closes the rest in any case.
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.writing = len(s.queue) > 0; s.writing {
		s.hub.writers.add(s)
	} else {
		s.unwritten.Done()
	}
}
