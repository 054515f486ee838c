package activity

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/tidwall/gjson"

	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/input"
)

// pageRequest is a run of ranks of a board that is not frozen.
type pageRequest struct {
	in *Instance
	of *Board
	place
	from, count int64
}

// readPages makes one query for each board, and reads each page once. What it returns is shared: never change it.
func (s *Service) readPages(ctx context.Context, requests []pageRequest) ([]batch.Result[[]Entry], error) {
	byBoard, pages := map[*Board][]pageRequest{}, map[pageRequest][]Entry{}
	for _, request := range batch.Distinct(requests) {
		byBoard[request.of] = append(byBoard[request.of], request)
	}
	for b, wanted := range byBoard {
		var (
			position int
			e        Entry
		)
		rows, _ := s.frame.DB.Batch.Query(ctx, b.pagesSQL(wanted[0].in.Activity), s.frame.Clock.Now(),
			batch.Column(wanted, func(r pageRequest) int64 { return r.in.Cycle }), batch.Column(wanted, func(r pageRequest) int64 { return r.group }),
			batch.Column(wanted, func(r pageRequest) time.Time { return r.day }), batch.Column(wanted, func(r pageRequest) int64 { return r.from - 1 }),
			batch.Column(wanted, func(r pageRequest) int64 { return r.count }))
		_, err := pgx.ForEachRow(rows, []any{&position, &e.Player, (*[]byte)(&e.Data)}, func() error {
			request := wanted[position-1]
			e.Rank, e.Data = request.from+int64(len(pages[request])), request.in.shown(e.Data)
			pages[request] = append(pages[request], e)
			return nil
		})
		if err != nil {
			return nil, fmt.Errorf("read the board %s: %w", b.Name, err)
		}
	}
	return batch.Column(requests, func(request pageRequest) batch.Result[[]Entry] { return batch.Result[[]Entry]{Value: pages[request]} }), nil
}

// shown is what others see of a row's data. Where there are bots, that is only what a bot has too.
func (t *Template) shown(data []byte) input.Raw {
	if !t.disguised() {
		return data
	}
	shown := append(make([]byte, 0, len(data)), '{')
	for _, f := range t.numbers {
		value := gjson.GetBytes(data, f.Field)
		if !value.Exists() || f.Order == "" { // Only a milestone reads it.
			continue
		}
		if len(shown) > 1 {
			shown = append(shown, ',')
		}
		shown = append(append(append(append(shown, '"'), f.Field...), `":`...), value.Raw...)
	}
	return append(shown, '}')
}
