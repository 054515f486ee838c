package simulate

import (
	"context"
	"crypto/rand"
	mathrand "math/rand/v2"
	"net/http"
	"time"

	"github.com/guildhall/guildhall/internal/game/wallet"
	"github.com/guildhall/guildhall/internal/http/gameapi"
	"github.com/guildhall/guildhall/internal/platform/id"
)

// livePlayer is one player of the scenario live-game.
type livePlayer struct {
	client
	books *books
	dice  *mathrand.Rand

	nickname, country, platform, build string
	// keenness averages 1. The keen come more often, and play better.
	keenness    float64
	joins       int
	visits      [liveDays]bool
	cheats, vip bool

	id           id.ID
	refreshToken string
	balances     wallet.Balances
	progress     progress
}

func (p *livePlayer) join(ctx context.Context) error {
	// The device is not seeded: a second run must bring new players.
	session, err := send[gameapi.Session](ctx, p.client, http.MethodPost, "/activate", gameapi.Activation{
		DeviceID: rand.Text(), Package: demoPackage, Country: p.country, Platform: p.platform, ClientVersion: p.build,
	})
	if err != nil {
		return err
	}
	p.id, p.client, p.refreshToken = session.Player.ID, p.as(session.Token), session.RefreshToken
	p.balances, p.progress.Hero.Lineup = wallet.Balances{}, []string{oneOf(p.dice, "knight", "ranger", "witch", "monk")}
	if p.nickname != "" {
		_, err = send[none](ctx, p.client, http.MethodPatch, "/me", gameapi.ProfileChange{Nickname: p.nickname})
	}
	return err
}

func (p *livePlayer) visit(ctx context.Context, day int, now time.Time) error {
	if day != p.joins {
		tokens, err := send[gameapi.Tokens](ctx, p.client, http.MethodPost, "/refresh", gameapi.Refresh{RefreshToken: p.refreshToken})
		if err != nil {
			return err
		}
		p.client, p.refreshToken = p.as(tokens.Token), tokens.RefreshToken
	}
	if err := p.claim(ctx, day); err != nil {
		return err
	}
	if err := p.compete(ctx); err != nil {
		return err
	}
	if err := p.shop(ctx, day); err != nil {
		return err
	}
	if err := p.talk(ctx, day); err != nil {
		return err
	}
	return p.save(ctx, now)
}

func (p *livePlayer) claim(ctx context.Context, day int) error {
	if p.dice.IntN(8) == 0 {
		return nil // Some leave their mail unread.
	}
	claimed, err := send[gameapi.ClaimedItems](ctx, p.withKey(rand.Text()), http.MethodPost, "/inbox/claim-all", none{})
	for _, item := range claimed.Items {
		p.receive(day, item.Rewards)
	}
	return err
}

// receive counts currency. Goods are counted when their delivery is taken in.
func (p *livePlayer) receive(day int, rewards []wallet.Amount) {
	for _, reward := range rewards {
		if reward.Resource == gems || reward.Resource == coins {
			p.balances[reward.Resource] += reward.Amount
			p.books.add(day, reward.Resource, flow{Granted: reward.Amount})
		}
	}
}

func (p *livePlayer) compete(ctx context.Context) error {
	minutes := 3 + p.dice.IntN(1+int(25*p.keenness))
	p.progress.play(minutes, 30+p.dice.IntN(20))
	for _, board := range []struct {
		name          string
		chance, score int
	}{
		{"weekly", 85, 400*p.progress.Hero.Level + p.dice.IntN(1+int(4000*p.keenness))},
		{"monsters", 60, minutes * (1 + p.dice.IntN(4))},
		{"fastest-lap", 30, 41_000 + 30_000/p.progress.Hero.Level + p.dice.IntN(15_000)},
	} {
		if p.dice.IntN(100) >= board.chance {
			continue
		}
		score := gameapi.ScoreSubmission{Score: int64(board.score)}
		if _, err := send[none](ctx, p.withKey(rand.Text()), http.MethodPost, "/leaderboards/"+board.name+"/scores", score); err != nil {
			return err
		}
	}
	return nil
}

func (p *livePlayer) shop(ctx context.Context, day int) error {
	for _, ware := range []struct {
		reason, resource string
		price            int64
		chance           int
	}{
		{"hero upgrade", coins, 150, 55}, {"gear repair", coins, 40, 50}, {"crafting", coins, 90, 30},
		{"summon", gems, 30, 25}, {"revive", gems, 5, 35}, {"energy refill", gems, 10, 30},
	} {
		if p.dice.IntN(100) >= ware.chance || p.balances[ware.resource] < ware.price {
			continue
		}
		spending := gameapi.Spending{Price: []wallet.Amount{{Resource: ware.resource, Amount: ware.price}}, Reason: ware.reason}
		if _, err := send[none](ctx, p.withKey(rand.Text()), http.MethodPost, "/wallet/spend", spending); err != nil {
			return err
		}
		p.balances[ware.resource] -= ware.price
		p.books.add(day, ware.resource, flow{Spent: ware.price})
	}
	return nil
}
