package simulate

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"net/http"
	"time"

	"github.com/guildhall/guildhall/internal/game/leaderboard"
	"github.com/guildhall/guildhall/internal/http/gameapi"
	"github.com/guildhall/guildhall/internal/ops/invariant"
	"github.com/guildhall/guildhall/internal/ops/rehearsal"
	"github.com/guildhall/guildhall/internal/platform/clock"
)

const weekly = "/leaderboards/weekly"

// playCore takes new players through one week of the board weekly, and pays them.
func playCore(ctx context.Context, r *run) error {
	board, err := get[struct {
		Value leaderboard.Rules `json:"value"`
	}](ctx, r.operator, "/config/leaderboard/weekly")
	if err != nil {
		return fmt.Errorf("read the demo game's board, which `guildhall config apply examples/demo` creates: %w", err)
	}
	// Each player is told the rank to earn, and they play in another order.
	byRank := make([]*corePlayer, r.Players)
	for i := range byRank {
		rank := int64(i + 1)
		byRank[i] = &corePlayer{
			client: r.guest, device: rand.Text(), rank: rank, best: 10 * (int64(r.Players) - rank + 1), prize: board.Value.Rewards.For(rank),
		}
	}
	players := make([]*corePlayer, r.Players)
	for i, n := range mathrand.Perm(r.Players) {
		players[i] = byRank[n]
	}

	all := func(step string, do func(*corePlayer, context.Context) error) func() error {
		return func() error {
			return each(ctx, r, step, players, func(ctx context.Context, p *corePlayer) error { return do(p, ctx) })
		}
	}
	for _, step := range []func() error{
		func() error { return r.advance(ctx, time.Microsecond) }, // Fails early without rehearsal.
		all("activate", (*corePlayer).activate),
		all("save", (*corePlayer).save),
		func() error { return r.endWeek(ctx, players[0].client) }, // So that nobody else is on the board.
		all("score", (*corePlayer).score),
		all("rank", (*corePlayer).checkRank),
		func() error { return checkBoard(ctx, byRank, "current") },
		func() error { return r.endWeek(ctx, players[0].client) },
		func() error { return awaitPrizes(ctx, byRank) },
		func() error { return checkBoard(ctx, byRank, "previous") },
		all("claim", (*corePlayer).claim),
		all("spend", (*corePlayer).useRewards),
		func() error { return r.checkInvariants(ctx) },
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) advance(ctx context.Context, by time.Duration) error {
	_, err := send[none](ctx, r.operator.withKey(rand.Text()), http.MethodPost, "/clock/advance", rehearsal.Advance{By: clock.Duration(by)})
	return err
}

func (r *run) endWeek(ctx context.Context, player client) error {
	now, err := get[gameapi.Time](ctx, player, "/time")
	if err != nil {
		return err
	}
	board, err := get[gameapi.Standings](ctx, player, weekly+"?limit=1")
	if err != nil {
		return err
	}
	if board.Period.EndsAt == nil {
		return errors.New("the board weekly never resets")
	}
	return r.advance(ctx, board.Period.EndsAt.Sub(now.Now)+time.Second)
}

func (r *run) checkInvariants(ctx context.Context) error {
	report, err := get[invariant.Report](ctx, r.operator, "/check")
	if err == nil && !report.OK {
		return fmt.Errorf("the database breaks an invariant:\n%s", report)
	}
	return err
}

func checkBoard(ctx context.Context, byRank []*corePlayer, period string) error {
	var entries []gameapi.Standing
	for cursor := ""; ; {
		page, err := get[gameapi.Standings](ctx, byRank[0].client, weekly+"?limit=1000&period="+period+"&cursor="+cursor)
		if err != nil {
			return err
		}
		if entries, cursor = append(entries, page.Entries...), page.Next; cursor == "" {
			break
		}
	}
	err := expect("the size of the "+period+" board", len(entries), len(byRank))
	for i := 0; err == nil && i < len(entries); i++ {
		p := byRank[i]
		err = expect("an entry of the "+period+" board", entries[i], gameapi.Standing{Rank: p.rank, PlayerID: p.id, Nickname: p.nickname(), Score: p.best})
	}
	return err
}

// awaitPrizes watches the last winner, who is paid last.
func awaitPrizes(ctx context.Context, byRank []*corePlayer) error {
	last := byRank[0]
	for _, p := range byRank {
		if p.prize != nil {
			last = p
		}
	}
	if last.prize == nil {
		return nil
	}
	return await("the week's prizes did not arrive"+needsWorker, func() (bool, error) {
		inbox, err := get[gameapi.Inbox](ctx, last.client, "/inbox")
		return len(inbox.Items) > 0, err
	})
}
