package stomp

import (
	"runtime"
	"sync"
	"time"
)

const (
	// turnsAtOnce is how many sockets a writer takes from the line at a time.
	turnsAtOnce = 64
	longestRest = time.Millisecond
)

// writers take sockets that have something to write in turn. They use at most half the processors:
// with a goroutine for each socket, the next message would wait behind a whole broadcast to be read.
type writers struct {
	mu      sync.Mutex
	line    []*socket
	running int
	// left is how many of those who were in line when the present round began still are.
	left int
	// coming counts the sockets whose messages are being stored. Stored is closed when it falls to zero.
	coming int
	stored chan struct{}
}

var outputs = sync.Pool{New: func() any { return new(output) }}

func (w *writers) add(s *socket) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.line = append(w.line, s)
	if w.running == 0 || len(w.line) == turnsAtOnce*w.running && w.running < runtime.GOMAXPROCS(0)/2 {
		w.running++
		go w.work()
	}
}

func (w *writers) work() {
	out, _ := outputs.Get().(*output)
	defer outputs.Put(out)
	var parcels []parcel
	for turns := w.next(); len(turns) > 0; turns = w.next() {
		for _, s := range turns {
			parcels = s.take(parcels)
			s.write(out, parcels)
		}
		clear(turns)
	}
}

// expect brackets the storing of messages, with 1 and -1.
func (w *writers) expect(change int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.coming += change; w.coming == 0 && w.stored != nil {
		close(w.stored)
		w.stored = nil
	}
}

// next counts the writer out if there are none.
func (w *writers) next() (turns []*socket) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.left == 0 {
		w.rest()
		w.left = len(w.line)
	}
	count := min(w.left, turnsAtOnce)
	if turns, w.line, w.left = w.line[:count], w.line[count:], w.left-count; count == 0 {
		w.running--
	}
	return turns
}

// rest lets messages that are about to be committed join the next round, where that is a long one
// and would have to be run again for them. It needs the lock, and lets go of it meanwhile.
func (w *writers) rest() {
	if w.coming == 0 || len(w.line) < turnsAtOnce {
		return
	}
	if w.stored == nil {
		w.stored = make(chan struct{})
	}
	stored := w.stored
	w.mu.Unlock()
	defer w.mu.Lock()
	select {
	case <-stored:
	case <-time.After(longestRest):
	}
}
