//go:build unix

package localpg

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
)

const logTailBytes = 2048

// serverLog collects the output of initdb and the server across restarts.
type serverLog struct {
	file *os.File
	// runStart keeps the lines of earlier runs out of error messages.
	runStart int64
}

func openServerLog(path string) (*serverLog, error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR|os.O_APPEND, 0o600)
	if err != nil {
		return nil, fmt.Errorf("open the server log: %w", err)
	}
	end, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("find the end of the server log: %w", err), file.Close())
	}
	return &serverLog{file: file, runStart: end}, nil
}

// explain adds this run's last log lines to err, if there are any.
func (l *serverLog) explain(err error) error {
	info, statErr := l.file.Stat()
	if statErr != nil {
		return err
	}
	tail := make([]byte, logTailBytes)
	// A short read is the usual case, and a failed one must not hide err.
	n, _ := l.file.ReadAt(tail, max(l.runStart, info.Size()-logTailBytes))
	if n == 0 {
		return err
	}
	return fmt.Errorf("%w\nend of %s:\n%s", err, l.file.Name(), bytes.TrimSpace(tail[:n]))
}
