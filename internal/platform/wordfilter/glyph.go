package wordfilter

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// kind says how a character's script marks the ends of words.
type kind uint8

const (
	spaced    kind = iota // Spaces surround each word.
	digit                 // As spaced, but a number is not part of the word that it touches.
	clustered             // Thai and Korean: a space ends a word, but words also touch.
	dense                 // Chinese and Japanese: a space means nothing.
	sign                  // Punctuation, symbols and emoji.
	blank
)

// glyph is a character of a text without its case, width and accents.
type glyph struct {
	folded rune
	kind   kind
	// mark is set for a vowel or tone that belongs to the glyph before it.
	mark bool
	// gap is what was left out before the glyph.
	gap gap
	// from and to are the bytes of the text that it stands for.
	from, to int
}

// plain spells the Latin letters that Unicode does not take apart.
var plain = map[rune]string{'ß': "ss", 'æ': "ae", 'œ': "oe", 'ø': "o", 'ł': "l", 'đ': "d", 'ħ': "h", 'ŧ': "t"}

// fold returns every visible character of the text.
func fold(text string) []glyph {
	glyphs := make([]glyph, 0, utf8.RuneCountInString(text))
	for from := 0; from < len(text); {
		to := from + characterSize(text[from:])
		for _, r := range norm.NFKC.String(text[from:to]) {
			glyphs = appendFolded(glyphs, r, from, to)
		}
		from = to
	}
	return glyphs
}

// characterSize keeps lone Korean letters apart, since NFKC would make a syllable of the middle of ㅅㅂㅠㅠ.
func characterSize(text string) int {
	size := max(norm.NFKC.NextBoundaryInString(text, true), 1)
	for i, r := range text[:size] {
		if i > 0 && r >= 'ㄱ' && r <= 'ㆎ' {
			return i
		}
	}
	return size
}

func appendFolded(glyphs []glyph, r rune, from, to int) []glyph {
	r = unicode.ToLower(unicode.ToUpper(r))
	switch {
	case r < utf8.RuneSelf:
	case unicode.IsMark(r):
		return appendMark(glyphs, r, from, to)
	case unicode.In(r, unicode.Cf, unicode.Other_Default_Ignorable_Code_Point):
		return glyphs
	case unicode.Is(unicode.Latin, r):
		r, _ = utf8.DecodeRuneInString(norm.NFD.String(string(r)))
		if letters, known := plain[r]; known {
			for _, letter := range letters {
				glyphs = append(glyphs, glyph{folded: letter, kind: spaced, from: from, to: to})
			}
			return glyphs
		}
	}
	return append(glyphs, glyph{folded: r, kind: kindOf(r), from: from, to: to})
}

// appendMark keeps a mark that spells, as in Thai or Hindi. Any other only decorates its base.
func appendMark(glyphs []glyph, r rune, from, to int) []glyph {
	if len(glyphs) == 0 {
		return glyphs
	}
	base := &glyphs[len(glyphs)-1]
	if unicode.Is(unicode.Inherited, r) || unicode.Is(unicode.Latin, base.folded) || base.kind != spaced && base.kind != clustered {
		base.to = to
		return glyphs
	}
	return append(glyphs, glyph{folded: r, kind: base.kind, mark: true, from: from, to: to})
}

func kindOf(r rune) kind {
	switch {
	case unicode.IsSpace(r) || unicode.IsControl(r):
		return blank
	case unicode.IsDigit(r):
		return digit
	case !unicode.IsLetter(r) && !unicode.IsNumber(r):
		return sign
	case r < utf8.RuneSelf:
		return spaced
	case unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Bopomofo) || strings.ContainsRune("ー〆", r):
		return dense
	case unicode.In(r, unicode.Thai, unicode.Hangul, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan):
		return clustered
	}
	return spaced
}
