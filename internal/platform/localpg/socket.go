//go:build unix

package localpg

import (
	"errors"
	"fmt"
	"os"
)

const socketDirPrefix = "guildhall-pg-"

// makeSocketDir leaves TMPDIR for last: a socket's path is limited to about
// 100 bytes, and the database user must be able to reach it.
func makeSocketDir(owner account) (string, error) {
	var errs []error
	for _, parent := range []string{"/tmp", "/var/tmp", os.TempDir()} {
		dir, err := os.MkdirTemp(parent, socketDirPrefix)
		if err != nil {
			errs = append(errs, err)
			continue
		}
		if err := owner.own(dir); err != nil {
			return "", errors.Join(err, os.Remove(dir))
		}
		return dir, nil
	}
	return "", fmt.Errorf("create the socket folder: %w", errors.Join(errs...))
}
