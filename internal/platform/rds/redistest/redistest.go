// Package redistest gives a test a real Redis server of its own, to flush, stall, stop and restart.
package redistest

import (
	"cmp"
	"context"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/platform/rds"
)

// Server listens on a Unix socket, which stays the same across restarts. It saves only when told to.
type Server struct {
	URL string

	conn    io.Closer
	t       testing.TB
	dir     string
	process *exec.Cmd
	exited  chan struct{}
}

// Start returns a running server, which stops with the test.
func Start(t testing.TB) *Server {
	t.Helper()
	dir, err := os.MkdirTemp("", "redis") //nolint:usetesting // The test's own folder is too long a path for a socket.
	require.NoError(t, err)
	socket := filepath.Join(dir, "socket")
	s := &Server{t: t, dir: dir, URL: "unix://" + socket, conn: redis.NewClient(&redis.Options{Network: "unix", Addr: socket})}
	t.Cleanup(func() {
		_ = s.conn.Close()
		s.Kill()
		_ = os.RemoveAll(dir)
	})
	s.Revive()
	return s
}

// Open returns a client as the product would have it.
func (s *Server) Open(prefix string) *rds.Client {
	s.t.Helper()
	client, err := rds.Open(s.URL, prefix, slog.New(slog.DiscardHandler), promauto.With(nil))
	require.NoError(s.t, err)
	s.t.Cleanup(client.Close)
	return client
}

// Kill ends the server without warning.
func (s *Server) Kill() {
	if s.process != nil {
		_ = s.process.Process.Kill()
		<-s.exited
		_ = os.Remove(Raw(s).Options().Addr)
		s.process = nil
	}
}

// Revive starts the server, from its last snapshot if Save made one.
func (s *Server) Revive() {
	s.t.Helper()
	socket := Raw(s).Options().Addr
	process := exec.CommandContext(context.Background(), program(s.t), "--port", "0", "--unixsocket", socket, "--dir", s.dir, "--save", "")
	process.SysProcAttr = tied()
	started, exited := make(chan error), make(chan struct{})
	go func() {
		runtime.LockOSThread() // The server lives no longer than this thread.
		defer close(exited)
		started <- process.Start()
		_ = process.Wait()
	}()
	require.NoError(s.t, <-started)
	s.process, s.exited = process, exited
	require.Eventually(s.t, func() bool {
		_, err := os.Stat(socket)
		return err == nil && Raw(s).Ping(context.Background()).Err() == nil
	}, time.Minute, 5*time.Millisecond, "Redis did not start")
}

// Restart kills the server and starts it again.
func (s *Server) Restart() {
	s.t.Helper()
	s.Kill()
	s.Revive()
}

// Stall keeps the server from answering, with its connections open, until resume is called.
func (s *Server) Stall() (resume func()) {
	s.t.Helper()
	require.NoError(s.t, s.process.Process.Signal(syscall.SIGSTOP))
	return func() { require.NoError(s.t, s.process.Process.Signal(syscall.SIGCONT)) }
}

// Save writes a snapshot.
func (s *Server) Save() {
	s.t.Helper()
	require.NoError(s.t, Raw(s).Save(context.Background()).Err())
}

// Flush drops every key.
func (s *Server) Flush() {
	s.t.Helper()
	require.NoError(s.t, Raw(s).FlushAll(context.Background()).Err())
}

func program(t testing.TB) string {
	t.Helper()
	if path, err := exec.LookPath("redis-server"); err == nil {
		return path
	}
	// As in tools/redis.sh.
	cache := cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(os.Getenv("HOME"), ".cache"))
	copies, _ := filepath.Glob(filepath.Join(cache, "guildhall/redis/*/bin/redis-server"))
	require.NotEmpty(t, copies, "the tests need Redis; tools/redis.sh obtains it")
	return copies[0]
}

// Raw reaches every key, whatever its prefix. It is no method, for the reason that rds.Client gives.
func Raw(s *Server) *redis.Client {
	whole, _ := s.conn.(*redis.Client)
	return whole
}
