package activity

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/guildhall/guildhall/internal/platform/batch"
)

// The statements of a board are built here, from names that input.CheckName and expr.CheckName have passed.
// The activity is a literal, since a generic plan could not otherwise use an index that is limited to it.

const (
	indexPrefix = "activity_board_"
	// The planner would expect IS NULL to pass next to no row, and sort the whole group.
	notBanned = `(SELECT true FROM bans b WHERE b.player_id = r.player_id AND b.level <> 'mute' AND b.lifted_at IS NULL
		AND (b.ends_at IS NULL OR b.ends_at > $1) LIMIT 1) IS NOT TRUE`
)

func (b *Board) rows(activity string) string {
	day := "day = '9999-12-31'"
	if b.daily() {
		day = "day < '9999-12-31'"
	}
	return fmt.Sprintf("activity = '%s' AND %s AND %s > 0", activity, day, b.reached())
}

func (b *Board) reached() string {
	stamps := batch.Column(b.Sort, func(f SortField) string { return fmt.Sprintf("(marks->'keys'->'%s'->1)::bigint", f.Field) })
	return fmt.Sprintf("(coalesce(greatest(%s), created_us))", strings.Join(stamps, ", "))
}

func (b *Board) orderBy() string {
	terms := batch.Column(b.Sort, func(f SortField) string {
		return fmt.Sprintf("(CASE WHEN jsonb_typeof(data->'%s') = 'number' THEN (data->'%[1]s')::numeric END) %s NULLS LAST", f.Field, f.Order)
	})
	return strings.Join(append(terms, b.reached(), "player_id"), ", ")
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

// PagesSQL takes the time, and arrays of cycles, groups, days, offsets and limits.
func (b *Board) PagesSQL(activity string) string {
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

// freezeSQL takes the time, the settlement, its cycle and its day. It stores the rows in the order in which they are paid.
func (b *Board) freezeSQL(activity string) string {
	return fmt.Sprintf(`INSERT INTO activity_standings (settlement_id, group_id, rank, player_id, lapsed)
		SELECT t.settlement_id, t.group_id, ranked.* FROM activity_results t JOIN LATERAL (
			SELECT row_number() OVER (ORDER BY %s), player_id, bot FROM activity_rows r
			WHERE %s AND cycle = $3 AND day = $4 AND group_id = t.group_id
			  AND NOT EXISTS (SELECT FROM bans b WHERE b.player_id = r.player_id AND b.level <> 'mute' AND b.lifted_at IS NULL AND (b.ends_at IS NULL OR b.ends_at > $1))
		) ranked ON true
		WHERE t.settlement_id = $2 ORDER BY t.group_id, ranked.player_id`, b.orderBy(), b.rows(activity))
}
