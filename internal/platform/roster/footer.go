package roster

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/guildhall/guildhall/internal/platform/sheet"
)

var totalLabel = regexp.MustCompile(`(?i)^(grand |sub)?(total|totals|totale|totaal|totalt|sum|suma|summe|summa|somme|soma|count|anzahl|gesamt|` +
	`gesamtergebnis|razem|toplam|jumlah|tổng|tổng cộng|итого|всего|รวม|المجموع|합계|총계|合计|合計|总计|總計|総計|总数|小计|小計|共计|共|計)($|[^\pL])`)

// isFooter reports whether a row below the ids sums them up or comments on them. Anything else there, such as
// a name or a number, may have been meant as a player. text is what stands in the place of the id.
func isFooter(row sheet.Row, text string, ids int, afterGap bool) bool {
	text = trim(text)
	if first := slices.IndexFunc(row.Cells, func(cell string) bool { return trim(cell) != "" }); totalLabel.MatchString(trim(row.Cells[first])) {
		return true
	}
	if text == "" {
		// A sum under another column has no label.
		return afterGap || filledCells(row) == 1 && len(row.Cells) == 1 && isRemark(row.Cells[0], ids) ||
			!slices.ContainsFunc(row.Cells, func(cell string) bool { return trim(cell) != "" && !isNumber(cell) })
	}
	return isRemark(text, ids) || afterGap && len(strings.Fields(text)) > 1
}

// isRemark recognises "Players: 3", "3 rows", "Exported on 2 May" and "# end" in any language.
func isRemark(text string, ids int) bool {
	parts := strings.Fields(trim(text))
	hasDigit := strings.ContainsFunc(text, unicode.IsDigit)
	switch {
	case strings.ContainsAny(text, ":："):
		return hasDigit || strings.HasSuffix(text, ":") || len(parts) > 1
	case len(parts) < 2:
		return false
	}
	return parts[0] == "#" || parts[0] == strconv.Itoa(ids) || hasDigit && len(parts) > 2
}
