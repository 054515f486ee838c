package sheet

import (
	"strings"
	"unicode"
)

const (
	formulaSigns = "=+-@＝＋－＠﹦﹢﹣﹫"
	// cellBreaks start a new cell for a program that splits at semicolons or tabs. Quotes do not stop it,
	// because to that program they stand in the middle of a cell.
	cellBreaks = ";\t\r\n"
)

// defuse puts an apostrophe wherever a spreadsheet could take text for the start of a formula.
func defuse(text string) string {
	if startsWith(text, formulaSigns+"\t\r\n", "") {
		text = "'" + text
	}
	var safe strings.Builder
	copied := 0
	for i := range len(text) {
		if isCellBreak(rune(text[i])) && startsWith(text[i+1:], formulaSigns, `"`) {
			safe.WriteString(text[copied : i+1])
			safe.WriteByte('\'')
			copied = i + 1
		}
	}
	if copied == 0 {
		return text
	}
	return safe.String() + text[copied:]
}

// startsWith reports whether text begins with one of signs, after any blanks and ignored characters.
func startsWith(text, signs, ignored string) bool {
	for _, r := range text {
		blank := unicode.IsSpace(r) || unicode.IsControl(r) || unicode.Is(unicode.Cf, r) || strings.ContainsRune(ignored, r)
		if !blank || isCellBreak(r) {
			return strings.ContainsRune(signs, r)
		}
	}
	return false
}

func isCellBreak(r rune) bool { return r == ';' || r == '\t' || r == '\r' || r == '\n' }
