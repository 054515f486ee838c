package terminal

import (
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"
)

const (
	gap          = 2
	maxCellWidth = 60
)

// steers reports whether a terminal would act on r, or reorder what follows it.
func steers(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// escape spells such characters as JSON does, so that JSON keeps its meaning.
func escape(text string) string {
	var safe strings.Builder
	for _, r := range text {
		switch {
		case r == '\n':
			safe.WriteString(`\n`)
		case steers(r):
			fmt.Fprintf(&safe, `\u%04x`, r)
		default:
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

func escapeLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = escape(line)
	}
	return strings.Join(lines, "\n")
}

func shorten(text string) string {
	if uniseg.StringWidth(text) <= maxCellWidth {
		return text
	}
	end, width := 0, 0
	for characters := uniseg.NewGraphemes(text); characters.Next(); {
		if width += characters.Width(); width >= maxCellWidth {
			break
		}
		_, end = characters.Positions()
	}
	return text[:end] + "…"
}

// grid aligns columns by their width on screen; text/tabwriter takes 勇 and 🔥 for one cell each.
// Columns only widen from one flush to the next, so a long table need not be held in memory.
type grid struct {
	widths []int
	rows   [][]string
}

func (g *grid) add(cells ...string) {
	row := make([]string, len(cells))
	for i, cell := range cells {
		if i == len(g.widths) {
			g.widths = append(g.widths, 0)
		}
		row[i] = escape(cell)
		g.widths[i] = max(g.widths[i], uniseg.StringWidth(row[i]))
	}
	g.rows = append(g.rows, row)
}

func (g *grid) flush(out io.Writer) error {
	var text strings.Builder
	for _, row := range g.rows {
		var line strings.Builder
		for i, cell := range row {
			line.WriteString(cell + strings.Repeat(" ", g.widths[i]-uniseg.StringWidth(cell)+gap))
		}
		text.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
	g.rows = nil
	_, err := io.WriteString(out, text.String())
	return err
}
