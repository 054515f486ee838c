//go:build !unix

package stomp

import "net"

// writeNow leaves everything to an ordinary write, since only Unix has one that cannot wait.
func writeNow(*net.TCPConn, []byte) (written int) { return 0 }
