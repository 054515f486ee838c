package terminal

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

// deliver gives write the named file, or else the standard output. The file appears only once it
// is whole, and write does not run if there is nowhere to put it.
func (t *Terminal) deliver(name string, write func(io.Writer) error) error {
	if name == "" || name == "-" {
		return write(t.out)
	}
	if target, err := filepath.EvalSymlinks(name); err == nil {
		name = target
	}
	if info, err := os.Stat(name); err == nil && !info.Mode().IsRegular() {
		// A pipe or a device must not be replaced.
		stream, err := os.OpenFile(name, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(write(stream), stream.Close())
	}
	partial, err := os.CreateTemp(filepath.Dir(name), ".guildhall-*")
	if err != nil {
		return fmt.Errorf("create %s: %w", name, errors.Unwrap(err))
	}
	defer os.Remove(partial.Name())
	if err := errors.Join(write(partial), partial.Close()); err != nil {
		return err
	}
	return os.Rename(partial.Name(), name)
}

// download copies a file exactly, except to a screen, which gets only harmless text.
func download(out io.Writer, response *http.Response) error {
	content := io.Reader(response.Body)
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		if !strings.HasPrefix(response.Header.Get("Content-Type"), "text/") {
			return errors.New("this is a file, and not text; name where to put it with --output")
		}
		content = transform.NewReader(content, harmless())
	}
	if _, err := io.Copy(out, content); err != nil {
		return fmt.Errorf("the download was cut off: %w", err)
	}
	return nil
}

func harmless() transform.Transformer {
	return transform.Chain(runes.Remove(runes.Predicate(func(r rune) bool { return r == '\r' })), runes.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && steers(r) {
			return utf8.RuneError
		}
		return r
	}))
}
