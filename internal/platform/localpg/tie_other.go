//go:build unix && !linux

package localpg

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"syscall"
)

// startTied starts cmd so that it gets signal when this process dies. Call
// untie once cmd has exited. Without Linux's parent-death signal, a shell
// waits for the end of a pipe that only this process holds open.
func startTied(cmd *exec.Cmd, signal syscall.Signal) (untie func(), err error) {
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	script := fmt.Sprintf("read -r _; kill -%d %d", signal, cmd.Process.Pid)
	watchdog := command(context.Background(), account{}, "/bin/sh", "-c", script)
	if _, err = watchdog.StdinPipe(); err == nil {
		err = watchdog.Start()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("start the watchdog: %w", err), cmd.Process.Kill(), cmd.Wait())
	}
	return func() {
		// Killed before its pipe closes, so that it cannot signal a reused ID.
		_ = watchdog.Process.Kill()
		_ = watchdog.Wait()
	}, nil
}
