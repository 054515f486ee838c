package simulate

import (
	"context"
	"crypto/rand"
	"net/http"
	"slices"
	"time"

	"github.com/guildhall/guildhall/internal/game/mail"
	"github.com/guildhall/guildhall/internal/game/wallet"
	"github.com/guildhall/guildhall/internal/ops/action"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/input"
)

const (
	updateDay  = 24
	grantEvery = 3
)

// operate does what the game's staff do on a day.
func (g *liveGame) operate(ctx context.Context, day int, now time.Time, newcomers, visitors []*livePlayer) error {
	err := g.mailTo(ctx, newcomers, "Welcome gift for today's newcomers", mail.Letter{
		Title: "Welcome to the guild", Body: "Here is something for the road. See you on the weekly board!",
		Rewards: []wallet.Amount{{Resource: gems, Amount: 40}, {Resource: coins, Amount: 500}, {Resource: potion, Amount: 2}},
	})
	if err == nil && g.date(day).Weekday() == time.Saturday {
		err = g.mailTo(ctx, visitors, "Weekend event", mail.Letter{
			Title: "Weekend hunt bonus", Body: "The monsters are restless. Claim this before Monday.",
			Rewards: []wallet.Amount{{Resource: coins, Amount: 250}}, ExpiresAt: new(now.Add(36 * time.Hour)),
		})
	}
	if err == nil && day == updateDay {
		err = g.mailEveryone(ctx, "Make up for the downtime of the 1.2 release", mail.Letter{
			Title: "Version 1.2 is here", Body: "Thank you for waiting while we updated the game.",
			Rewards: []wallet.Amount{{Resource: gems, Amount: 25}, {Resource: coins, Amount: 200}}, ExpiresAt: new(now.AddDate(0, 0, 14)),
		})
	}
	if err == nil && day%grantEvery == 0 && len(visitors) > 0 {
		err = g.grant(ctx, day, oneOf(g.dice, visitors...))
	}
	return err
}

func (g *liveGame) mailTo(ctx context.Context, players []*livePlayer, reason string, letter mail.Letter) error {
	for some := range slices.Chunk(batch.Column(players, func(p *livePlayer) id.ID { return p.id }), input.MaxItems) {
		if _, err := g.post(ctx, mail.Mail{PlayerIDs: some, Letter: letter, Why: action.Why{Reason: reason}}); err != nil {
			return err
		}
	}
	return nil
}

func (g *liveGame) mailEveryone(ctx context.Context, reason string, letter mail.Letter) error {
	mailing, err := g.post(ctx, mail.Mail{Everyone: true, Letter: letter, Why: action.Why{Reason: reason}})
	if err != nil {
		return err
	}
	return g.awaitRow(ctx, "the mail to everyone did not arrive", "mail?filter=state:eq:sent&filter=id:eq:"+mailing.ID.String())
}

func (g *liveGame) post(ctx context.Context, request mail.Mail) (mail.Mailing, error) {
	return send[mail.Mailing](ctx, g.operator.withKey(rand.Text()), http.MethodPost, "/mail", request)
}

type grant struct {
	Rewards []wallet.Amount `json:"rewards"`
	Reason  string          `json:"reason"`
}

func (g *liveGame) grant(ctx context.Context, day int, p *livePlayer) error {
	gift := oneOf(g.dice,
		grant{[]wallet.Amount{{Resource: gems, Amount: 30}}, "A summon was lost when the app crashed"},
		grant{[]wallet.Amount{{Resource: gems, Amount: 100}}, "Winner of the fan art contest"},
		grant{[]wallet.Amount{{Resource: coins, Amount: 600}}, "Upgraded the wrong hero; refunded once"},
		grant{[]wallet.Amount{{Resource: gems, Amount: 50}, {Resource: coins, Amount: 300}}, "Thanks for reporting the stage 12 bug"},
	)
	if _, err := send[none](ctx, g.operator.withKey(rand.Text()), http.MethodPost, "/players/"+p.id.String()+"/wallet/grant", gift); err != nil {
		return err
	}
	p.receive(day, gift.Rewards)
	return nil
}
