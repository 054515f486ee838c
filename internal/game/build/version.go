package build

import (
	"regexp"
	"slices"
	"strings"

	"github.com/guildhall/guildhall/internal/platform/fault"
)

// version is the numbers of a build. Missing ones are 0, so 1.4 is 1.4.0.
type version [6]uint64

var versionPattern = regexp.MustCompile(`^[vV]?\d{1,18}(\.\d{1,18}){0,5}$`)

// readVersion takes the numbers with which a client's version begins, so 1.4.0-beta and
// 1.4.0 (77) are 1.4.0. One that has none is 0, which is below every other.
func readVersion(text string) (v version) {
	const largest = 1e18
	part := 0
	for _, c := range []byte(strings.TrimLeft(text, " vV")) {
		switch {
		case '0' <= c && c <= '9':
			v[part] = min(v[part]*10+uint64(c-'0'), largest)
		case c == '.' && part+1 < len(v):
			part++
		default:
			return v
		}
	}
	return v
}

// parseVersion is readVersion for a setting, where a mistake must show. Empty text is no version.
func parseVersion(field, text string) (*version, error) {
	if text = strings.TrimSpace(text); text == "" {
		return nil, nil
	}
	if !versionPattern.MatchString(text) {
		return nil, fault.Field(field, "expected up to six numbers joined by dots, such as 1.10.2")
	}
	return new(readVersion(text)), nil
}

func (v version) compare(other version) int { return slices.Compare(v[:], other[:]) }
