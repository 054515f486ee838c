package catalog_test

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"github.com/guildhall/guildhall/internal/app/apptest"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/ops/table"
)

// export returns the rows of a download, header first, as a spreadsheet program reads them.
func export(t *testing.T, operator apptest.Client, name, format string, query ...string) [][]string {
	t.Helper()
	reply := operator.Get("/ops/v1/tables/" + name + "/export?format=" + format + strings.Join(query, "")).OK()
	assert.Regexp(t, `^attachment; filename=test-`+name+`-2027-01-0\d\.`+format+`$`, reply.Header.Get("Content-Disposition"))
	if format == "csv" {
		rows, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(reply.Body, "\ufeff"))).ReadAll()
		require.NoError(t, err)
		return rows
	}
	book, err := excelize.OpenReader(strings.NewReader(reply.Body))
	require.NoError(t, err)
	defer book.Close()
	rows, err := book.GetRows(book.GetSheetName(0))
	require.NoError(t, err)
	for row := range min(len(rows), 10) {
		formula, err := book.GetCellFormula(book.GetSheetName(0), fmt.Sprint("A", row+1))
		require.NoError(t, err)
		assert.Empty(t, formula)
	}
	return rows
}

func TestFormulasInNicknamesStayTextAndExportsAreAudited(t *testing.T) {
	g := apptest.New(t)
	nicknames := []string{"+1+1", "-2", `=SUM(A1,"b")`, "@cmd", "真true"}
	for _, nickname := range nicknames {
		g.Player().Patch("/v1/me", `{"nickname":%q}`, nickname).OK()
	}
	viewer := g.Operator(staff.Viewer)
	for format, want := range map[string][]string{"xlsx": nicknames, "csv": {"'+1+1", "'-2", `'=SUM(A1,"b")`, "'@cmd", "真true"}} {
		var found []string
		for _, row := range export(t, viewer, "players", format, "&sort=nickname&filter=country:eq:")[1:] {
			found = append(found, row[0])
		}
		assert.Equal(t, want, found)
		g.Ops.Table("audit").Has("rows.0.[actor,action,target,after.format,after.filter]", `["viewer","tables.export","table/players",%q,["country:eq:"]]`, format)
	}
	viewer.Get("/ops/v1/tables/players/export?format=pdf").Fails(422, "invalid_field").At("format")
	viewer.Get("/ops/v1/tables/players/export?filter=nick:eq:a").Fails(422, "unknown_field").At("filter")
	assert.Equal(t, 2, g.Count("audit WHERE action = 'tables.export'"))
}

func TestALongExportIsWholeOrBreaksTheConnection(t *testing.T) {
	g := apptest.New(t)
	g.App().Tables.Declare(table.Spec{
		Name: "numbers", From: "numbers", Sort: "tie", Columns: []table.Column{table.Integer("id"), table.Integer("tie"), table.Text("noise").SQL("md5((id / divisor)::text)")},
	})
	const rows = 10_001
	g.Exec(fmt.Sprintf("CREATE TABLE numbers AS SELECT id, id / 3000 AS tie, 1 AS divisor FROM generate_series(1, %d) id", rows))
	for _, format := range []string{"csv", "xlsx"} {
		found := export(t, g.Ops, "numbers", format)
		require.Len(t, found, 1+rows)
		for i, row := range found[1:] {
			require.Equal(t, strconv.Itoa(i+1), row[0])
		}
	}

	g.Exec("UPDATE numbers SET divisor = 0 WHERE id = 10001; CREATE INDEX ON numbers (tie, id); ANALYZE numbers")
	for _, format := range []string{"csv", "xlsx"} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+g.Server.OpsAddr+"/ops/v1/tables/numbers/export?format="+format, nil)
		require.NoError(t, err)
		request.Header.Set("Authorization", "Bearer "+g.Token(g.App(), staff.Admin))
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		_, err = io.Copy(io.Discard, response.Body)
		require.ErrorIs(t, errors.Join(err, response.Body.Close()), io.ErrUnexpectedEOF, format)
	}
	assert.Contains(t, g.Log(), "an export was cut off")
}
