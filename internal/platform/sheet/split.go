package sheet

import "strings"

// maxQuotedBytes is how far the quote that closes a cell is looked for.
const maxQuotedBytes = 1 << 20

// splitRow appends the cells of the first row of text, and returns its length with its line end.
// Unless text is final, the row may not be complete.
//
// A quote that is not closed properly is an ordinary character. With encoding/csv it either fails the file
// or, given LazyQuotes, silently swallows the rows that follow.
func splitRow(cells []string, text string, separator byte, final bool) (_ []string, length int, complete bool) {
	for len(cells) <= MaxLineCells {
		rest := text[length:]
		cell, end, state := quotedCell(rest, separator)
		if state == unclosed && !final && len(rest) < maxQuotedBytes {
			return cells, length, false
		}
		if state != quoted {
			end = cellEnd(rest, separator)
			cell = rest[:end]
		}
		cells, length = append(cells, cell), length+end
		switch after := rest[end:]; {
		case after == "", after == "\r":
			return cells, len(text), final
		case strings.HasPrefix(after, "\r\n"):
			return cells, length + 2, true
		case after[0] != separator:
			return cells, length + 1, true
		}
		length++
	}
	return cells, length, false
}

func cellEnd(text string, separator byte) int {
	for i := range len(text) {
		if c := text[i]; c == separator || c == '\n' || c == '\r' {
			return i
		}
	}
	return len(text)
}

type quoting uint8

const (
	unquoted quoting = iota
	unclosed
	quoted
)

// quotedCell reads a cell in quotes from the start of text. Spaces may stand around the quotes.
func quotedCell(text string, separator byte) (cell string, end int, state quoting) {
	start := skipSpaces(text, 0) + 1
	if start > len(text) || text[start-1] != '"' {
		return "", 0, unquoted
	}
	for at := start; at < maxQuotedBytes; at += 2 {
		next := strings.IndexByte(text[at:min(len(text), maxQuotedBytes)], '"')
		if next < 0 {
			break
		}
		if at += next; strings.HasPrefix(text[at:], `""`) {
			continue
		}
		if end = skipSpaces(text, at+1); end < len(text) && cellEnd(text[end:end+1], separator) > 0 {
			return "", 0, unquoted
		}
		return strings.ReplaceAll(text[start:at], `""`, `"`), end, quoted
	}
	return "", 0, unclosed
}

func skipSpaces(text string, at int) int {
	for at < len(text) && text[at] == ' ' {
		at++
	}
	return at
}
