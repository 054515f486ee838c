package wordfilter

import (
	"slices"
	"strings"
	"unicode"
)

// joiners part the words of a listed phrase as a space does.
const joiners = "-_" + apostrophes

// entry is what a listed word asks of a text beyond its glyphs.
type entry struct {
	// parted says, for each glyph, whether the list has a gap before it.
	parted []bool
	// openStart and openEnd let the word be the end or the start of a longer one.
	openStart, openEnd bool
}

// parse returns an empty spelling if the word has nothing to match. A literal word is one such as
// a$$ or s**t, which would be an innocent one if its signs were taken for gaps.
func parse(word string) (spelling line, e entry, literal bool) {
	glyphs := trim(fold(word))
	star := func(i int) bool { return i >= 0 && i < len(glyphs) && glyphs[i].folded == '*' }
	if e.openStart = star(0) && !star(1); e.openStart {
		glyphs = glyphs[1:]
	}
	if e.openEnd = star(len(glyphs)-1) && !star(len(glyphs)-2); e.openEnd {
		glyphs = glyphs[:len(glyphs)-1]
	}
	if !slices.ContainsFunc(glyphs, func(g glyph) bool { return g.kind < sign || unicode.Is(unicode.So, g.folded) }) {
		return nil, e, false
	}
	leftOut := sign
	if literal = slices.ContainsFunc(glyphs, func(g glyph) bool { return g.kind == sign && !strings.ContainsRune(joiners, g.folded) }); literal {
		leftOut = blank
	}
	spelling = newLine(glyphs, leftOut)
	for i, g := range spelling {
		e.parted = append(e.parted, i > 0 && g.gap != touching)
	}
	return spelling, e, literal
}

// trim drops what pasting leaves around a word.
func trim(glyphs []glyph) []glyph {
	stray := func(g glyph) bool { return g.kind == blank || strings.ContainsRune(stops+".“”", g.folded) }
	for len(glyphs) > 0 && stray(glyphs[0]) {
		glyphs = glyphs[1:]
	}
	for len(glyphs) > 0 && stray(glyphs[len(glyphs)-1]) {
		glyphs = glyphs[:len(glyphs)-1]
	}
	return glyphs
}

func (e entry) equal(other entry) bool {
	return e.openStart == other.openStart && e.openEnd == other.openEnd && slices.Equal(e.parted, other.parted)
}

// fit is how a text that has an entry's glyphs matches it.
type fit uint8

const (
	unfit fit = iota
	disguised
	asListed
)

// fit judges the glyphs of the line that begin at start.
func (e entry) fit(l line, start int) fit {
	end := start + len(e.parted)
	if !e.openStart && !l.boundary(start) || !e.openEnd && !l.boundary(end) {
		return unfit
	}
	found := asListed
	for i := start + 1; i < end; i++ {
		switch {
		case l[i].gap == touching, e.parted[i-start] && l[i].gap <= space:
		// Without the boundary, *shit would be found in "push-it".
		case l.bridged(i) && l.boundary(start):
			found = disguised
		case l.spelledOut(start, end):
			return disguised
		default:
			return unfit
		}
	}
	return found
}
