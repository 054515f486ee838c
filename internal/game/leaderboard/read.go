package leaderboard

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"
	"sync"

	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/page"
	"github.com/guildhall/guildhall/internal/platform/rank"
)

// Page is a run of ranks. It may be shared between requests: never change one.
type Page struct {
	Period     Period
	Entries    []Standing
	Next, Prev string

	encodeOnce sync.Once
	encoded    []byte
}

// Encoded returns what encode gave for this page the first time. The first page of a board stays
// the same Page until it changes, and so is encoded once for all its readers.
func (p *Page) Encoded(encode func(*Page) []byte) []byte {
	p.encodeOnce.Do(func() { p.encoded = encode(p) })
	return p.encoded
}

// position is a cursor. It names the period, so that paging through a reset stays in one.
type position struct {
	Period int64 `json:"p"`
	Rank   int64 `json:"r"`
}

type cachedPage struct {
	*Page
	version pageVersion
}

type pageVersion struct {
	ranks     topVersion
	nicknames uint64
}

// Top returns a page of the period that which names: "" or "current", "previous", or an id.
func (s *Service) Top(ctx context.Context, name, which string, request page.Request) (p *Page, err error) {
	at, err := page.Position(request, position{Rank: 1})
	if err != nil || at.Rank < 1 || at.Rank > math.MaxInt32 {
		return nil, page.BadCursor()
	}
	if at.Period != 0 {
		which = strconv.FormatInt(at.Period, 10)
	}
	err = s.inCurrentPeriod(ctx, name, func(r *running) (err error) {
		if r.isNamed(which) && at.Rank == 1 && request.Limit <= rank.TopSize {
			p, err = s.firstPage(ctx, r, request.Limit)
			return err
		}
		period, ranks, err := s.find(ctx, name, r, which)
		if err != nil {
			return err
		}
		entries, err := ranks.span(ctx, at.Rank, int64(request.Limit)+1)
		if err == nil {
			p, err = s.page(ctx, period, ranks, entries, at.Rank, request.Limit)
		}
		return err
	})
	return p, err
}

func (s *Service) firstPage(ctx context.Context, r *running, limit int32) (*Page, error) {
	top, read, err := r.live.index.top(ctx, int(limit)+1)
	if err != nil {
		return nil, err
	}
	// Taken before reading, so that a change during the read outdates the page.
	version := pageVersion{top, s.players.NicknamesVersion()}
	if cached := r.top[limit].Load(); cached != nil && cached.version == version {
		return cached.Page, nil
	}
	ranks := liveTable{r.live}
	first, err := s.page(ctx, r.Period, ranks, ranks.standings(rank.Answer{From: 1, Keys: read()}), 1, limit)
	if err == nil {
		r.top[limit].Store(&cachedPage{first, version})
	}
	return first, err
}

// page takes one entry more than the limit, if there is one.
func (s *Service) page(ctx context.Context, period Period, ranks table, entries []Standing, from int64, limit int32) (*Page, error) {
	// A page is a range of ranks, short where they have gaps, so that paging back meets the same pages.
	next := from + int64(limit)
	p := &Page{Period: period, Entries: before(next, entries)}
	if len(p.Entries) < len(entries) {
		p.Next = page.Cursor(position{period.ID, next})
	}
	if from > 1 {
		p.Prev = page.Cursor(position{period.ID, max(from-int64(limit), 1)})
	}
	p.Entries = s.visible(ranks, p.Entries)
	return p, s.addNicknames(ctx, p.Entries)
}

// Neighbourhood is a player's standing among those just above and below.
type Neighbourhood struct {
	Period  Period
	Own     Standing
	Entries []Standing
}

// Around returns a player's standing, and up to each on either side.
func (s *Service) Around(ctx context.Context, name, which string, player id.ID, each int64) (n Neighbourhood, err error) {
	n.Period, n.Entries, err = s.lookUp(ctx, name, which, func(ranks table) ([]Standing, error) { return ranks.around(ctx, player, each) })
	if err != nil {
		return n, err
	}
	own := slices.IndexFunc(n.Entries, func(entry Standing) bool { return entry.Player == player })
	if own < 0 {
		return n, notRanked()
	}
	err = s.addNicknames(ctx, n.Entries)
	n.Own = n.Entries[own]
	return n, err
}

// Among returns the standings of those of the players who have one, the best first.
func (s *Service) Among(ctx context.Context, name, which string, players []id.ID) (Period, []Standing, error) {
	period, entries, err := s.lookUp(ctx, name, which, func(ranks table) ([]Standing, error) { return ranks.of(ctx, players) })
	if err != nil {
		return period, nil, err
	}
	slices.SortFunc(entries, func(a, b Standing) int { return cmp.Compare(a.Rank, b.Rank) })
	return period, entries, s.addNicknames(ctx, entries)
}

// lookUp returns the visible ones of the standings that read finds in a period.
func (s *Service) lookUp(ctx context.Context, name, which string, read func(table) ([]Standing, error)) (period Period, entries []Standing, err error) {
	err = s.inCurrentPeriod(ctx, name, func(r *running) (err error) {
		var ranks table
		if period, ranks, err = s.find(ctx, name, r, which); err == nil {
			entries, err = read(ranks)
			entries = s.visible(ranks, entries)
		}
		return err
	})
	return period, entries, err
}

// visible leaves hidden players out of final standings, whose ranks stay as they were paid. An index has none.
func (s *Service) visible(ranks table, entries []Standing) []Standing {
	if _, isLive := ranks.(liveTable); isLive {
		return entries
	}
	return slices.DeleteFunc(entries, func(entry Standing) bool { return s.bans.Hides(entry.Player) })
}

func (s *Service) addNicknames(ctx context.Context, entries []Standing) error {
	nicknames, err := s.players.Nicknames(ctx, batch.Column(entries, func(entry Standing) id.ID { return entry.Player }))
	for i, nickname := range nicknames {
		entries[i].Nickname = nickname
	}
	return err
}

func notRanked() error {
	return fault.New(fault.NotFound, "not_ranked", "the player has no score in this period")
}
