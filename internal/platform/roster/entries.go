package roster

import (
	"iter"
	"slices"
	"strings"

	"github.com/guildhall/guildhall/internal/platform/sheet"
)

// maxFooterRows bounds the rows that are held back in case no id follows them.
const maxFooterRows = 100

// extractor is the second pass.
type extractor struct {
	layout
	ready   []Entry
	footer  []Entry // What is to be reported if the rows since the footer began prove to be among the data.
	ids     int
	lastRow int
}

func (l layout) entries(rows iter.Seq2[sheet.Row, error]) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		x := extractor{layout: l}
		for row, err := range rows {
			if err == nil {
				err = x.add(row)
			}
			if err != nil {
				yield(Entry{}, err)
				return
			}
			for _, entry := range x.ready {
				if !yield(entry, nil) {
					return
				}
			}
			x.ready = x.ready[:0]
		}
	}
}

func (x *extractor) add(row sheet.Row) error {
	if err := x.checkQuotes(row); err != nil {
		return err
	}
	cells := row.Cells
	if x.column != everyColumn {
		cells = []string{cellAt(row, x.column)}
	}
	hasID := slices.ContainsFunc(cells, func(cell string) bool { return classify(cell) >= labelled || hintsAtID(cell) })
	if row.Number <= x.header.Number && !x.hidesID(row, cells) || !hasID && x.isHeading(row) {
		return nil
	}
	if !hasID && row.Number > x.first.Number && len(x.footer) < maxFooterRows && !hasBareID(row.Cells) &&
		(len(x.footer) > 0 || isFooter(row, strings.Join(cells, " "), x.ids, row.Number > x.lastRow+1)) {
		x.footer = x.appendEntries(x.footer, row.Number, cells)
		return nil
	}
	x.ready, x.footer, x.lastRow = append(x.ready, x.footer...), x.footer[:0], row.Number
	before := len(x.ready)
	if x.ready = x.appendEntries(x.ready, row.Number, cells); hasID {
		x.ids += len(x.ready) - before
	}
	return nil
}

// hidesID reports whether a row above the header is an id too damaged for the first pass to know.
func (x *extractor) hidesID(row sheet.Row, cells []string) bool {
	return row.Number < x.header.Number && classify(cells[0]) == words && len(tokens(trim(cells[0]))) == 1 && hintsAtID(cells[0])
}

// isHeading reports whether a row without an id is blank, a title, a header or its line of units.
// Lists that were joined repeat their header.
func (x *extractor) isHeading(row sheet.Row) bool {
	switch {
	case filledCells(row) == 0:
		return true
	case x.header.Number > 0 && (row.Number >= x.first.Number || trim(cellAt(row, x.column)) != ""):
		return slices.EqualFunc(row.Cells, x.header.Cells, func(a, b string) bool { return heading(a) == heading(b) })
	}
	return row.Number < x.first.Number && !likeData(row, x.first)
}

func hasBareID(cells []string) bool {
	return slices.ContainsFunc(cells, func(cell string) bool { return classify(cell) == oneID })
}

func (x *extractor) appendEntries(entries []Entry, row int, cells []string) []Entry {
	for _, cell := range cells {
		held := classify(cell)
		switch cell = trim(cell); {
		case held == nothing && x.column == everyColumn:
		case held == manyIDs, held == labelled && (x.spread || x.labels):
			for _, token := range tokens(cell) {
				if !x.labels || resemblesID(token) {
					entries = append(entries, entry(row, token))
				}
			}
		default:
			entries = append(entries, entry(row, cell))
		}
	}
	return entries
}

// checkQuotes notices two stray quotes, as in nicknames, that have made one cell of the rows between them.
func (x *extractor) checkQuotes(row sheet.Row) error {
	for i, cell := range row.Cells {
		if i == x.column || !strings.ContainsAny(cell, "\r\n") {
			continue
		}
		for line := range strings.FieldsFuncSeq(cell, func(r rune) bool { return r == '\r' || r == '\n' }) {
			fields := strings.FieldsFunc(line, func(r rune) bool { return r == ',' || r == ';' || r == '\t' })
			if len(fields) > 1 && hasBareID(fields) {
				return ambiguous("a cell in row %d runs over several lines that look like rows of the list; "+
					"remove the quote that opens it, or delete column %d", row.Number, i+1)
			}
		}
	}
	return nil
}
