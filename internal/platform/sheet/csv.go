package sheet

import (
	"bufio"
	"io"
	"strings"
)

// csvWriter does without encoding/csv, which drops a lone CR and cannot be told to quote a cell.
type csvWriter struct {
	out  *bufio.Writer
	line []byte
}

// NewCSV returns a writer of comma-separated UTF-8, with the byte-order mark and line ends that Excel expects.
func NewCSV(out io.Writer, header []string) Writer {
	w := &csvWriter{out: bufio.NewWriterSize(out, writeBufferBytes)}
	// The buffer keeps its first error for Write and Finish.
	_, _ = w.out.WriteString("\ufeff")
	if len(header) > 0 {
		_ = w.Write(textCells(header))
	}
	return w
}

func (w *csvWriter) Write(row []Cell) error {
	// Where the list separator is a semicolon, a whole line is one cell, and -5,1+A1 is a formula. -5,"1+A1" is not.
	quoteAll := len(row) > 0 && row[0].Kind == Number && strings.HasPrefix(row[0].Text, "-")
	line := w.line[:0]
	for i, cell := range row {
		if i > 0 {
			line = append(line, ',')
		}
		switch {
		case cell.Kind == Blank:
		case cell.fits():
			line = append(line, cell.Text...)
		default:
			line = appendCSVText(line, cell.Text, quoteAll)
		}
	}
	line = append(line, '\r', '\n')
	w.line = line
	_, err := w.out.Write(line)
	return err
}

func (w *csvWriter) Finish() error { return w.out.Flush() }

func (w *csvWriter) Close() error { return nil }

func appendCSVText(line []byte, text string, quote bool) []byte {
	if !quote && isPlain(text) {
		return append(line, text...)
	}
	text = defuse(strings.ToValidUTF8(text, "\ufffd"))
	if !quote && !strings.ContainsAny(text, `,"`+cellBreaks) {
		return append(line, text...)
	}
	return append(append(append(line, '"'), strings.ReplaceAll(text, `"`, `""`)...), '"')
}

// isPlain recognises in one pass most text that needs neither quotes nor defusing.
func isPlain(text string) bool {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c > '~' || c == '"' || c == ',' || c == ';' {
			return false
		}
	}
	return text == "" || text[0] >= 'A' || '0' <= text[0] && text[0] <= '9'
}
