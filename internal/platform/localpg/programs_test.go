//go:build unix

package localpg

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// Not parallel: a fork elsewhere while a script is being written would make
// running that script fail with "text file busy".
func TestFindPrograms(t *testing.T) {
	old, v16, beta := fakePrograms(t, "14.9"), fakePrograms(t, "16.2 (Debian 16.2-1)"), fakePrograms(t, "19beta1")
	links := t.TempDir()
	must(t, os.Symlink(filepath.Join(v16, "postgres"), filepath.Join(links, "postgres")))
	dirs := []string{t.TempDir(), old, links, beta}

	for wanted, want := range map[string]string{anyVersion: v16, "16": v16, "19": beta} {
		got, err := findPrograms(t.Context(), dirs, account{}, wanted)
		if err != nil || got != want {
			t.Errorf("version %q: got %q, %v; want %q", wanted, got, err, want)
		}
	}
	_, err := findPrograms(t.Context(), dirs, account{}, "17")
	wantError(t, err, "needs PostgreSQL 17")
	_, err = findPrograms(t.Context(), []string{old}, account{}, anyVersion)
	wantError(t, err, "install PostgreSQL 15 or newer")
	wantError(t, err, "make run")
	wantError(t, err, old+": version 14")
}

func TestSearchOrder(t *testing.T) {
	t.Parallel()
	home := filepath.Join(t.TempDir(), "odd [home]")
	cached := filepath.Join(home, ".cache/guildhall/postgres/copy.abc/bin")
	must(t, os.MkdirAll(cached, 0o700))
	env := map[string]string{binDirVariable: "/chosen", "PATH": "/first:.::/second", "HOME": home}

	dirs := searchDirs(func(name string) string { return env[name] })
	if !slices.Equal(dirs[:3], []string{"/chosen", "/first", "/second"}) || !slices.Contains(dirs, cached) {
		t.Errorf("searchDirs = %q", dirs)
	}
}

func fakePrograms(t *testing.T, version string) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	for _, name := range []string{"postgres", "initdb"} {
		script := "#!/bin/sh\necho '" + name + " (PostgreSQL) " + version + "'\n"
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(script), 0o700))
	}
	return dir
}
