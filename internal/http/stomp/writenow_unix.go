//go:build unix

package stomp

import (
	"net"
	"syscall"
)

// writeNow returns how much the system took without waiting. An ordinary write of the rest reports any error.
func writeNow(conn *net.TCPConn, content []byte) (written int) {
	if raw, err := conn.SyscallConn(); err == nil && len(content) > 0 {
		_ = raw.Write(func(fd uintptr) bool {
			written, _ = syscall.Write(int(fd), content)
			return true
		})
	}
	return max(written, 0)
}
