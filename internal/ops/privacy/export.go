package privacy

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/input"
	"github.com/guildhall/guildhall/internal/platform/page"
)

const (
	pageBytes       = 8 << 20
	rowsAtOnce      = 1000
	largeRowsAtOnce = 8
)

// Dossier is a page of what is held about a player.
type Dossier struct {
	PlayerID id.ID                  `json:"playerId"`
	Data     map[string][]input.Raw `json:"data" doc:"The rows of each section that has any."`
	Next     string                 `json:"next,omitzero" doc:"The cursor of the next page. A page ends after 8 MiB."`
}

type position struct {
	Section string `json:"s"`
	Rows    int64  `json:"r"`
}

// Export returns the page that starts at the cursor.
func (r *Registry) Export(ctx context.Context, conn db.DBTX, player id.ID, cursor string) (Dossier, error) {
	rules := slices.DeleteFunc(slices.Clone(r.rules), func(rule Rule) bool { return rule.Section == "" })
	at, err := page.Position(page.Request{Cursor: cursor}, position{Section: rules[0].Section})
	first := slices.IndexFunc(rules, func(rule Rule) bool { return rule.Section == at.Section })
	if err != nil || first < 0 || at.Rows < 0 {
		return Dossier{}, page.BadCursor()
	}
	export, size := Dossier{PlayerID: player, Data: map[string][]input.Raw{}}, 0
	for _, rule := range rules[first:] {
		for more := true; more; {
			if size >= pageBytes {
				export.Next = page.Cursor(position{rule.Section, at.Rows})
				return export, nil
			}
			var rows []string
			if rows, more, err = rule.read(ctx, conn, player, at.Rows); err != nil {
				return Dossier{}, fmt.Errorf("export %s: %w", rule.Table, err)
			}
			for _, row := range rows {
				export.Data[rule.Section] = append(export.Data[rule.Section], input.Raw(row))
				at.Rows, size = at.Rows+1, size+len(row)
			}
		}
		at.Rows = 0
	}
	return export, nil
}

var wordStart = regexp.MustCompile(`_[a-z]`)

func (r Rule) read(ctx context.Context, conn db.DBTX, player id.ID, skip int64) (rows []string, more bool, err error) {
	fields, most := make([]string, len(r.Columns)), rowsAtOnce
	for i, column := range r.Columns {
		expression, name := column, column
		if at := strings.LastIndex(column, " AS "); at >= 0 {
			expression, name = column[:at], column[at+len(" AS "):]
		}
		fields[i] = expression + ` AS "` + wordStart.ReplaceAllStringFunc(name, func(s string) string { return strings.ToUpper(s[1:]) }) + `"`
	}
	if r.Large {
		most = largeRowsAtOnce
	}
	found, err := conn.Query(ctx, fmt.Sprintf("SELECT row_to_json(held)::text FROM (SELECT %s FROM %s WHERE %s ORDER BY %s OFFSET $2 LIMIT $3) held",
		strings.Join(fields, ", "), r.Table, r.Match, r.Order), player, skip, most)
	if err == nil {
		rows, err = pgx.CollectRows(found, pgx.RowTo[string])
	}
	return rows, len(rows) == most, err
}
