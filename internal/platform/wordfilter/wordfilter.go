// Package wordfilter masks listed words in text of any script.
//
// In Chinese, Japanese, Korean and Thai a word is found anywhere. Elsewhere it must be a whole word,
// unless it is listed with a * before or after it. Case, width, accents on Latin letters and
// invisible characters are ignored. A word is also found
//   - with signs inside it (fu.ck, 傻*逼), other than those that end a clause;
//   - with spaces inside it, in Chinese and Japanese (傻 逼);
//   - with each character standing alone, whatever is between them (f u c k).
//
// A word that is listed with signs (a$$) is found only with those signs.
package wordfilter

import (
	"slices"
	"strings"

	"github.com/guildhall/guildhall/internal/platform/fault"
)

// Filter never changes, so it is safe for concurrent use. A nil filter finds nothing.
type Filter struct{ words, allowed list }

// list keeps apart the words that are spelt with signs, since signs are gaps to the others.
type list struct{ lettered, literal *automaton }

// span is some bytes of a text.
type span struct{ from, to int }

// match is where a listed word is, and where it is with the rest of the words that its * reaches into.
type match struct{ core, whole span }

// New returns a filter of words. A word is let through where it lies within an allowed phrase.
func New(words, allowed []string) (f *Filter, err error) {
	if err := checkSeparated(words); err != nil {
		return nil, err
	}
	f = new(Filter)
	if f.words, err = newList("words", words); err != nil {
		return nil, err
	}
	if f.allowed, err = newList("allowed", allowed); err != nil {
		return nil, err
	}
	return f, nil
}

// checkSeparated refuses a list that was pasted with separators, and so would find nothing. A few phrases may have them.
func checkSeparated(words []string) error {
	var joined []int
	for i, word := range words {
		if slices.ContainsFunc(trim(fold(word)), func(g glyph) bool { return strings.ContainsRune(",;、|\t\r\n", g.folded) }) {
			joined = append(joined, i)
		}
	}
	if 2*len(joined) > len(words) {
		return fault.Field(fault.Item("words", joined[0]), "looks like several words with separators between them; make each an item of its own")
	}
	return nil
}

func newList(name string, words []string) (list, error) {
	l := list{newAutomaton(), newAutomaton()}
	for i, word := range words {
		switch spelling, e, literal := parse(word); {
		case len(spelling) == 0:
			return l, fault.Field(fault.Item(name, i), "has no letter, digit or emoji to match")
		case literal:
			l.literal.add(spelling, e)
		default:
			l.lettered.add(spelling, e)
		}
	}
	l.lettered.link()
	l.literal.link()
	return l, nil
}

// Mask replaces each character of a listed word, and of whatever was put inside it, with one *.
func (f *Filter) Mask(text string) (masked string, found bool) {
	if f == nil || f.words.lettered.empty() && f.words.literal.empty() {
		return text, false
	}
	glyphs := fold(text)
	matches := f.words.find(glyphs, disguised)
	if len(matches) == 0 {
		return text, false
	}
	// A broken phrase protects nothing: "我操 作业" is not 操作.
	protected := reach(f.allowed.find(glyphs, asListed), len(text))
	offending := matches[:0]
	for _, m := range matches {
		if protected[m.core.from] < m.core.to {
			offending = append(offending, m)
		}
	}
	return hide(text, reach(offending, len(text))), len(offending) > 0
}

func (l list) find(glyphs []glyph, least fit) []match {
	return append(matchesOf(l.lettered, glyphs, sign, least), matchesOf(l.literal, glyphs, blank, least)...)
}

func matchesOf(words *automaton, glyphs []glyph, leftOut kind, least fit) (matches []match) {
	if words.empty() {
		return nil
	}
	l := newLine(glyphs, leftOut)
	var edges []span
	for start, e := range words.find(l) {
		if e.fit(l, start) < least {
			continue
		}
		if edges == nil {
			edges = l.wordEdges()
		}
		last := start + len(e.parted) - 1
		matches = append(matches, match{core: span{l[start].from, l[last].to}, whole: span{edges[start].from, edges[last].to}})
	}
	return matches
}

// reach returns, for each byte, the furthest end of the matches that begin no later.
func reach(matches []match, size int) []int {
	ends := make([]int, size)
	for _, m := range matches {
		ends[m.whole.from] = max(ends[m.whole.from], m.whole.to)
	}
	for i := 1; i < size; i++ {
		ends[i] = max(ends[i], ends[i-1])
	}
	return ends
}

func hide(text string, reach []int) string {
	var masked strings.Builder
	for i, r := range text {
		if reach[i] > i {
			r = '*'
		}
		masked.WriteRune(r)
	}
	return masked.String()
}
