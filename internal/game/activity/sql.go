package activity

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// The statements of a board are built here, from names that input.CheckName and expr.CheckName have passed.
// The activity is a literal, since a generic plan could not otherwise use an index that is limited to it.

const (
	indexPrefix = "activity_board_"
	notBanned   = `(SELECT true FROM bans b WHERE b.player_id = r.player_id AND b.level <> 'mute' AND b.lifted_at IS NULL
		AND (b.ends_at IS NULL OR b.ends_at > $1) LIMIT 1) IS NULL`
)

func (b *Board) rows(activity string) string {
	if b.daily() {
		return "activity = '" + activity + "' AND day < '9999-12-31'"
	}
	return "activity = '" + activity + "' AND day = '9999-12-31'"
}

func (b *Board) orderBy() string {
	var terms, reached []string
	for _, f := range b.Sort {
		terms = append(terms, fmt.Sprintf("(CASE WHEN jsonb_typeof(data->'%s') = 'number' THEN (data->'%[1]s')::numeric END) %s NULLS LAST", f.Field, f.Order))
		reached = append(reached, fmt.Sprintf("(marks->'keys'->'%s'->1)::bigint", f.Field))
	}
	return fmt.Sprintf("%s, (coalesce(greatest(%s), created_us)), player_id", strings.Join(terms, ", "), strings.Join(reached, ", "))
}

// index is named after its definition, so that cycles and boards which sort alike share it.
func (b *Board) index(activity string) (name, definition string) {
	leading := "cycle, group_id"
	if b.daily() {
		leading += ", day"
	}
	definition = fmt.Sprintf("ON activity_rows (%s, %s) WHERE %s", leading, b.orderBy(), b.rows(activity))
	return fmt.Sprintf("%s%.12x", indexPrefix, sha256.Sum256([]byte(definition))), definition
}

// pagesSQL takes the time, and arrays of cycles, groups, days, offsets and limits.
func (b *Board) pagesSQL(activity string) string {
	day := ""
	if b.daily() {
		day = "AND day = w.of_day"
	}
	return fmt.Sprintf(`SELECT w.position, page.player_id, page.data
		FROM unnest($2::bigint[], $3::bigint[], $4::date[], $5::bigint[], $6::bigint[]) WITH ORDINALITY w (of_cycle, of_group, of_day, skipped, most, position)
		JOIN LATERAL (
			SELECT player_id, data FROM activity_rows r WHERE %s AND cycle = w.of_cycle AND group_id = w.of_group %s AND %s
			ORDER BY %s OFFSET w.skipped LIMIT w.most
		) page ON true`, b.rows(activity), day, notBanned, b.orderBy())
}

// freezeSQL takes the time, the settlement, its cycle and its day.
func (b *Board) freezeSQL(activity string) string {
	return fmt.Sprintf(`INSERT INTO activity_standings (settlement_id, group_id, rank, player_id, lapsed)
		SELECT $2, group_id, row_number() OVER (PARTITION BY group_id ORDER BY %s), player_id, bot
		FROM activity_rows r
		WHERE %s AND cycle = $3 AND day = $4 AND group_id IN (SELECT t.group_id FROM activity_results t WHERE t.settlement_id = $2)
		  AND NOT EXISTS (SELECT FROM bans b WHERE b.player_id = r.player_id AND b.level <> 'mute' AND b.lifted_at IS NULL AND (b.ends_at IS NULL OR b.ends_at > $1))`,
		b.orderBy(), b.rows(activity))
}
