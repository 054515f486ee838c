package stomp

import (
	"runtime"
	"sync"
)

// turnsAtOnce is how many sockets a writer takes from the line at a time.
const turnsAtOnce = 64

// writers take sockets that have something to write in turn. They use at most half the processors:
// with a goroutine for each socket, the next message would wait behind a whole broadcast to be read.
type writers struct {
	mu      sync.Mutex
	line    []*socket
	running int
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

// next counts the writer out if there are none.
func (w *writers) next() (turns []*socket) {
	w.mu.Lock()
	defer w.mu.Unlock()
	count := min(len(w.line), turnsAtOnce)
	if turns, w.line = w.line[:count], w.line[count:]; count == 0 {
		w.running--
	}
	return turns
}
