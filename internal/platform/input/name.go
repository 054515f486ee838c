package input

import (
	"regexp"

	"github.com/guildhall/guildhall/internal/platform/fault"
)

var namePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$`)

// CheckName refuses a name that is not safe in a path, a file name and a metric's label.
func CheckName(name string) error {
	if !namePattern.MatchString(name) {
		return fault.Field("", "expected up to 64 letters, digits, dots, dashes or underscores, starting with a letter or digit")
	}
	return nil
}
