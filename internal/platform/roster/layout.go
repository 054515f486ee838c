package roster

import (
	"fmt"
	"slices"
	"strings"

	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/sheet"
)

// everyColumn is the column of a pasted list, in which each cell should be an id.
const everyColumn = -1

// layout says where the ids of a list are.
type layout struct {
	column int
	header sheet.Row // Set only if it names an id column; then every row below it is data.
	first  sheet.Row // The first row with an id.
	labels bool      // Whether words beside an id are the rule, and so no mistake.
	spread bool      // Whether cells hold several ids.
}

func (s *survey) inColumn(column int) layout {
	l := layout{column: column, first: s.first, spread: true}
	if s.named {
		l.header = s.header
	}
	if column != everyColumn {
		counts := s.column(column)
		l.spread = counts[manyIDs] > 0
		l.labels = !l.spread && int(counts[labelled]) > counts.bare()
	}
	return l
}

func (s *survey) decide() (layout, error) {
	held := s.idColumns()
	if len(held) == 0 {
		return layout{}, noIDs(s.sample)
	}
	if filledCells(s.header) > 1 {
		return s.decideByHeader(held)
	}
	switch {
	case len(held) == 1 && s.headedByWords(held[0]):
		return layout{}, ambiguous("row %d looks like the headings of several columns of ids that are separated by spaces; "+
			"keep only the players' column, or save the list as CSV", s.above.Number)
	case len(held) == 1:
		return s.inColumn(held[0]), nil
	case s.named || s.hasTextColumn():
		return layout{}, s.severalColumns(held)
	}
	return s.inColumn(everyColumn), nil
}

func (s *survey) decideByHeader(held []int) (layout, error) {
	for _, name := range []string{playerHeading, idHeading} {
		columns := headed(s.header, name)
		filled := slices.DeleteFunc(slices.Clone(columns), func(i int) bool { return !slices.Contains(held, i) })
		switch {
		case len(filled) == 1:
			return s.inColumn(filled[0]), nil
		case len(filled) > 1:
			return layout{}, s.severalColumns(filled)
		case len(columns) > 0 && name == playerHeading:
			// The ids beside it are more likely those of orders or messages.
			return layout{}, ambiguous("there are no ids in %s, but there are in %s; if those are the players, move the heading playerId there",
				s.describe(columns), s.describe(held))
		}
	}
	if len(held) > 1 {
		return layout{}, s.severalColumns(held)
	}
	return s.inColumn(held[0]), nil
}

// idColumns leaves out a column of notes that now and then mention an id.
func (s *survey) idColumns() (held []int) {
	for i, counts := range s.columns {
		if counts.bare() > 0 || counts[labelled] > 0 && (!s.bare || 2*int(counts[labelled]) > s.dataRows) {
			held = append(held, i)
		}
	}
	return held
}

// hasTextColumn tells a table from pasted ids with a stray word among them.
func (s *survey) hasTextColumn() bool {
	return slices.ContainsFunc(s.columns, func(counts tally) bool { return counts[words] > 1 && counts.bare() == 0 })
}

// headedByWords recognises "id player_id" above two ids on a line.
func (s *survey) headedByWords(column int) bool {
	title, data := cellAt(s.above, column), cellAt(s.first, column)
	names := tokens(trim(title))
	return classify(data) == manyIDs && !isIDHeading(title) && len(names) == len(tokens(trim(data))) &&
		slices.ContainsFunc(names, isIDHeading)
}

func (s *survey) severalColumns(held []int) error {
	return ambiguous("there are ids in %s; put the heading playerId over the players' column alone, or delete the other columns", s.describe(held))
}

func (s *survey) describe(columns []int) string {
	const named = 8
	var names []string
	for _, i := range columns[:min(len(columns), named)] {
		name := fmt.Sprintf("column %d", i+1)
		if title := trim(cellAt(s.header, i)); title != "" {
			name += fmt.Sprintf(" (%q)", shown(title))
		}
		names = append(names, name)
	}
	if len(columns) > named {
		names = append(names, fmt.Sprintf("%d more", len(columns)-named))
	}
	last := len(names) - 1
	if last == 0 {
		return names[0]
	}
	return strings.Join(names[:last], ", ") + " and " + names[last]
}

func ambiguous(format string, args ...any) error {
	return fault.New(fault.Invalid, "ambiguous_list", format, args...)
}
