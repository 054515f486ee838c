// Package telemetry sets up a process's log and metrics.
package telemetry

import (
	"bufio"
	"io"
	"log/slog"
	"sync"
	"time"

	"github.com/guildhall/guildhall/internal/platform/config"
)

const (
	logBufferBytes = 64 << 10
	flushAfter     = 20 * time.Millisecond
)

// NewLogger returns a logger, and the function that writes out its last lines before exit.
func NewLogger(out io.Writer, options config.Log) (log *slog.Logger, flush func()) {
	buffer := &logBuffer{out: out, lines: bufio.NewWriterSize(out, logBufferBytes)}
	handlerOptions := &slog.HandlerOptions{Level: options.Level}
	if options.Format == "text" {
		return slog.New(slog.NewTextHandler(buffer, handlerOptions)), buffer.flush
	}
	return slog.New(slog.NewJSONHandler(buffer, handlerOptions)), buffer.flush
}

// logBuffer joins the lines of a moment into one write, because every login is logged.
type logBuffer struct {
	mu    sync.Mutex
	out   io.Writer
	lines *bufio.Writer
}

func (b *logBuffer) Write(line []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.lines.Buffered() == 0 {
		time.AfterFunc(flushAfter, b.flush)
	}
	return b.lines.Write(line)
}

func (b *logBuffer) flush() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.lines.Flush() != nil {
		b.lines.Reset(b.out) // Otherwise one failed write would silence the log for good.
	}
}
