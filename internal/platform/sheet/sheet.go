// Package sheet writes and reads spreadsheets a row at a time.
package sheet

import (
	"strings"
	"time"
)

// Kind says what a cell holds.
type Kind uint8

// The kinds of cell.
const (
	Text   Kind = iota // Anything at all; it is never run as a formula.
	Number             // A decimal literal.
	Bool               // "true" or "false".
	Time               // RFC 3339.
	Blank              // Nothing.
)

// Cell is one value to write. If its text does not fit its kind, it is written as Text.
type Cell struct {
	Text string
	Kind Kind
}

// Writer writes the rows of one file. It keeps no row that it is given.
type Writer interface {
	Write(row []Cell) error
	// Finish completes the file.
	Finish() error
	// Close releases what the writer holds and writes nothing. Defer it.
	Close() error
}

const writeBufferBytes = 64 << 10

func textCells(texts []string) []Cell {
	cells := make([]Cell, len(texts))
	for i, text := range texts {
		cells[i].Text = text
	}
	return cells
}

// fits reports whether a cell other than Text holds what its kind says, so that a wrong kind cannot carry a formula.
func (c Cell) fits() bool {
	switch c.Kind {
	case Number:
		return isDecimal(c.Text)
	case Bool:
		return c.Text == "true" || c.Text == "false"
	case Time:
		_, err := time.Parse(time.RFC3339, c.Text)
		return err == nil && !strings.Contains(c.Text, ",") // Parse allows a decimal comma.
	default:
		return false
	}
}

// isDecimal reports whether text is a number as JSON or PostgreSQL prints one.
func isDecimal(text string) bool {
	rest, ok := cutDigits(strings.TrimPrefix(text, "-"))
	if ok && strings.HasPrefix(rest, ".") {
		rest, ok = cutDigits(rest[1:])
	}
	if ok && len(rest) > 1 && (rest[0] == 'e' || rest[0] == 'E') {
		if rest = rest[1:]; rest[0] == '+' || rest[0] == '-' {
			rest = rest[1:]
		}
		rest, ok = cutDigits(rest)
	}
	return ok && rest == ""
}

func cutDigits(text string) (rest string, found bool) {
	n := 0
	for n < len(text) && '0' <= text[n] && text[n] <= '9' {
		n++
	}
	return text[n:], n > 0
}
