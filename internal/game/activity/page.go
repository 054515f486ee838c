package activity

import (
	"context"
	"fmt"
	"slices"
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

func (r pageRequest) has(rank int64) bool { return rank >= r.from && rank < r.from+r.count }

// read returns the ranks to ask PostgreSQL for.
func (r pageRequest) read() pageRequest {
	if !r.in.logged() {
		r.from, r.count = 1, deepest
	}
	return r
}

// readPages makes one query for each board, and reads each page once. Of a cohort it returns every rank,
// with data only on the page. What it returns is shared: never change it.
func (s *Service) readPages(ctx context.Context, requests []pageRequest) ([]batch.Result[[]Entry], error) {
	byBoard, pages := map[*Board][]pageRequest{}, map[pageRequest][]Entry{}
	for _, request := range batch.Distinct(requests) {
		byBoard[request.of] = append(byBoard[request.of], request)
	}
	for b, wanted := range byBoard {
		var (
			position int
			e        Entry
			data     []byte
		)
		rows, _ := s.frame.DB.Batch.Query(ctx, b.PagesSQL(wanted[0].in.Activity), s.frame.Clock.Now(),
			batch.Column(wanted, func(r pageRequest) int64 { return r.in.Cycle }), batch.Column(wanted, func(r pageRequest) int64 { return r.group }),
			batch.Column(wanted, func(r pageRequest) time.Time { return r.day }), batch.Column(wanted, func(r pageRequest) int64 { return r.read().from - 1 }),
			batch.Column(wanted, func(r pageRequest) int64 { return r.read().count }))
		_, err := pgx.ForEachRow(rows, []any{&position, &e.Player, &data}, func() error {
			request := wanted[position-1]
			e.Rank, e.Data = request.read().from+int64(len(pages[request])), nil
			if request.has(e.Rank) {
				e.Data = request.in.shown(b, data)
			}
			pages[request] = append(pages[request], e)
			return nil
		})
		if err != nil {
			return nil, fmt.Errorf("read the board %s: %w", b.Name, err)
		}
	}
	return batch.Column(requests, func(request pageRequest) batch.Result[[]Entry] { return batch.Result[[]Entry]{Value: pages[request]} }), nil
}

// shown is what others see of a row's data. Among bots or filler rows, that is only what those have too.
func (t *Template) shown(b *Board, data []byte) input.Raw {
	if !t.hasBots() && b.Filler == nil {
		return data
	}
	walked := func(f SortField) bool { return t.number(f.Field).Bots != nil }
	shown := append(make([]byte, 0, len(data)), '{')
	for i, f := range b.Sort {
		value := gjson.GetBytes(data, f.Field)
		if !value.Exists() || b.Filler != nil && i > 0 || f.Field != likesField && !walked(f) && slices.ContainsFunc(b.Sort, walked) {
			continue
		}
		if len(shown) > 1 {
			shown = append(shown, ',')
		}
		shown = append(append(append(append(shown, '"'), f.Field...), `":`...), value.Raw...)
	}
	return append(shown, '}')
}
