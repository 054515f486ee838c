//go:build unix

package localpg

import (
	"cmp"
	_ "embed" // for locations.txt
	"path/filepath"
	"slices"
	"strings"
)

const binDirVariable = "GUILDHALL_POSTGRES_BIN"

// locations is never written; go:embed needs a variable.
//
//go:embed locations.txt
var locations string

// searchDirs lists the folders that may hold the programs, best first.
func searchDirs(getenv func(string) string) []string {
	var dirs []string
	if chosen := getenv(binDirVariable); chosen != "" {
		dirs = append(dirs, chosen)
	}
	// Like os/exec, never run what a relative PATH entry happens to find.
	for _, dir := range filepath.SplitList(getenv("PATH")) {
		if filepath.IsAbs(dir) {
			dirs = append(dirs, dir)
		}
	}
	home := getenv("HOME")
	expand := strings.NewReplacer(
		"$HOME", escapeGlob(home),
		"$CACHE", escapeGlob(cmp.Or(getenv("XDG_CACHE_HOME"), home+"/.cache")),
	)
	for line := range strings.Lines(locations) {
		pattern := strings.TrimSpace(line)
		if pattern == "" || strings.HasPrefix(pattern, "#") {
			continue
		}
		// Glob fails only on a malformed pattern, which then matches nothing.
		matches, _ := filepath.Glob(expand.Replace(pattern))
		slices.Reverse(matches) // newest version first
		dirs = append(dirs, matches...)
	}
	return dirs
}

func escapeGlob(path string) string {
	return strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`).Replace(path)
}
