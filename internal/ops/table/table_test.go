package table_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/app/apptest"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/ops/table"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/page"
	"github.com/guildhall/guildhall/internal/platform/pg"
	"github.com/guildhall/guildhall/internal/platform/pg/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestMistakesAreRefusedAndValuesAreNeverSQL(t *testing.T) {
	g := apptest.New(t)
	g.Players(3)
	read := func(parameter, value string) apptest.Reply {
		return g.Ops.Get("/ops/v1/tables/players?limit=1&" + url.Values{parameter: {value}}.Encode())
	}
	for _, sql := range []string{"'; DROP TABLE devices; --", "' OR true --", `") OR (1=1`, "$1", "@now", "(SELECT 1)", "id DESC", "session_epoch"} {
		g.Ops.Table(url.PathEscape(sql)).Fails(404, "table_not_found")
		read("sort", sql).Fails(422, "unknown_field").At("sort")
		read("cursor", sql).Fails(422, "invalid_field").At("cursor")
		read("filter", sql+":eq:a").Fails(422, "unknown_field").At("filter")
		for _, filter := range []string{"nickname:%s:a", "id:eq:%s", "id:in:%s", "createdAt:lt:%s", "nickname:null:%s"} {
			read("filter", fmt.Sprintf(filter, sql)).Fails(422, "invalid_field").At("filter")
		}
		for _, op := range []string{"eq", "in", "prefix", "contains"} {
			read("filter", "nickname:"+op+":"+sql).Has("rows", "[]")
		}
		read("cursor", page.Cursor(map[string]any{"s": "-createdAt", "a": []string{sql, sql}})).Fails(422, "invalid_field").At("cursor")
	}
	for _, filter := range []string{"nickname", "id:prefix:0", "createdAt:eq:2027-02-30", "createdAt:gt:0000-01-01", "createdAt:gt:2027-01-02T25:00"} {
		read("filter", filter).Fails(422, "invalid_field").At("filter")
	}
	for _, filter := range []string{"amount:eq:9223372036854775808", "amount:eq:1.5", "amount:in:1,,2", "amount:eq:"} {
		g.Ops.Table("ledger", filter).Fails(422, "invalid_field").At("filter")
	}
	for _, filter := range []string{"state:eq:lost", "rewards:eq:[]", "paidFor:eq:yes"} {
		g.Ops.Table("mail", filter).Fails(422, "invalid_field").At("filter")
	}
	g.Ops.Table("daily-players", "day:eq:0000-01-01").Fails(422, "invalid_field").At("filter")
	read("filter", "nickname:eq:\x00").Fails(422, "invalid_text")
	read("filter", "nickname:eq:\xff").Fails(422, "invalid_text")
	read("filter", "createdAt:lte:9999-12-31").Has("rows.#", "1")
	read("filter", "nickname:in:"+strings.Repeat("a,", 2000)).Fails(400, "batch_size_exceeded")
	read("sort", "country").Fails(422, "invalid_field").At("sort")
	assert.Contains(t, read("filter", "nickame:eq:a").Body, "did you mean nickname?")

	for _, cursor := range []string{
		read("sort", "createdAt").Text("next"), page.Cursor(1), page.Cursor(map[string]any{"s": "-createdAt", "a": []string{}}),
		page.Cursor(map[string]any{"s": "-createdAt", "a": []string{"2027-01-04T12:00:00Z"}}), page.Cursor(map[string]any{"s": "-createdAt"}),
	} {
		read("cursor", cursor).Fails(422, "invalid_field").At("cursor")
	}
}

func TestTheLongestNicknameDoesNotStopThePaging(t *testing.T) {
	g := apptest.New(t)
	g.Player().Patch("/v1/me", `{"nickname":"A%s"}`, strings.Repeat("\U000e0100", 511)).OK()
	next := g.Player()
	const path = "/ops/v1/tables/players?sort=nickname&limit=1&cursor="
	g.Ops.Get(path+g.Ops.Get(path).Text("next")).Has("rows.#.id", "[%q]", next.ID)
}

