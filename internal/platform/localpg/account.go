//go:build unix

package localpg

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
)

// account is the system user that PostgreSQL runs as.
type account struct {
	// credential is nil for the current user.
	credential *syscall.Credential
}

// chooseAccount picks another user only for root, whom PostgreSQL refuses.
func chooseAccount(cluster string) (account, error) {
	if os.Geteuid() != 0 {
		return account{}, nil
	}
	// Existing data stays with its owner, even if a postgres user has been
	// added since it was created.
	if owner, err := ownerOf(cluster); err == nil && owner.Uid != 0 {
		return account{credential: owner}, nil
	}
	found, err := user.Lookup("postgres")
	if err != nil {
		found, err = user.Lookup("nobody")
	}
	if err != nil {
		return account{}, fmt.Errorf("find the user postgres or nobody, as PostgreSQL does not run as root: %w", err)
	}
	// Signed, because nobody is -2 on macOS.
	uid, uidErr := strconv.ParseInt(found.Uid, 10, 64)
	gid, gidErr := strconv.ParseInt(found.Gid, 10, 64)
	if err := errors.Join(uidErr, gidErr); err != nil {
		return account{}, fmt.Errorf("read the IDs of user %s: %w", found.Username, err)
	}
	return account{credential: &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}, nil
}

func (a account) isCurrentUser() bool {
	return a.credential == nil
}

// own hands dir and its content to the account, unless it has dir already.
func (a account) own(dir string) error {
	if a.isCurrentUser() {
		return nil
	}
	if owner, err := ownerOf(dir); err == nil && owner.Uid == a.credential.Uid {
		return nil
	}
	uid, gid := int(a.credential.Uid), int(a.credential.Gid)
	err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || path == dir {
			return err
		}
		return os.Lchown(path, uid, gid) //nolint:gosec // The folder is the one that the operator named, and links are not followed.
	})
	if err == nil {
		// Last, so that an interrupted walk is repeated.
		err = os.Lchown(dir, uid, gid)
	}
	if err != nil {
		return fmt.Errorf("hand %s to the database user: %w", dir, err)
	}
	return nil
}

func ownerOf(path string) (*syscall.Credential, error) {
	var stat syscall.Stat_t
	if err := syscall.Stat(path, &stat); err != nil {
		return nil, err
	}
	return &syscall.Credential{Uid: stat.Uid, Gid: stat.Gid}, nil
}
