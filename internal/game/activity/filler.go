package activity

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/guildhall/guildhall/internal/game/bot"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/input"
)

// Filler pads a thin board when it is read. Its rows borrow the names of bots, and are never stored.
type Filler struct {
	Rows  int          `json:"rows" minimum:"1" maximum:"200" doc:"The board is padded up to this many."`
	Bands []FillerBand `json:"bands" minItems:"1" maxItems:"10" doc:"Ranges of the first sort field."`
}

// FillerBand is a range of scores, and its share of the rows.
type FillerBand struct {
	Min    int64 `json:"min" minimum:"-1000000000000000" maximum:"1000000000000000"`
	Max    int64 `json:"max" minimum:"-1000000000000000" maximum:"1000000000000000"`
	Weight int   `json:"weight,omitzero" default:"1" minimum:"1" maximum:"100"`
}

func (f *Filler) check() error {
	for i := 0; f != nil && i < len(f.Bands); i++ {
		if f.Bands[i].Max < f.Bands[i].Min {
			return fault.Field(fault.Item("bands", i)+".max", "cannot be less than min")
		}
	}
	return nil
}

// scores returns the best first. Each is worse than last, if that is given, and inside the field's bounds.
func (f *Filler) scores(seed string, field *SortField, descending bool, last *gjson.Result) (scores []int64) {
	var lots []FillerBand
	for _, band := range f.Bands {
		lots = append(lots, slices.Repeat([]FillerBand{band}, band.Weight)...)
	}
	low, high := field.low(), field.high()
	switch {
	case last == nil:
	case last.Type != gjson.Number:
		return nil // Any score would be ahead of a player who has none.
	case descending:
		high = min(high, wholeBeside(*last, math.Ceil)-1)
	default:
		low = max(low, wholeBeside(*last, math.Floor)+1)
	}
	if low > high {
		return nil
	}
	random := bot.Random(seed, 0)
	for range f.Rows {
		// A band that reaches past the last player is moved behind them, as far as the bounds have room.
		band, point := lots[random.IntN(len(lots))], random.Float64()
		width := band.Max - band.Min
		from := max(min(band.Min, high-width), low)
		to := min(from+width, high)
		scores = append(scores, from+int64(point*float64(to-from+1)))
	}
	if slices.Sort(scores); descending {
		slices.Reverse(scores)
	}
	return scores
}

func wholeBeside(value gjson.Result, round func(float64) float64) int64 {
	if number, whole := input.WholeNumber(value.Raw); whole {
		return number
	}
	return int64(round(value.Num))
}

// pad adds the filler rows that fall on the page.
func (s *Service) pad(ctx context.Context, p *Page, span pageRequest) (err error) {
	filler := span.of.Filler
	if filler == nil || span.from > int64(filler.Rows) || int64(len(p.Entries)) == span.count {
		return nil
	}
	stored := p.Entries
	if span.from > 1 {
		first, whole := &Page{Run: p.Run}, span
		if whole.from, whole.count = 1, int64(filler.Rows); p.Final {
			err = s.readFinal(ctx, first, whole)
		} else {
			first.Entries, err = s.pages.Do(ctx, whole)
		}
		stored = first.Entries
	}
	pool, poolErr := s.with.Bots.Known(ctx)
	if err := errors.Join(err, poolErr); err != nil {
		return err
	}
	pool = span.in.among(pool, span.in.dayOf(p.Run.player.Time()), span.in.mostBots())
	for _, e := range span.in.fillers(span.of, fmt.Sprint(span.group, span.board, span.day), pool, stored) {
		if span.has(e.Rank) {
			p.Entries = append(p.Entries, e)
		}
	}
	return nil
}

// fillers returns the rows that follow all the stored ones of a board.
func (in *Instance) fillers(b *Board, seed string, pool bot.Pool, stored []Entry) (rows []Entry) {
	var (
		last     *gjson.Result
		lastRank int64
	)
	first := b.Sort[0]
	if len(stored) > 0 {
		last, lastRank = new(gjson.GetBytes(stored[len(stored)-1].Data, first.Field)), stored[len(stored)-1].Rank
	}
	scores := b.Filler.scores(seed, in.number(first.Field), first.descending(), last)
	names := pool.Pick(seed, min(len(scores), b.Filler.Rows-int(lastRank)), false, batch.Column(stored, func(e Entry) id.ID { return e.Player })...)
	for i, player := range names {
		rows = append(rows, Entry{Rank: lastRank + int64(i) + 1, Player: player, Data: fmt.Appendf(nil, `{"%s":%d}`, first.Field, scores[i])})
	}
	return rows
}