func TestAPageOfLargeValuesIsShorter(t *testing.T) {
	g := apptest.New(t)
	g.App().Tables.Declare(table.Spec{
		Name: "large", From: "generate_series(1, 3) id", Sort: "id", Columns: []table.Column{table.Integer("id"), table.Text("text").SQL("repeat('a', 4200000)")},
	})
	first := g.Ops.Table("large").Has("rows.#.id", "[1,2]")
	g.Ops.Get("/ops/v1/tables/large?cursor="+first.Text("next")).Has("rows.#.id", "[3]")
}

func TestASlowQueryIsRefusedAndLeavesNoLimitBehind(t *testing.T) {
	g := apptest.New(t)
	g.App().Tables.TimeLimit = 50 * time.Millisecond
	g.App().Tables.Declare(table.Spec{Name: "slow", From: "pg_sleep(3600)", Sort: "id", Columns: []table.Column{table.Integer("id").SQL("1")}})
	g.Ops.Table("slow").Fails(422, "query_too_slow")
	g.Ops.Get("/ops/v1/tables/slow/export").Fails(422, "query_too_slow")
	for _, conn := range g.App().DB.Main.AcquireAllIdle(t.Context()) {
		var limit string
		err := conn.QueryRow(t.Context(), "SHOW statement_timeout").Scan(&limit)
		conn.Release()
		require.NoError(t, err)
		assert.Equal(t, "0", limit)
	}
}

// planner notes how PostgreSQL would run each query, were the table too large to scan or sort.
type planner struct {
	*pg.Tx
	plan string
	err  error
}

func (p *planner) SendBatch(ctx context.Context, batch *pgx.Batch) pgx.BatchResults {
	query := batch.QueuedQueries[batch.Len()-1]
	if _, p.err = p.Exec(ctx, "SET LOCAL enable_seqscan = off; SET LOCAL enable_sort = off"); p.err == nil {
		p.err = p.QueryRow(ctx, "EXPLAIN (FORMAT YAML) "+query.SQL, query.Arguments...).Scan(&p.plan)
	}
	return p.Tx.SendBatch(ctx, batch)
}

func TestALaterPageOfAGrowingTableStartsFromAnIndex(t *testing.T) {
	g := apptest.New(t)
	samples := map[table.Type]string{table.TypeID: id.New().String(), table.TypeTime: "2027-01-01T00:00:00Z"}
	require.NoError(t, g.App().DB.Main.InTx(t.Context(), func(tx *pg.Tx) error {
		for _, name := range []string{"players", "ledger", "balances", "deliveries", "saves", "inbox", "audit", "events"} {
			spec, err := g.App().Tables.Find(staff.Local("test"), name)
			require.NoError(t, err)
			for _, sorted := range slices.DeleteFunc(slices.Clone(spec.Columns), func(c table.Column) bool { return !c.Sortable }) {
				var after []string
				for _, field := range slices.Compact(append([]string{sorted.Name}, spec.Key...)) {
					column, _ := spec.Column(field)
					after = append(after, cmp.Or(samples[column.Type], "1"))
				}
				conn, cursor := &planner{Tx: tx}, page.Cursor(map[string]any{"s": sorted.Name, "a": after})
				_, err := g.App().Tables.Read(t.Context(), conn, staff.Local("test"), table.Query{Selection: table.Selection{Name: name, Sort: sorted.Name}, Request: page.Request{Limit: 10, Cursor: cursor}})
				require.NoError(t, errors.Join(err, conn.err))
				assert.Regexp(t, `Index Cond: .* > `, conn.plan, "%s by %s", name, sorted.Name)
				assert.NotContains(t, conn.plan, "Sort", "%s by %s", name, sorted.Name)
			}
		}
		return nil
	}))
}
