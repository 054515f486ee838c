package simulate

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"time"

	"github.com/guildhall/guildhall/internal/game/wallet"
	"github.com/guildhall/guildhall/internal/http/gameapi"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/input"
)

// corePlayer is one player of the scenario core. Each write is sent twice, as after a lost reply.
type corePlayer struct {
	client
	device     string
	id         id.ID
	rank, best int64
	prize      []wallet.Amount
}

func (p *corePlayer) nickname() string { return fmt.Sprintf("勇者 %d", p.rank) }

func (p *corePlayer) activate(ctx context.Context) error {
	device := gameapi.Activation{DeviceID: p.device, Package: demoPackage}
	first, err := send[gameapi.Session](ctx, p.client, http.MethodPost, "/activate", device)
	if err != nil {
		return err
	}
	again, err := send[gameapi.Session](ctx, p.client, http.MethodPost, "/activate", device)
	if err != nil {
		return err
	}
	p.id, p.client = first.Player.ID, p.as(again.Token)
	_, err = send[none](ctx, p.client, http.MethodPatch, "/me", gameapi.ProfileChange{Nickname: p.nickname()})
	return cmp.Or(err, expect("created", [2]bool{first.Created, again.Created}, [2]bool{true, false}), expect("the account", again.Player.ID, p.id))
}

func (p *corePlayer) write(ctx context.Context, entry gameapi.SaveWrite, status string) error {
	for range 2 {
		reply, err := send[gameapi.SaveResults](ctx, p.client, http.MethodPut, "/saves", gameapi.SaveWrites{Entries: []gameapi.SaveWrite{entry}})
		if err != nil {
			return err
		}
		if len(reply.Results) != 1 || reply.Results[0].Status != status {
			return fmt.Errorf("a write to %s gave %+v, not %s", entry.Key, reply.Results, status)
		}
	}
	return nil
}

func (p *corePlayer) save(ctx context.Context) error {
	now := time.Now().UnixMilli()
	at := func(timestamp int64) gameapi.SaveCondition { return gameapi.SaveCondition{Timestamp: timestamp} }
	if err := p.write(ctx, gameapi.SaveWrite{Key: "stages", Value: input.Measured{Raw: input.Raw("[1]")}, SaveCondition: at(now)}, "applied"); err != nil {
		return err
	}
	if err := p.write(ctx, gameapi.SaveWrite{Key: "stages", Value: input.Measured{Raw: input.Raw("[]")}, SaveCondition: at(now - 1)}, "stale"); err != nil {
		return err
	}
	patch := gameapi.SavePatch{Patch: []input.Raw{fmt.Appendf(nil, `{"op":"add","path":"/-","value":%d}`, p.rank)}, SaveCondition: at(now + 1)}
	for range 2 {
		if _, err := send[none](ctx, p.client, http.MethodPatch, "/saves/stages", patch); err != nil {
			return err
		}
	}
	saves, err := get[gameapi.Saves](ctx, p.client, "/saves?keys=stages")
	want := gameapi.Save{Key: "stages", Value: fmt.Appendf(nil, "[1,%d]", p.rank), Timestamp: now + 1, Version: 2}
	return cmp.Or(err, expect("the save", saves.Entries, []gameapi.Save{want}))
}

func (p *corePlayer) score(ctx context.Context) error {
	var kept int64
	for _, score := range []int64{p.best / 2, p.best, p.best - 1} {
		own, err := send[gameapi.OwnScore](ctx, p.client, http.MethodPost, weekly+"/scores", gameapi.ScoreSubmission{Score: score})
		kept = max(kept, score)
		if err := cmp.Or(err, expect("the best score", own.Score, kept)); err != nil {
			return err
		}
	}
	return nil
}

func (p *corePlayer) checkRank(ctx context.Context) error {
	own, err := get[gameapi.OwnStanding](ctx, p.client, weekly+"/me?around=2")
	return cmp.Or(err, expect("the standing", own.OwnScore, gameapi.OwnScore{Score: p.best, Rank: p.rank}))
}

func (p *corePlayer) claim(ctx context.Context) error {
	inbox, err := get[gameapi.Inbox](ctx, p.client, "/inbox")
	if err := cmp.Or(err, expect("the number of prizes", len(inbox.Items), min(len(p.prize), 1))); err != nil || p.prize == nil {
		return err
	}
	for range 2 {
		paid, err := send[gameapi.Rewards](ctx, p.client, http.MethodPost, "/inbox/"+inbox.Items[0].ID.String()+"/claim", none{})
		if err := cmp.Or(err, expect("the prize", paid.Rewards, p.prize)); err != nil {
			return err
		}
	}
	return nil
}

// useRewards checks that the player holds exactly the prize, takes in its goods and spends one of each currency.
func (p *corePlayer) useRewards(ctx context.Context) error {
	purse, err := get[gameapi.Wallet](ctx, p.client, "/wallet")
	if err != nil {
		return err
	}
	waiting, err := get[gameapi.Deliveries](ctx, p.client, "/deliveries")
	if err != nil {
		return err
	}
	held, won, left := wallet.Balances{}, wallet.Balances{}, wallet.Balances{}
	var spending gameapi.Spending
	bag := gameapi.SaveWrite{Key: "bag", Value: input.Measured{Raw: input.Raw("true")}, SaveCondition: gameapi.SaveCondition{Timestamp: time.Now().UnixMilli()}}
	for _, amount := range p.prize {
		won[amount.Resource] = amount.Amount
	}
	for resource, amount := range purse.Balances {
		held[resource], left[resource] = amount, amount-1
		spending.Price = append(spending.Price, wallet.Amount{Resource: resource, Amount: 1})
	}
	for _, delivery := range waiting.Deliveries {
		held[delivery.Resource] += delivery.Amount
		bag.Deliveries = append(bag.Deliveries, delivery.ID)
	}
	if err := cmp.Or(expect("what was paid", held, won), p.write(ctx, bag, "applied")); err != nil {
		return err
	}
	if len(spending.Price) > 0 {
		payer := p.withKey(rand.Text())
		for range 2 {
			if _, err := send[none](ctx, payer, http.MethodPost, "/wallet/spend", spending); err != nil {
				return err
			}
		}
	}
	if purse, err = get[gameapi.Wallet](ctx, p.client, "/wallet"); err != nil {
		return err
	}
	waiting, err = get[gameapi.Deliveries](ctx, p.client, "/deliveries")
	return cmp.Or(err, expect("the wallet", purse.Balances, left), expect("the number of deliveries", len(waiting.Deliveries), 0))
}
