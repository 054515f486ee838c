package table

import (
	"context"
	"io"

	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/sheet"
)

const exportChunk = 5000

// Export asks for every row of a selection.
type Export struct {
	Selection
	Format string `json:"format,omitzero" enum:"csv,xlsx" default:"csv"`
}

// Exporter checks an export, and returns what writes it. That reads page after page, so it holds
// neither memory nor a connection while a slow client catches up.
func (r *Registry) Exporter(conn Conn, actor staff.Actor, export Export) (func(context.Context, io.Writer) error, error) {
	s, err := r.prepare(actor, export.Selection)
	if err != nil {
		return nil, err
	}
	open := sheet.NewCSV
	if export.Format == "xlsx" {
		open = sheet.NewXLSX
	}
	return func(ctx context.Context, out io.Writer) error {
		// Before anything is written, so that a query that is too slow is still a plain refusal.
		cells, more, err := s.read(ctx, conn, position{}, exportChunk)
		if err != nil {
			return err
		}
		file := open(out, batch.Column(s.columns, func(column Column) string { return column.Name }))
		defer file.Close()
		for {
			if err := s.write(file, cells); err != nil {
				return err
			}
			if !more {
				return file.Finish()
			}
			if cells, more, err = s.read(ctx, conn, s.positionOf(cells[len(cells)-1]), exportChunk); err != nil {
				return err
			}
		}
	}, nil
}

func (s *statement) write(file sheet.Writer, rows [][]Cell) error {
	kinds := batch.Column(s.columns, func(column Column) sheet.Kind {
		return map[Type]sheet.Kind{TypeInteger: sheet.Number, TypeBool: sheet.Bool, TypeTime: sheet.Time}[column.Type]
	})
	out := make([]sheet.Cell, len(kinds))
	for _, row := range rows {
		for i, cell := range row {
			if out[i] = (sheet.Cell{Text: cell.Text, Kind: kinds[i]}); cell.Null {
				out[i].Kind = sheet.Blank
			}
		}
		if err := file.Write(out); err != nil {
			return err
		}
	}
	return nil
}
