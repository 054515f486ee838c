package roster

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/guildhall/guildhall/internal/platform/id"
)

const (
	idLength     = 36
	maxTextRunes = 100
)

// content says what a cell holds. Damaged ids count as ids.
type content uint8

const (
	nothing  content = iota
	words            // No id.
	labelled         // One id among words, such as "1. ID" or "ID Alice".
	oneID
	manyIDs
)

func classify(cell string) content {
	cell = trim(cell)
	switch {
	case cell == "":
		return nothing
	case !parse(cell).IsZero():
		return oneID
	case !mayHoldID(cell):
		return words
	}
	ids, others := 0, 0
	for _, token := range tokens(cell) {
		if resemblesID(token) {
			ids++
		} else {
			others++
		}
	}
	switch {
	case ids > 1:
		return manyIDs
	case ids == 1 && others == 0:
		return oneID
	case ids == 1:
		return labelled
	}
	return words
}

// parse returns the id that text is, or zero. It takes the full form only: id.Parse would also take
// a hash of 32 digits, and an id with any character before and after it.
func parse(text string) id.ID {
	if len(text) != idLength {
		return id.ID{}
	}
	parsed, _ := id.Parse(text)
	return parsed
}

// tokens splits a trimmed cell at blanks and punctuation, but keeps one id that a space has broken in one piece.
func tokens(cell string) []string {
	if len(cell) <= idLength+1 && resemblesID(cell) {
		return []string{cell}
	}
	var all []string
	for token := range strings.FieldsFuncSeq(cell, isSeparator) {
		if token = trim(token); token != "" {
			all = append(all, token)
		}
	}
	return all
}

func isSeparator(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",;|，；、", r) }

// trim removes the blanks, quotes and brackets around text, and the invisible characters in it.
func trim(text string) string {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			text = strings.Map(dropInvisible, text)
			break
		}
	}
	return strings.TrimFunc(text, isPadding)
}

func dropInvisible(r rune) rune {
	if unicode.Is(unicode.Cf, r) {
		return -1
	}
	return r
}

// isPadding includes bytes that are not UTF-8, as a no-break space or a curly quote is in Windows-1252.
func isPadding(r rune) bool {
	if unicode.IsLetter(r) || unicode.IsDigit(r) {
		return false
	}
	return isSeparator(r) || unicode.IsControl(r) || strings.ContainsRune("\"'`‘’“”„«»[]{}()=\ufffd", r)
}

func isHex(c rune) bool { return '0' <= c && c <= '9' || 'a' <= c && c <= 'f' || 'A' <= c && c <= 'F' }

// mayHoldID spares most names and numbers a closer look.
func mayHoldID(text string) bool {
	hex := 0
	for i := 0; i < len(text) && hex < 12; i++ {
		if isHex(rune(text[i])) {
			hex++
		}
	}
	return hex == 12
}

var (
	idPiece = regexp.MustCompile(`(?i)^[0-9a-f]{8}(-[0-9a-f-]*)?[.…]*$|^[0-9a-f-]*-[0-9a-f]{12}$`)
	idCore  = regexp.MustCompile(`(?i)[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}`)
)

// resemblesID reports whether text is an id, one with a few characters lost or wrong, or the start or end of one.
func resemblesID(text string) bool {
	hex, letters, dashes, others := 0, 0, 0, 0
	for _, r := range text {
		switch {
		case isHex(r):
			if hex++; r > '9' {
				letters++
			}
		case unicode.Is(unicode.Pd, r):
			dashes++
		default:
			others++
		}
	}
	switch {
	case hex >= 24 && others <= 4:
		return dashes > 0
	case hex >= 16 && dashes == 4:
		return hex+others >= 30 && hex+others <= 34 && !strings.ContainsAny(text, " :")
	}
	// Without a letter it is more likely a date or an order number.
	return hex >= 12 && letters > 0 && idPiece.MatchString(text)
}

// hintsAtID reports whether a cell is too much like an id to be passed over as a title or footer, though not
// enough to make its column one of ids: it may be a link or a hash.
func hintsAtID(cell string) bool {
	cell = trim(cell)
	if idCore.MatchString(cell) || idPiece.MatchString(cell) {
		return true
	}
	run := 0
	for _, r := range cell {
		if isHex(r) {
			run++
		} else if r != '-' && r != ' ' {
			return run >= 24
		}
	}
	return run >= 24 || run >= 8 && run == len(cell)
}

// entry returns trimmed text as an entry, which shares no memory with the file.
func entry(row int, text string) Entry {
	if parsed := parse(text); !parsed.IsZero() {
		return Entry{row, strings.Clone(text), parsed}
	}
	return Entry{Row: row, Text: shown(text)}
}

// shown makes text fit to store and to quote in a message.
func shown(text string) string {
	runes := []rune(strings.ReplaceAll(text[:min(len(text), maxTextRunes*utf8.UTFMax)], "\x00", "\ufffd"))
	return string(runes[:min(len(runes), maxTextRunes)])
}
