package wordfilter

import (
	"strings"
	"unicode"
)

// gap is how firmly two glyphs are kept apart.
type gap uint8

const (
	touching   gap = iota
	filler         // f.uck, 傻*逼
	apostrophe     // he'll
	space
	stop // The end of a clause.
)

const (
	apostrophes = "'’`"
	stops       = ",;:!?\"。、\n\r"
)

// line is the glyphs of a text that words are spelt with. The others are its gaps.
type line []glyph

// newLine leaves out the glyphs of the given kind and of those after it.
func newLine(glyphs []glyph, leftOut kind) line {
	l, pending, previous := make(line, 0, len(glyphs)), touching, rune(0)
	for _, g := range glyphs {
		if g.kind >= leftOut {
			pending, previous = max(pending, gapOf(g, previous)), g.folded
			continue
		}
		g.gap, pending, previous = pending, touching, 0
		l = append(l, g)
	}
	return l
}

func gapOf(g glyph, previous rune) gap {
	switch {
	case strings.ContainsRune(apostrophes, g.folded):
		return apostrophe
	case strings.ContainsRune(stops, g.folded), unicode.In(g.folded, unicode.Ps, unicode.Pe, unicode.Pi, unicode.Pf):
		return stop
	case previous == '.' && (g.kind == blank || g.folded == '.'):
		return stop
	case g.kind == blank:
		return space
	}
	return filler
}

// apart reports whether a gap or an end of the text comes before the i-th glyph.
func (l line) apart(i int) bool { return i == 0 || i == len(l) || l[i].gap != touching }

// boundary reports whether a word may begin or end before the i-th glyph.
func (l line) boundary(i int) bool {
	return l.apart(i) || !l[i].mark && (l[i].kind != l[i-1].kind || l[i].kind >= clustered)
}

// bridged reports whether the gap before the i-th glyph is too slight to part two words.
func (l line) bridged(i int) bool {
	return l[i].gap <= filler || l[i].gap <= space && (l[i].kind == dense || l[i-1].kind == dense)
}

// spelledOut reports whether each character from start to end stands alone, as in "f u c k".
func (l line) spelledOut(start, end int) bool {
	if start > 0 && l[start].gap == apostrophe {
		return false // The s of "it's" does not stand alone.
	}
	for i := start; i < end; i++ {
		if !l.apart(i) && !l[i].mark {
			return false
		}
	}
	return l.apart(end)
}

// wordEdges returns, for each glyph, the bytes of the whole word that it is in.
func (l line) wordEdges() []span {
	edges := make([]span, len(l))
	for start, end := 0, 1; start < len(l); end++ {
		if l.boundary(end) {
			for i := start; i < end; i++ {
				edges[i] = span{l[start].from, l[end-1].to}
			}
			start = end
		}
	}
	return edges
}
