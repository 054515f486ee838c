// Package roster reads a list of player ids as operators paste or save it.
package roster

import (
	"io"
	"iter"

	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/sheet"
)

// Entry is an id of the list, or something that stands where an id should.
type Entry struct {
	Row int
	// Text is at most 100 characters of valid UTF-8 without NUL. It is empty where a row lacks its id.
	Text string
	// ID is zero if Text is not an id.
	ID id.ID
}

// Read returns the entries of a text or workbook in order, duplicates included. An error ends the sequence,
// and voids the entries before it.
func Read(content io.ReaderAt, size int64) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		// A second column of ids can begin on any row, so the layout takes a pass of its own.
		rows := sheet.Rows(content, size)
		shape, err := findLayout(rows)
		if err != nil {
			yield(Entry{}, err)
			return
		}
		var first Entry
		found := false
		for entry, err := range shape.entries(rows) {
			if !yield(entry, err) || err != nil {
				return
			}
			if found = found || !entry.ID.IsZero(); first.Row == 0 {
				first = entry
			}
		}
		if !found {
			yield(Entry{}, noIDs(first))
		}
	}
}

func noIDs(seen Entry) error {
	const expected = "the list holds no player ids; expected ids such as 0194260b-5d1c-7c3e-9a57-3f2d8e6b41a0, " +
		"one on each line or in one column of a CSV or XLSX file"
	if seen.Text == "" {
		return fault.New(fault.Invalid, "no_ids", expected)
	}
	return fault.New(fault.Invalid, "no_ids", expected+", but row %d has %q", seen.Row, seen.Text)
}
