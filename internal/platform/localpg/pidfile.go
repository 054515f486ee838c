//go:build unix

package localpg

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const (
	pidFileName      = "postmaster.pid"
	pidLineSocketDir = 4
	pidLineStatus    = 7
)

// pidFile is the lines of postmaster.pid, where the server publishes its state.
// Reading it, as pg_ctl does, needs no client that PG* variables could mislead.
type pidFile []string

// readPIDFile returns no lines if the file cannot be read (yet).
func readPIDFile(cluster string) pidFile {
	content, err := os.ReadFile(filepath.Join(cluster, pidFileName))
	if err != nil {
		return nil
	}
	return strings.Split(string(content), "\n")
}

func (f pidFile) line(index int) string {
	if index >= len(f) {
		return ""
	}
	return strings.TrimSpace(f[index])
}

// readyOn checks the socket folder too, since the file may be another server's.
func (f pidFile) readyOn(socketDir string) bool {
	return f.line(pidLineStatus) == "ready" && f.line(pidLineSocketDir) == socketDir
}

// removeStalePIDFile cleans up after a crashed server of this package, which
// the process lock has proved dead. PostgreSQL itself would refuse to start
// while a zombie or an unrelated process has the recorded ID. The file of a
// server started by hand is left for PostgreSQL to judge.
func removeStalePIDFile(cluster string) error {
	socketDir := readPIDFile(cluster).line(pidLineSocketDir)
	if !strings.HasPrefix(filepath.Base(socketDir), socketDirPrefix) {
		return nil
	}
	if err := os.Remove(filepath.Join(cluster, pidFileName)); err != nil {
		return fmt.Errorf("remove the crashed server's PID file: %w", err)
	}
	return nil
}
