package battle

import (
	"slices"
	"strconv"
	"strings"

	"github.com/guildhall/guildhall/internal/battle/scan"
)

func require(ok bool, field, otherwise string) *scan.Error {
	if ok {
		return nil
	}
	return &scan.Error{Field: field, Message: otherwise}
}

func between(field string, n, low, high int64) *scan.Error {
	if low <= n && n <= high {
		return nil
	}
	return &scan.Error{Field: field, Message: "must be from " + strconv.FormatInt(low, 10) + " to " + strconv.FormatInt(high, 10)}
}

func oneOf[T ~string](field string, value T, choices ...T) *scan.Error {
	if slices.Contains(choices, value) {
		return nil
	}
	words := make([]string, len(choices))
	for i, choice := range choices {
		words[i] = string(choice)
	}
	return &scan.Error{Field: field, Message: "must be one of: " + strings.Join(words, " ")}
}

// checkID admits only what needs no escaping in the log.
func checkID(id string) *scan.Error {
	ok := id != "" && len(id) <= maxID && strings.Trim(id, "abcdefghijklmnopqrstuvwxyz0123456789_-") == ""
	return require(ok, "id", "must be 1 to "+strconv.Itoa(maxID)+" of a-z, 0-9, _ and -")
}
