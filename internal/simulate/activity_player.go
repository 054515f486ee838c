package simulate

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	mathrand "math/rand/v2"
	"net/http"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/guildhall/guildhall/internal/game/wallet"
	"github.com/guildhall/guildhall/internal/http/gameapi"
	"github.com/guildhall/guildhall/internal/platform/id"
)

// digger is one player of the scenario activity, who keeps their own account of what they are owed.
type digger struct {
	client
	id     id.ID
	number int
	random *mathrand.Rand
	banned bool
	cycle  gameapi.Activity

	total, today, lap result
	owed              []string
}

// result is a player's number on a board, where more is better. One who has not played has the zero value.
type result struct {
	value   int64
	reached time.Time
}

// party is the players of one group. They write one after the other, so that it is known who wins a tie.
type party []*digger

func (p *digger) arrive(ctx context.Context) error {
	session, err := send[gameapi.Session](ctx, p.client, http.MethodPost, "/activate", gameapi.Activation{DeviceID: rand.Text(), Package: demoPackage})
	if err != nil {
		return err
	}
	p.id, p.client = session.Player.ID, p.as(session.Token)
	p.cycle, err = exchange[gameapi.Activity](ctx, p.client, http.MethodPost, treasureWeek+"/start", nil)
	return err
}

// write sends its request twice, as after a lost reply.
func (p *digger) write(ctx context.Context, path string, at time.Time, data string, args ...any) error {
	for range 2 {
		written, err := send[gameapi.ActivityWritten](ctx, p.client, http.MethodPut, path+"/data", gameapi.ActivityWrite{Data: fmt.Appendf(nil, data, args...), Timestamp: at.UnixMilli()})
		if err := cmp.Or(err, expect("the write", written.Status, "applied")); err != nil {
			return err
		}
	}
	return nil
}

func (p *digger) owe(what string, rewards []wallet.Amount) {
	p.owed = append(p.owed, fmt.Sprint(what, " ", rewards))
}

// dig ends every number in 1, so that players tie with each other often and with a bot never.
func (c party) dig(ctx context.Context, now time.Time) error {
	for i, p := range c {
		if p.today = (result{}); p.random.IntN(6) == 0 && i > 0 {
			continue
		}
		dug, reached, before := 50*p.random.Int64N(12), now.Add(time.Duration(i)), p.total.value
		if p.today = (result{dug + 1, reached}); dug > 0 || before == 0 {
			p.total = result{max(before, 1) + dug, reached}
		}
		for _, m := range p.cycle.Milestones {
			if before < m.Threshold && m.Threshold <= p.total.value {
				p.owe(m.Name+"///", m.Rewards)
			}
		}
		if err := p.write(ctx, treasureWeek, now, `{"treasure":%d,"dugToday":%d}`, p.total.value, p.today.value); err != nil {
			return err
		}
	}
	return await("the bots did not play"+needsWorker, func() (bool, error) {
		board, err := get[gameapi.ActivityStandings](ctx, c[0].client, treasureWeek+"/boards/today")
		return len(c.strangers(board)) >= botsInACohort, err
	})
}

func (p *digger) race(ctx context.Context, now time.Time) (err error) {
	if p.cycle, err = exchange[gameapi.Activity](ctx, p.client, http.MethodPost, sprint+"/start", nil); err != nil {
		return err
	}
	lap := 30_000 + int64(p.number)*7919%1_000_003 // No two are equal.
	p.lap = result{-lap, now}
	return cmp.Or(expect("the start of the sprint", p.cycle.StartsAt, now), p.write(ctx, sprint, now, `{"lapMs":%d}`, lap))
}

func (c party) strangers(board gameapi.ActivityStandings) []gameapi.ActivityEntry {
	return slices.DeleteFunc(board.Entries, func(e gameapi.ActivityEntry) bool {
		return slices.ContainsFunc(c, func(p *digger) bool { return p.id == e.PlayerID })
	})
}

// contest is one board to award. Its sign is -1 where less is better.
type contest struct {
	path, board, day, field string
	sign                    int64
	of                      func(*digger) result
}

// award ranks the cohort by its own account. From the server it takes only the numbers of the others on the board.
func (c party) award(ctx context.Context, k contest) error {
	var board gameapi.ActivityStandings
	if err := await("the board "+k.board+" was not settled"+needsWorker, func() (_ bool, err error) {
		board, err = get[gameapi.ActivityStandings](ctx, c[0].client, fmt.Sprintf("%s/boards/%s?limit=1000&cycle=%d&day=%s", k.path, k.board, c[0].cycle.Cycle, k.day))
		return board.Final, err
	}); err != nil {
		return err
	}
	type row struct {
		result
		player *digger
	}
	var rows []row
	for _, e := range c.strangers(board) {
		rows = append(rows, row{result: result{value: k.sign * gjson.GetBytes(e.Data, k.field).Int()}})
	}
	for _, p := range c {
		if k.of(p) != (result{}) && !p.banned {
			rows = append(rows, row{k.of(p), p})
		}
	}
	slices.SortFunc(rows, func(a, b row) int { return cmp.Or(cmp.Compare(b.value, a.value), a.reached.Compare(b.reached)) })
	boards := c[0].cycle.Boards
	for _, tier := range boards[slices.IndexFunc(boards, func(b gameapi.ActivityBoard) bool { return b.Name == k.board })].Rewards {
		for rank := tier.FromRank; rank <= min(tier.ToRank, int64(len(rows))); rank++ {
			if winner := rows[rank-1].player; winner != nil {
				winner.owe(fmt.Sprintf("/%s/%s/%d", k.board, k.day, rank), tier.Rewards)
			}
		}
	}
	return nil
}

func (p *digger) audit(ctx context.Context) error {
	inbox, err := get[gameapi.Inbox](ctx, p.client, "/inbox")
	var sent []string
	for _, item := range inbox.Items {
		if data := gjson.GetManyBytes(item.Data, "milestone", "board", "day", "rank"); item.Kind == "activity" {
			sent = append(sent, fmt.Sprintf("%s/%s/%s/%s %v", data[0], data[1], data[2], data[3], item.Rewards))
		}
	}
	slices.Sort(sent)
	slices.Sort(p.owed)
	return cmp.Or(err, expect("the inbox", sent, p.owed))
}
