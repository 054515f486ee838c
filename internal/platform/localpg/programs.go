//go:build unix

package localpg

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

const (
	// minMajor is repeated in tools/postgres.sh.
	minMajor   = 15
	anyVersion = ""
)

// findPrograms returns the first of dirs with programs of the wanted major
// version that the account can run.
func findPrograms(ctx context.Context, dirs []string, as account, wanted string) (string, error) {
	var passedOver strings.Builder
	seen := map[string]bool{}
	for _, dir := range dirs {
		binDir, ok := resolveBinDir(dir)
		if !ok || seen[binDir] {
			continue
		}
		seen[binDir] = true
		major, err := programVersion(ctx, binDir, as)
		switch {
		case ctx.Err() != nil:
			return "", fmt.Errorf("look for PostgreSQL: %w", ctx.Err())
		case err != nil:
			fmt.Fprintf(&passedOver, "\npassed over %s: %v", binDir, err)
		case major < minMajor, wanted != anyVersion && wanted != strconv.Itoa(major):
			fmt.Fprintf(&passedOver, "\npassed over %s: version %d", binDir, major)
		default:
			return binDir, nil
		}
	}
	if wanted != anyVersion {
		return "", fmt.Errorf("the existing data needs PostgreSQL %s, which was not found: install that version, set %s to its bin folder, or delete the data to start afresh%s",
			wanted, binDirVariable, &passedOver)
	}
	return "", fmt.Errorf("no usable PostgreSQL found: install PostgreSQL %d or newer, set %s to its bin folder, or use `make run` in a checkout, which obtains it%s",
		minMajor, binDirVariable, &passedOver)
}

// resolveBinDir follows links, because a folder on PATH often links to only
// some programs of an installation.
func resolveBinDir(dir string) (string, bool) {
	postgres, err := filepath.Abs(filepath.Join(dir, "postgres"))
	if err == nil {
		postgres, err = filepath.EvalSymlinks(postgres)
	}
	if err != nil {
		return "", false
	}
	binDir := filepath.Dir(postgres)
	_, err = os.Stat(filepath.Join(binDir, "initdb"))
	return binDir, err == nil
}

func programVersion(ctx context.Context, binDir string, as account) (int, error) {
	output, err := command(ctx, as, filepath.Join(binDir, "postgres"), "--version").Output()
	if err != nil {
		return 0, fmt.Errorf("run it as the database user: %w", err)
	}
	var major int
	if _, err := fmt.Sscanf(string(output), "postgres (PostgreSQL) %d", &major); err != nil {
		return 0, fmt.Errorf("read its version from %q: %w", output, err)
	}
	return major, nil
}
