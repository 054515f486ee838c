package target

import (
	"cmp"
	"context"
	"math"
	"net/http"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/ops/action"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/platform/id"
)

// sampled is about how many payers, and how many others, a count looks at.
const sampled = 10_000

// Census is how many players each segment has now.
type Census struct {
	Players  int64          `json:"players"`
	Exact    bool           `json:"exact" doc:"If not, the counts are estimates from a sample."`
	Segments []SegmentCount `json:"segments"`
}

// SegmentCount is the size of one.
type SegmentCount struct {
	Name      string `json:"name"`
	Condition string `json:"condition"`
	Players   int64  `json:"players"`
}

func (s *Service) declareCensus() {
	s.Count = action.Declare(s.frame.Actions, action.Spec{
		Name: "segments.count", Summary: "Count the players of each segment", Method: http.MethodGet, Path: "/segments", Roles: staff.Readers(),
	}, s.count)
}

// count samples payers apart, since they are few, and most segments are about them.
func (s *Service) count(ctx context.Context, call *action.Call, _ *struct{}) (Census, error) {
	q, all := db.New(call.Tx), s.frame.Settings.Snapshot()
	sizes, err := q.PlayersCountByPaying(ctx)
	census, names := Census{Players: sizes.Players, Exact: true}, all.Names(SegmentKind)
	if err != nil || len(names) == 0 {
		return census, err
	}
	estimates := make([]float64, len(names))
	for _, stratum := range []struct {
		size int64
		draw func(context.Context, float64) ([]id.ID, error)
	}{{sizes.Payers, q.PayersSample}, {sizes.Players - sizes.Payers, q.OthersSample}} {
		players, drawErr := stratum.draw(ctx, sampled/float64(max(stratum.size, 1)))
		subjects, err := s.Subjects(ctx, q, players)
		if err := cmp.Or(drawErr, err); err != nil {
			return census, err
		}
		census.Exact = census.Exact && stratum.size <= sampled
		for _, subject := range subjects {
			for i, name := range names {
				if subject.In(name) {
					estimates[i] += float64(stratum.size) / float64(len(subjects))
				}
			}
		}
	}
	for i, name := range names {
		census.Segments = append(census.Segments, SegmentCount{name, s.segments.In(all, name).Condition, int64(math.Round(estimates[i]))})
	}
	return census, nil
}
