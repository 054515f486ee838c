package blob

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"
)

// abandonedAfter is the age at which an unfinished file is taken for the remains of a crash.
const abandonedAfter = 24 * time.Hour

// folder keeps files in public/ and private/ below a directory, and unfinished ones in tmp/.
type folder string

func (f folder) path(ref Ref) string { return filepath.Join(string(f), ref.area(), ref.Name) }

func (f folder) stat(_ context.Context, ref Ref) error {
	_, err := os.Stat(f.path(ref))
	return err
}

func (f folder) open(_ context.Context, ref Ref) (io.ReadSeekCloser, error) {
	return os.Open(f.path(ref))
}

func (f folder) remove(_ context.Context, ref Ref) error {
	if err := os.Remove(f.path(ref)); err != nil {
		return err
	}
	return syncDir(filepath.Dir(f.path(ref)))
}

func (f folder) put(ctx context.Context, ref Ref, content *io.SectionReader) error {
	err := f.stat(ctx, ref)
	if errors.Is(err, fs.ErrNotExist) {
		err = f.write(ctx, ref, content)
	}
	if err != nil {
		return err
	}
	// Also if the file was there: whoever put it there may not have got this far.
	return errors.Join(syncDir(filepath.Dir(f.path(ref))), syncDir(string(f)))
}

func (f folder) write(ctx context.Context, ref Ref, content *io.SectionReader) error {
	// A web server under another account may serve the public files.
	dirMode, fileMode := fs.FileMode(0o700), fs.FileMode(0o600)
	if ref.Public {
		dirMode, fileMode = 0o755, 0o644
	}
	scratch := filepath.Join(string(f), "tmp")
	if err := errors.Join(makeDir(scratch, 0o700), makeDir(filepath.Dir(f.path(ref)), dirMode)); err != nil {
		return err
	}
	sweep(scratch)
	file, err := os.CreateTemp(scratch, "upload-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(copyAll(ctx, file, content), file.Chmod(fileMode), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), f.path(ref))
}

// makeDir is os.MkdirAll that survives a power cut.
func makeDir(dir string, mode fs.FileMode) error {
	parent := filepath.Dir(dir)
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || parent == dir {
		return err
	}
	if err := makeDir(parent, 0o755); err != nil {
		return err
	}
	if err := os.Mkdir(dir, mode); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return syncDir(parent)
}

func syncDir(dir string) error {
	if runtime.GOOS == "windows" {
		return nil // It cannot be done there.
	}
	handle, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(handle.Sync(), handle.Close())
}

// sweep removes abandoned files as best it can.
func sweep(scratch string) {
	entries, _ := os.ReadDir(scratch)
	for _, entry := range entries {
		ours, _ := filepath.Match("upload-*", entry.Name())
		if info, err := entry.Info(); ours && err == nil && time.Since(info.ModTime()) > abandonedAfter {
			_ = os.Remove(filepath.Join(scratch, entry.Name()))
		}
	}
}
