package sheet

import (
	"errors"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const readChunkBytes = 64 << 10

// window is the part of a text that has been read and not yet split.
type window struct {
	source io.Reader
	text   string
	final  bool
}

// grow at least doubles the window, so that a long row is split only a few times over.
func (w *window) grow() error {
	var grown strings.Builder
	more := max(readChunkBytes, len(w.text))
	grown.Grow(len(w.text) + more)
	grown.WriteString(w.text)
	_, err := io.CopyN(&grown, w.source, int64(more))
	if w.text, w.final = grown.String(), errors.Is(err, io.EOF); w.final {
		return nil
	}
	return err
}

func readText(file io.Reader, visit func(Row) bool) error {
	w := window{source: transform.NewReader(file, unicode.BOMOverride(transform.Nop))}
	if err := w.grow(); err != nil {
		return err
	}
	if err := refuseForeign(w.text); err != nil {
		return err
	}
	separator, declared := declaredSeparator(w.text)
	if !declared {
		separator = likelySeparator(w.text)
	}
	for line, width := 1, 1; w.text != "" || !w.final; {
		cells, length, complete := splitRow(make([]string, 0, width), w.text, separator, w.final)
		switch {
		case line > MaxLines:
			return tooLarge("the file has more than %d lines", MaxLines)
		case length > MaxRowBytes || len(cells) > MaxLineCells:
			return tooLarge("line %d has more than %d MiB or %d values; put each value on a line of its own", line, MaxRowBytes>>20, MaxLineCells)
		case !complete:
			if err := w.grow(); err != nil {
				return err
			}
			continue
		}
		width, cells = len(cells), withoutEmptyEnd(cells)
		if len(cells) > 0 && (line > 1 || !declared) && !visit(Row{line, cells}) {
			return nil
		}
		line += countLineEnds(w.text[:length])
		w.text = w.text[length:]
	}
	return nil
}

func withoutEmptyEnd(cells []string) []string {
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}

func countLineEnds(text string) int {
	return strings.Count(text, "\n") + strings.Count(text, "\r") - strings.Count(text, "\r\n")
}

// declaredSeparator reads the first line by which Excel is told the separator, such as sep=;.
func declaredSeparator(text string) (separator byte, found bool) {
	line := text[:cellEnd(text, '\n')]
	line = strings.TrimPrefix(line, `"`)
	if len(line) < len("sep=;") || !strings.EqualFold(line[:4], "sep=") || strings.Trim(line[5:], "\",; \t") != "" {
		return 0, false
	}
	return line[4], strings.IndexByte(",;\t|", line[4]) >= 0
}

// likelySeparator returns the separator that splits the most rows of a sample, and then the most evenly.
// The comma loses a tie, since it also stands in names and numbers.
func likelySeparator(sample string) byte {
	best, bestSplit, bestEven := byte(','), 0, 0
	for _, separator := range []byte("\t;,") {
		split, even, widths := 0, 0, map[int]int{}
		for rest := sample; rest != ""; {
			cells, length, _ := splitRow(nil, rest, separator, true)
			if rest = rest[length:]; len(cells) > 1 {
				widths[len(cells)]++
				split, even = split+1, max(even, widths[len(cells)])
			}
		}
		if split > bestSplit || split == bestSplit && even > bestEven {
			best, bestSplit, bestEven = separator, split, even
		}
	}
	return best
}
