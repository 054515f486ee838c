package wordfilter

import (
	"iter"
	"slices"
)

// automaton finds all its words in one pass over a line (Aho–Corasick). State 0 is the root.
type automaton struct {
	next   map[step]int32
	states []state
	// levels holds the steps by their distance from the root, until link has used them.
	levels [][]step
}

type step struct {
	from int32
	by   rune
}

type state struct {
	entries []entry
	// fallback is the state of the longest proper suffix, and shorter that of the longest with entries.
	fallback, shorter int32
}

func newAutomaton() *automaton { return &automaton{next: map[step]int32{}, states: make([]state, 1)} }

func (a *automaton) empty() bool { return len(a.next) == 0 }

func (a *automaton) add(spelling line, e entry) {
	var at int32
	for depth, g := range spelling {
		s := step{at, g.folded}
		if a.next[s] == 0 {
			a.next[s], a.states = int32(len(a.states)), append(a.states, state{})
			if depth == len(a.levels) {
				a.levels = append(a.levels, nil)
			}
			a.levels[depth] = append(a.levels[depth], s)
		}
		at = a.next[s]
	}
	if last := &a.states[at]; !slices.ContainsFunc(last.entries, e.equal) {
		last.entries = append(last.entries, e)
	}
}

// link must follow the last add.
func (a *automaton) link() {
	for _, s := range slices.Concat(a.levels...) {
		if s.from == 0 {
			continue
		}
		to := &a.states[a.next[s]]
		to.fallback = a.advance(a.states[s.from].fallback, s.by)
		if to.shorter = to.fallback; len(a.states[to.fallback].entries) == 0 {
			to.shorter = a.states[to.fallback].shorter
		}
	}
	a.levels = nil
}

func (a *automaton) advance(at int32, by rune) int32 {
	for {
		if to := a.next[step{at, by}]; to != 0 || at == 0 {
			return to
		}
		at = a.states[at].fallback
	}
}

// find yields each entry whose glyphs the line has, with the index of the first of them.
func (a *automaton) find(l line) iter.Seq2[int, entry] {
	return func(yield func(int, entry) bool) {
		var at int32
		for i, g := range l {
			at = a.advance(at, g.folded)
			for suffix := at; suffix != 0; suffix = a.states[suffix].shorter {
				for _, e := range a.states[suffix].entries {
					if !yield(i+1-len(e.parted), e) {
						return
					}
				}
			}
		}
	}
}
