package roster

import (
	"iter"
	"slices"

	"github.com/guildhall/guildhall/internal/platform/sheet"
)

// tally counts the cells of one column by their content.
type tally [manyIDs + 1]int32

func (t tally) bare() int { return int(t[oneID] + t[manyIDs]) }

// survey is what the first pass learns of a list.
type survey struct {
	header   sheet.Row // The last row above the ids that names an id column, or else that has several cells.
	named    bool      // Whether header names an id column.
	above    sheet.Row // The row just above first.
	first    sheet.Row // The first row with an id.
	sample   Entry     // For the message if there is no id.
	columns  []tally   // Over the rows that have an id.
	dataRows int
	bare     bool // Whether a cell has held ids and nothing else.
	wanted   int  // The one column that the header asks for, or -1.
	contents []content
}

func findLayout(rows iter.Seq2[sheet.Row, error]) (layout, error) {
	s := survey{wanted: -1}
	for row, err := range rows {
		if err != nil {
			return layout{}, err
		}
		// No later row can overrule a heading that has an id under it.
		if s.add(row); s.wanted >= 0 && s.column(s.wanted).bare() > 0 {
			return s.inColumn(s.wanted), nil
		}
	}
	return s.decide()
}

func (s *survey) column(i int) tally {
	if i < len(s.columns) {
		return s.columns[i]
	}
	return tally{}
}

func (s *survey) add(row sheet.Row) {
	s.contents = s.contents[:0]
	for _, cell := range row.Cells {
		s.contents = append(s.contents, classify(cell))
	}
	most := slices.Max(s.contents)
	if most < labelled {
		if most == words && !s.bare {
			s.addHeading(row)
		}
		return
	}
	if s.dataRows++; s.dataRows == 1 {
		s.first = row
	}
	s.bare = s.bare || most > labelled
	s.columns = append(s.columns, make([]tally, max(0, len(s.contents)-len(s.columns)))...)
	for i, held := range s.contents {
		s.columns[i][held]++
	}
}

// addHeading takes a row without ids that comes before any bare id.
func (s *survey) addHeading(row sheet.Row) {
	switch {
	case slices.ContainsFunc(row.Cells, isIDHeading):
		// An id among words above this was part of a title.
		*s = survey{header: row, named: true, wanted: -1}
		wanted := headed(row, playerHeading)
		if len(wanted) == 0 {
			wanted = headed(row, idHeading)
		}
		if len(wanted) == 1 && filledCells(row) > 1 {
			s.wanted = wanted[0]
		}
	case s.dataRows > 0:
		return
	case !s.named && filledCells(row) > 1:
		s.header = row
	}
	s.above = row
	if !isIDHeading(row.Cells[0]) && (s.sample.Row == 0 || hintsAtID(row.Cells[0]) && !hintsAtID(s.sample.Text)) {
		s.sample = entry(row.Number, trim(row.Cells[0]))
	}
}
