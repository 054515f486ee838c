package sheet

import (
	"archive/zip"
	"bufio"
	"compress/flate"
	"fmt"
	"io"
	"strconv"
	"time"
)

// What Excel can hold.
const (
	sheetRows    = 1 << 20
	sheetColumns = 1 << 14
)

// xlsxWriter compresses rows straight into its output. Excelize would first spool them to a temporary file,
// and then build the archive in memory.
type xlsxWriter struct {
	out          *bufio.Writer
	archive      *zip.Writer
	sheet        *bufio.Writer
	header       []Cell
	sheets, rows int
	rowsPerSheet int
	line         []byte
	err          error // The first failure, after which nothing is written.
}

// NewXLSX returns a writer of an Excel workbook. When a sheet is full it starts another, with the header again.
func NewXLSX(out io.Writer, header []string) Writer {
	buffered := bufio.NewWriterSize(out, writeBufferBytes)
	archive := zip.NewWriter(buffered)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) {
		return flate.NewWriter(w, flate.BestSpeed)
	})
	return &xlsxWriter{out: buffered, archive: archive, header: textCells(header), rowsPerSheet: sheetRows}
}

func (w *xlsxWriter) Write(row []Cell) error {
	if w.sheets == 0 || w.rows == w.rowsPerSheet {
		w.startSheet()
	}
	w.writeRow(row, styleText)
	return w.err
}

func (w *xlsxWriter) Finish() error {
	if w.sheets == 0 {
		w.startSheet()
	}
	w.endSheet()
	for _, part := range workbookParts(w.sheets) {
		if content := w.create(part.name); w.err == nil {
			_, w.err = io.WriteString(content, part.content)
		}
	}
	if w.err == nil {
		w.err = w.archive.Close()
	}
	if w.err == nil {
		w.err = w.out.Flush()
	}
	return w.err
}

func (w *xlsxWriter) Close() error { return nil }

func (w *xlsxWriter) create(name string) (content io.Writer) {
	if w.err == nil {
		// The zero date is not a valid one.
		content, w.err = w.archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Now()})
	}
	return content
}

func (w *xlsxWriter) startSheet() {
	w.endSheet()
	w.sheets, w.rows = w.sheets+1, 0
	content := w.create(fmt.Sprintf("xl/worksheets/sheet%d.xml", w.sheets))
	if w.err != nil {
		return
	}
	w.sheet = bufio.NewWriterSize(content, writeBufferBytes)
	_, w.err = w.sheet.WriteString(sheetStart(len(w.header)))
	if len(w.header) > 0 {
		w.writeRow(w.header, styleHeader)
	}
}

func (w *xlsxWriter) endSheet() {
	if w.sheets > 0 && w.err == nil {
		_, _ = w.sheet.WriteString(sheetEnd) // Flush reports a failure.
		w.err = w.sheet.Flush()
	}
}

func (w *xlsxWriter) writeRow(row []Cell, textStyle string) {
	if w.err == nil && len(row) > sheetColumns {
		w.err = fmt.Errorf("a sheet holds %d columns, not %d", sheetColumns, len(row))
	}
	if w.err != nil {
		return
	}
	w.rows++
	number := strconv.Itoa(w.rows)
	line := append(append(append(w.line[:0], `<row r="`...), number...), `">`...)
	for i, cell := range row {
		if cell.Kind != Blank && cell.Text != "" {
			line = append(appendColumnName(append(line, `<c r="`...), i), number...)
			line = appendXLSXValue(append(line, '"'), cell, textStyle)
		}
	}
	line = append(line, "</row>"...)
	w.line = line
	_, w.err = w.sheet.Write(line)
}

// appendColumnName appends A for column 0, and AA for column 26.
func appendColumnName(line []byte, column int) []byte {
	if column >= 26 {
		line = appendColumnName(line, column/26-1)
	}
	return append(line, byte('A'+column%26))
}
