package localpg

import (
	"os/exec"
	"syscall"
)

// startTied starts cmd so that it gets signal when the calling thread ends.
// Call untie once cmd has exited.
func startTied(cmd *exec.Cmd, signal syscall.Signal) (untie func(), err error) {
	cmd.SysProcAttr.Pdeathsig = signal
	return func() {}, cmd.Start()
}
