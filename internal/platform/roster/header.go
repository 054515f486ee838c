package roster

import (
	"slices"
	"strings"
	"unicode"

	"github.com/guildhall/guildhall/internal/platform/sheet"
)

// The headings that pick a column, as heading spells them.
const (
	playerHeading = "playerid"
	idHeading     = "id"
)

// heading returns one spelling for playerId, Player ID and player_id.
func heading(cell string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '_' || r == '-' {
			return -1
		}
		return unicode.ToLower(r)
	}, trim(cell))
}

func isIDHeading(cell string) bool {
	name := heading(cell)
	return name == playerHeading || name == idHeading
}

// headed returns the columns that have the given heading.
func headed(header sheet.Row, name string) (columns []int) {
	for i, cell := range header.Cells {
		if heading(cell) == name {
			columns = append(columns, i)
		}
	}
	return columns
}

func cellAt(row sheet.Row, column int) string {
	if column < len(row.Cells) {
		return row.Cells[column]
	}
	return ""
}

func filledCells(row sheet.Row) (count int) {
	for _, cell := range row.Cells {
		if trim(cell) != "" {
			count++
		}
	}
	return count
}

// likeData reports whether a row has numbers in just the columns where a row of data has, as no header does.
func likeData(row, data sheet.Row) bool {
	return slices.ContainsFunc(data.Cells, isNumber) &&
		slices.EqualFunc(row.Cells, data.Cells, func(a, b string) bool { return isNumber(a) == isNumber(b) })
}

func isNumber(cell string) bool {
	cell = trim(cell)
	return strings.ContainsFunc(cell, unicode.IsDigit) && strings.Trim(cell, "0123456789.,-") == ""
}
