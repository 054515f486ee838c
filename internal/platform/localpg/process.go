//go:build unix

package localpg

import (
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

// shutdownPatience is how long a signal may take before a harsher one follows.
const shutdownPatience = 30 * time.Second

// process is a child that does not outlive this process.
type process struct {
	cmd  *exec.Cmd
	done chan struct{}
	// err is the exit status, valid once done is closed.
	err error
}

func startProcess(cmd *exec.Cmd, orphanSignal syscall.Signal) (*process, error) {
	p := &process{cmd: cmd, done: make(chan struct{})}
	started := make(chan error)
	go func() {
		// Linux sends the orphan signal when the starting thread ends, so that
		// thread is reserved for as long as the child lives.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()

		untie, err := startTied(cmd, orphanSignal)
		started <- err
		if err != nil {
			return
		}
		p.err = cmd.Wait()
		untie()
		close(p.done)
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return p, nil
}

// shutDown tries PostgreSQL's fast shutdown, then its immediate one, then
// force, and returns the exit status.
func (p *process) shutDown() error {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGQUIT, syscall.SIGKILL} {
		// Signalling fails only if the process has exited already.
		_ = p.cmd.Process.Signal(signal)
		select {
		case <-p.done:
			return p.err
		case <-time.After(shutdownPatience):
		}
	}
	<-p.done
	return p.err
}
