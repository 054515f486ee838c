//go:build unix

package localpg

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
)

const parentDirVariable = "LOCALPG_TEST_PARENT_DIR"

// TestParentProcess is the program that startParent runs.
func TestParentProcess(t *testing.T) {
	t.Parallel()
	dir := os.Getenv(parentDirVariable)
	if dir == "" {
		return
	}
	fmt.Println(start(t, Options{Dir: dir, Disposable: true}).URL("postgres"))
	_, err := io.Copy(io.Discard, os.Stdin)
	must(t, err)
}

func TestRestartsRightAfterTheParentIsKilled(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	parent := startParent(t, dir)
	execute(t, connect(t, parent.awaitURL(t)), "CREATE TABLE kept AS SELECT 'value' AS v")
	socketDir := readPIDFile(filepath.Join(dir, "pgdata")).line(pidLineSocketDir)
	parent.kill(t)

	// Start succeeds only once the orphaned server has stopped by itself.
	s := start(t, Options{Dir: dir, Disposable: true})
	wantValue(t, connect(t, s.URL("postgres")), "SELECT v FROM kept", "value")
	must(t, os.Remove(socketDir)) // empty only after an orderly shutdown
}

func TestStartsAfterTheParentIsKilledDuringInitdb(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	parent := startParent(t, dir)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go func() {
		_, _ = parent.output.Peek(1) // a parent that fails early must not hang the test
		cancel()
	}()
	awaitInitdb(ctx, dir)
	parent.kill(t)
	execute(t, connect(t, start(t, Options{Dir: dir, Disposable: true}).URL("postgres")), "SELECT 1")
}

func TestIgnoresTheCallersEnvironment(t *testing.T) {
	t.Parallel()
	tmp := filepath.Join(t.TempDir(), strings.Repeat("long", 50))
	must(t, os.Mkdir(tmp, 0o700))
	parent := startParent(t, "relative/data", "TMPDIR="+tmp, "LANG=xx_XX.ISO-8859-1", "LC_ALL=xx_XX",
		"PGDATA=/nonexistent", "PGPORT=1", "PGDATESTYLE=German", "PGCLIENTENCODING=LATIN1")

	conn := connect(t, parent.awaitURL(t))
	wantValue(t, conn, "SHOW server_encoding", "UTF8")
	wantValue(t, conn, "SHOW DateStyle", "ISO, MDY")
	wantValue(t, conn, "SELECT datcollate || datctype FROM pg_database WHERE datname = 'postgres'", "CC")
}

func TestOutlivesTheThreadThatStartedIt(t *testing.T) {
	t.Parallel()
	opts := Options{Dir: t.TempDir(), Disposable: true}
	var s *Server
	started := make(chan error)
	go func() {
		runtime.LockOSThread() // never unlocked, so the thread ends with the goroutine
		var err error
		s, err = Start(t.Context(), opts)
		started <- err
	}()
	must(t, <-started)
	t.Cleanup(func() { must(t, s.Stop()) })
	execute(t, connect(t, s.URL("postgres")), "CREATE DATABASE alive")
}

// parentProcess is another process that has called Start.
type parentProcess struct {
	cmd    *exec.Cmd
	output *bufio.Reader
}

func startParent(t *testing.T, dir string, env ...string) *parentProcess {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	cmd := exec.CommandContext(t.Context(), self, "-test.run=^TestParentProcess$")
	cmd.Dir = t.TempDir()
	cmd.Env = append(append(os.Environ(), parentDirVariable+"="+dir), env...)
	stdin, err := cmd.StdinPipe()
	must(t, err)
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	cmd.Cancel = stdin.Close // lets it stop its server in order
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	return &parentProcess{cmd: cmd, output: bufio.NewReader(stdout)}
}

func (p *parentProcess) awaitURL(t *testing.T) string {
	t.Helper()
	line, _ := p.output.ReadString('\n')
	if !strings.HasPrefix(line, "postgres://") {
		rest, _ := io.ReadAll(p.output)
		t.Fatalf("the parent process failed: %s%s", line, rest)
	}
	return strings.TrimSpace(line)
}

func (p *parentProcess) kill(t *testing.T) {
	t.Helper()
	must(t, p.cmd.Process.Kill())
	wantError(t, p.cmd.Wait(), "killed")
}

// standInPID returns the ID of an idle process of the cluster's owner.
func standInPID(t *testing.T, cluster string) string {
	t.Helper()
	owner, err := chooseAccount(cluster)
	must(t, err)
	cmd := command(t.Context(), owner, "/bin/sh", "-c", "read -r _")
	_, err = cmd.StdinPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	return strconv.Itoa(cmd.Process.Pid)
}
