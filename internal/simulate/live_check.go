package simulate

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/guildhall/guildhall/internal/ops/stats"
)

type flow struct{ Granted, Spent int64 }

type dayResource struct {
	day      int
	resource string
}

// books is the scenario's own count of the currency that moved.
type books struct {
	mu    sync.Mutex
	flows map[dayResource]flow
}

func (b *books) add(day int, resource string, move flow) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.flows == nil {
		b.flows = map[dayResource]flow{}
	}
	key := dayResource{day, resource}
	b.flows[key] = flow{b.flows[key].Granted + move.Granted, b.flows[key].Spent + move.Spent}
}

type rows[Row any] struct {
	Rows []Row `json:"rows"`
}

func (g *liveGame) awaitRow(ctx context.Context, failure, selection string) error {
	return await(failure+needsWorker, func() (bool, error) {
		page, err := get[rows[none]](ctx, g.operator, "/tables/"+selection)
		return len(page.Rows) > 0, err
	})
}

func (g *liveGame) awaitRollup(ctx context.Context, day int) error {
	return g.awaitRow(ctx, "the job stats.roll-up did not count "+g.dateText(day), "daily-players?filter=day:eq:"+g.dateText(day))
}

func (g *liveGame) countPlayers(day int) stats.PlayerDay {
	count := stats.PlayerDay{Day: g.dateText(day)}
	for _, p := range g.players {
		if p.visits[day] {
			count.Active++
		}
		if p.joins == day {
			count.New++
		}
	}
	return count
}

func (g *liveGame) checkOverview(ctx context.Context) error {
	overview, err := get[stats.Overview](ctx, g.operator, fmt.Sprint("/stats?days=", lastDay))
	if err := cmp.Or(err, expect("the number of days on the dashboard", len(overview.Players), lastDay)); err != nil {
		return err
	}
	shown := map[[2]string]flow{}
	for _, currency := range overview.Currency {
		for _, day := range currency.Days {
			shown[[2]string{day.Name, currency.Resource}] = flow{int64(day.Granted), int64(day.Spent)}
		}
	}
	for day := range lastDay {
		err = cmp.Or(err, expect("the count of players", overview.Players[day], g.countPlayers(day)))
		for _, resource := range []string{gems, coins} {
			date := g.dateText(day)
			err = cmp.Or(err, expect("the flow of "+resource+" on "+date, shown[[2]string{date, resource}], g.books.flows[dayResource{day, resource}]))
		}
	}
	return err
}

type cohort struct {
	Day       string `json:"day"`
	Dimension string `json:"dimension"`
	Value     string `json:"value"`
}

type comeback struct {
	Players int64 `json:"players"`
	D1      int64 `json:"d1"`
	D7      int64 `json:"d7"`
	D30     int64 `json:"d30"`
}

func (g *liveGame) countCohorts() map[cohort]comeback {
	counts := map[cohort]comeback{}
	for _, p := range g.players {
		if p.joins == lastDay {
			continue
		}
		back := func(after int) int64 {
			if day := p.joins + after; day < lastDay && p.visits[day] {
				return 1
			}
			return 0
		}
		for dimension, value := range map[string]string{"all": "", "country": p.country, "platform": p.platform, "build": p.build} {
			key := cohort{g.dateText(p.joins), dimension, value}
			sum := counts[key]
			counts[key] = comeback{sum.Players + 1, sum.D1 + back(1), sum.D7 + back(7), sum.D30 + back(30)}
		}
	}
	return counts
}

// checkRetention reads the table, as the dashboard adds in the cohorts of earlier play. They fit one page.
func (g *liveGame) checkRetention(ctx context.Context) error {
	page, err := get[rows[struct {
		cohort
		comeback
	}]](ctx, g.operator, "/tables/retention?limit=1000&filter=day:gte:"+g.dateText(0))
	want := g.countCohorts()
	for _, row := range page.Rows {
		err = cmp.Or(err, expect(fmt.Sprintf("the retention of %v", row.cohort), row.comeback, want[row.cohort]))
	}
	return cmp.Or(err, expect("the number of cohorts", len(page.Rows), len(want)))
}

func (g *liveGame) checkRecent(ctx context.Context) error {
	return await("nobody was active in the last 30 minutes", func() (bool, error) {
		recent, err := get[stats.Recent](ctx, g.operator, "/stats/recent")
		return recent.Active > 0, err
	})
}
