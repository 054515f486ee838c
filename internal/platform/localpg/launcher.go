//go:build unix

package localpg

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
)

// launcher starts the programs of one PostgreSQL installation on one dataDir.
type launcher struct {
	binDir  string
	account account
	dir     *dataDir
}

// launch starts program on the cluster in the folder pgdata. The program gets
// orphanSignal if this process dies first.
func (l *launcher) launch(program, pgdata string, orphanSignal syscall.Signal, args []string) (*process, error) {
	folder, err := os.Open(pgdata)
	if err != nil {
		return nil, fmt.Errorf("open the cluster folder: %w", err)
	}
	defer func() { _ = folder.Close() }()

	if !l.account.isCurrentUser() && runtime.GOOS == "linux" {
		// The database user may be unable to traverse the parents, as under
		// /root. Going through the inherited descriptor skips them.
		pgdata = "/proc/self/fd/3"
	}
	// No context: the process is ended by signals that let it clean up.
	cmd := command(context.Background(), l.account, filepath.Join(l.binDir, program), append([]string{"-D", pgdata}, args...)...)
	cmd.ExtraFiles = []*os.File{folder, l.dir.processLock}
	cmd.Stdout, cmd.Stderr = l.dir.log.file, l.dir.log.file
	started, err := startProcess(cmd, orphanSignal)
	if err != nil {
		return nil, fmt.Errorf("launch %s: %w", program, err)
	}
	return started, nil
}

// command isolates a program from the caller's locale, PG* variables and
// working directory, and from the terminal's Ctrl-C, so that the caller can
// finish its own work before it stops the database.
func command(ctx context.Context, as account, path string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Dir = "/"
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Credential: as.credential}
	cmd.Env = []string{"LC_ALL=C", "TZ=UTC"}
	for _, name := range []string{"PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"} {
		if value, ok := os.LookupEnv(name); ok {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	return cmd
}
