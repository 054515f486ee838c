package terminal

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/guildhall/guildhall/internal/ops/catalog"
	"github.com/guildhall/guildhall/internal/ops/table"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/terminal/remote"
)

// DefaultLimit is how many rows are printed unless another number is asked for.
const DefaultLimit = 50

const maxPage = 1000

// TableQuery asks for rows of a table.
type TableQuery struct {
	table.Selection
	// Limit is nil for the default, and 0 for all.
	Limit *int
	// Format is text, json, csv or xlsx. Output names a file.
	Format, Output string
}

func (t *Terminal) tables(ctx context.Context) ([]catalog.TableInfo, error) {
	list, err := remote.Call[catalog.TableList](ctx, t.api, remote.Request{Path: "/tables"})
	return list.Tables, err
}

// Tables lists the tables that the token may read.
func (t *Terminal) Tables(ctx context.Context) error {
	tables, err := t.tables(ctx)
	if err != nil {
		return err
	}
	var list grid
	for _, info := range tables {
		list.add(info.Name, info.Summary)
	}
	return list.flush(t.out)
}

// Table prints or exports rows.
func (t *Terminal) Table(ctx context.Context, query TableQuery) error {
	limit, exports := DefaultLimit, query.Format == "csv" || query.Format == "xlsx"
	if query.Limit != nil {
		limit = *query.Limit
	}
	switch {
	case !exports && query.Format != "text" && query.Format != "json":
		return fmt.Errorf("--format: expected text, json, csv or xlsx, not %q", query.Format)
	case limit < 0:
		return errors.New("--limit: expected a number of rows, or 0 for all")
	case exports && query.Limit != nil && limit != 0:
		return errors.New("--limit: an export has every row; narrow it with --filter")
	}
	tables, err := t.tables(ctx)
	if err != nil {
		return err
	}
	info, err := pick(tables, func(info catalog.TableInfo) string { return info.Name }, query.Name, "this token can read no table named", "tables")
	if err != nil {
		return err
	}
	path, params := "/tables/"+url.PathEscape(info.Name), url.Values{"filter": query.Filter, "sort": {query.Sort}}
	return t.deliver(query.Output, func(out io.Writer) error {
		switch query.Format {
		case "text":
			return t.page(ctx, path, params, limit, asText(out, info.Columns))
		case "json":
			return t.page(ctx, path, params, limit, asJSON(out))
		}
		params.Set("format", query.Format)
		response, err := t.api.Do(ctx, remote.Request{Method: http.MethodGet, Path: path + "/export?" + params.Encode()})
		if err != nil {
			return err
		}
		defer response.Body.Close()
		return download(out, response)
	})
}

type printer func(rows []jsontext.Value) error

func (t *Terminal) page(ctx context.Context, path string, params url.Values, limit int, show printer) error {
	for shown := 0; limit == 0 || shown < limit; {
		size := maxPage
		if limit > 0 {
			size = min(size, limit-shown)
		}
		params.Set("limit", strconv.Itoa(size))
		page, err := remote.Call[struct {
			Rows []jsontext.Value `json:"rows"`
			Next string           `json:"next"`
		}](ctx, t.api, remote.Request{Path: path + "?" + params.Encode()})
		if err != nil {
			return err
		}
		if err := show(page.Rows); err != nil || page.Next == "" {
			return err
		}
		shown += len(page.Rows)
		params.Set("cursor", page.Next)
	}
	fmt.Fprintln(t.notes, "There are more rows; --limit 0 prints them all.")
	return nil
}

func asJSON(out io.Writer) printer {
	return func(rows []jsontext.Value) error {
		var lines []byte
		for _, row := range rows {
			if err := row.Compact(); err != nil {
				return err
			}
			lines = fmt.Appendln(lines, escape(string(row)))
		}
		_, err := out.Write(lines)
		return err
	}
}

func asText(out io.Writer, columns []table.Column) printer {
	var lines grid
	lines.add(batch.Column(columns, func(column table.Column) string { return column.Name })...)
	return func(rows []jsontext.Value) error {
		for _, row := range rows {
			var cells members
			if err := json.Unmarshal(row, &cells); err != nil {
				return err
			}
			lines.add(batch.Column(columns, func(column table.Column) string { return shorten(escape(plain(cells[column.Name]))) })...)
		}
		return lines.flush(out)
	}
}
