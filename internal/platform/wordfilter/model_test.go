package wordfilter

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The model knows a small alphabet, and tries every word on every part of the text.

func latin(r rune) bool   { return r == 'a' || r == 'b' }
func chinese(r rune) bool { return r == '傻' || r == '逼' }
func letter(r rune) bool  { return latin(r) || chinese(r) }

func runeAt(text []rune, i int) rune {
	if i < 0 || i >= len(text) {
		return ' '
	}
	return text[i]
}

func modelFits(text []rune, from, to int, word string, strict bool) bool {
	var letters []rune
	var gaps []string
	previous := from - 1
	for i := from; i < to; i++ {
		if letter(text[i]) {
			letters, gaps, previous = append(letters, text[i]), append(gaps, string(text[previous+1:i])), i
		}
	}
	if !letter(text[from]) || !letter(text[to-1]) || string(letters) != strings.Trim(word, "*") {
		return false
	}
	midStart, midEnd := latin(text[from]) && latin(runeAt(text, from-1)), latin(text[to-1]) && latin(runeAt(text, to))
	if midStart && !strings.HasPrefix(word, "*") || midEnd && !strings.HasSuffix(word, "*") {
		return false
	}
	if len(letters) == to-from || strict {
		return len(letters) == to-from
	}
	alone := !letter(runeAt(text, from-1)) && !letter(runeAt(text, to)) && !slices.Contains(gaps[1:], "")
	return alone || !midStart && modelBridges(letters, gaps)
}

func modelBridges(letters []rune, gaps []string) bool {
	for i := 1; i < len(letters); i++ {
		if strings.Contains(gaps[i], ",") || strings.Contains(gaps[i], " ") && latin(letters[i-1]) && latin(letters[i]) {
			return false
		}
	}
	return true
}

func modelFind(text []rune, words []string, strict bool) (matches []match) {
	for from := range text {
		for to := from + 1; to <= len(text); to++ {
			if !slices.ContainsFunc(words, func(word string) bool { return modelFits(text, from, to, word, strict) }) {
				continue
			}
			whole := span{from, to}
			for latin(text[whole.from]) && latin(runeAt(text, whole.from-1)) {
				whole.from--
			}
			for latin(text[whole.to-1]) && latin(runeAt(text, whole.to)) {
				whole.to++
			}
			matches = append(matches, match{span{from, to}, whole})
		}
	}
	return matches
}

func TestMaskAgreesWithANaiveModel(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(5, 17))
	draw := func(alphabet string, count int) (drawn []rune) {
		for from := []rune(alphabet); len(drawn) < count; {
			drawn = append(drawn, from[random.IntN(len(from))])
		}
		return drawn
	}
	drawWords := func(count int) (words []string) {
		star := func() string { return strings.Repeat("*", random.IntN(4)/3) }
		for range count {
			words = append(words, star()+string(draw("aab傻逼", 1+random.IntN(4)))+star())
		}
		return words
	}
	disguises, hits := map[rune]string{'a': "aAａáÅ", 'b': "bBＢḃ", ',': ",，。!", ' ': " \u3000\t", '+': "+_😀"}, 0
	for range 3000 {
		words, allowed, plain := drawWords(6), drawWords(2), draw("aaab傻逼 +,", random.IntN(16))
		text := slices.Clone(plain)
		for i, r := range plain {
			if forms, has := disguises[r]; has {
				text[i] = draw(forms, 1)[0]
			}
		}
		want, protected := slices.Clone(text), modelFind(plain, allowed, true)
		for _, m := range modelFind(plain, words, false) {
			if !slices.ContainsFunc(protected, func(p match) bool { return p.whole.from <= m.core.from && m.core.to <= p.whole.to }) {
				copy(want[m.whole.from:], []rune(strings.Repeat("*", m.whole.to-m.whole.from)))
			}
		}
		f, err := New(words, allowed)
		require.NoError(t, err)
		masked, found := f.Mask(string(text))
		require.Equal(t, string(want), masked, "%q with %q but %q", string(text), words, allowed)
		require.Equal(t, masked != string(text), found)
		if found {
			hits++
		}
	}
	assert.Greater(t, hits, 1000)
}
