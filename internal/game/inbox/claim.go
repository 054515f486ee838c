package inbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/game/feed"
	"github.com/guildhall/guildhall/internal/game/wallet"
	"github.com/guildhall/guildhall/internal/jobs"
	"github.com/guildhall/guildhall/internal/ops/idempotency"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

// MaxClaimed is how many items one call of ClaimAll takes.
const MaxClaimed = 500

var errRecalled = errors.New("a mail was recalled while it was being claimed")

// Claimed is an item that has been paid.
type Claimed struct {
	Item    id.ID           `json:"item"`
	Kind    string          `json:"kind"`
	Rewards []wallet.Amount `json:"rewards"`
}

// Haul is the result of a claim.
type Haul struct {
	Items []Claimed `json:"items"`
	// More means that further items may be waiting.
	More bool `json:"more"`
}

// claim asks for one item, or for all if it names none.
type claim struct {
	player id.ID
	item   id.ID
	key    idempotency.Key
}

// Claim pays an item into the wallet. A repeat returns the same rewards and pays nothing.
func (s *Service) Claim(ctx context.Context, player, item id.ID) ([]wallet.Amount, error) {
	if item.IsZero() {
		return nil, notFound()
	}
	haul, err := s.claims.Do(ctx, claim{player: player, item: item})
	if err != nil {
		return nil, err
	}
	return haul.Items[0].Rewards, nil
}

// ClaimAll pays the oldest waiting items. One that the wallet cannot hold stays. With a key, a
// repeat returns the same items; without, whatever is waiting by then.
func (s *Service) ClaimAll(ctx context.Context, player id.ID, keyName string) (haul Haul, err error) {
	request := claim{player: player}
	if keyName != "" {
		if request.key, err = idempotency.NewKey(player, keyName, "inbox.claim-all", struct{}{}); err != nil {
			return haul, err
		}
	}
	return s.claims.Do(ctx, request)
}

// runClaims starts again if a recall overtook it, and then finds that mail recalled.
func (s *Service) runClaims(ctx context.Context, requests []claim) ([]batch.Result[Haul], error) {
	for {
		results, err := batch.InTx(s.frame.DB.Batch, s.claimBatch)(ctx, requests)
		if !errors.Is(err, errRecalled) {
			return results, err
		}
	}
}

func (s *Service) claimBatch(ctx context.Context, tx *pg.Tx, requests []claim) ([]batch.Result[Haul], error) {
	keyOf := func(c claim) idempotency.Key { return c.key }
	return idempotency.Batch(ctx, tx, requests, keyOf, func(fresh []claim) ([]batch.Result[Haul], error) {
		now := s.frame.Clock.Now()
		items, err := lock(ctx, tx, fresh, now)
		if err != nil {
			return nil, err
		}
		if err := s.pay(ctx, tx, items, now); err != nil {
			return nil, err
		}
		byPlayer := make(map[id.ID][]*lockedItem, len(fresh))
		for _, item := range items {
			byPlayer[item.player] = append(byPlayer[item.player], item)
		}
		return batch.Column(fresh, func(c claim) batch.Result[Haul] { return c.answer(byPlayer[c.player]) }), nil
	})
}

type lockedItem struct {
	Claimed
	player     id.ID
	paidBefore bool
	refusal    error
}

func lock(ctx context.Context, tx *pg.Tx, requests []claim, now time.Time) ([]*lockedItem, error) {
	rows, err := db.New(tx).InboxLock(ctx, db.InboxLockParams{
		Players: batch.Column(requests, func(c claim) id.ID { return c.player }),
		IDs:     batch.Column(requests, func(c claim) id.ID { return c.item }),
		Now:     now, Most: MaxClaimed,
	})
	if err != nil {
		return nil, fmt.Errorf("lock inbox items: %w", err)
	}
	items := make([]*lockedItem, len(rows))
	for i, row := range rows {
		items[i] = &lockedItem{Claimed: Claimed{Item: row.ID, Kind: row.Kind}, player: row.PlayerID, paidBefore: row.ClaimedAt != nil}
		if err := json.Unmarshal(row.Rewards, &items[i].Rewards); err != nil {
			return nil, fmt.Errorf("decode the rewards of item %s: %w", row.ID, err)
		}
		switch {
		case row.ClaimedAt != nil:
		case row.Recalled:
			items[i].refusal = fault.New(fault.Conflict, "item_recalled", "its sender has taken this item back")
		case row.ExpiresAt != nil && !now.Before(*row.ExpiresAt):
			items[i].refusal = fault.New(fault.Conflict, "item_expired", "this item expired at %s", row.ExpiresAt.Format(time.RFC3339))
		}
	}
	return items, nil
}

// pay moves the rewards of the items that are due, and sets the refusal of any that the wallet cannot hold.
func (s *Service) pay(ctx context.Context, tx *pg.Tx, items []*lockedItem, now time.Time) error {
	var due []*lockedItem
	for _, item := range items {
		if !item.paidBefore && item.refusal == nil {
			due = append(due, item)
		}
	}
	moves := batch.Column(due, func(item *lockedItem) wallet.Move {
		return wallet.Move{Player: item.player, Source: "inbox:" + item.Item.String(), Reason: item.Kind, Grant: item.Rewards}
	})
	results, err := s.wallets.Apply(ctx, tx, moves)
	if err != nil {
		return err
	}
	var events []jobs.Event[Claimed]
	for i, item := range due {
		if item.refusal = results[i].Err; item.refusal == nil {
			events = append(events, jobs.Event[Claimed]{ID: id.Derive(moves[i].Source), Player: item.player, Payload: item.Claimed})
		}
	}
	if len(events) == 0 {
		return nil
	}
	paid := batch.Column(events, func(event jobs.Event[Claimed]) id.ID { return event.Payload.Item })
	recalled, err := db.New(tx).InboxMarkClaimed(ctx, db.InboxMarkClaimedParams{IDs: paid, Now: now})
	if err != nil {
		return fmt.Errorf("mark items claimed: %w", err)
	}
	if slices.Contains(recalled, true) {
		return errRecalled
	}
	tx.OnCommit(func() {
		feed.Send(s.frame.Feed, batch.Column(events, func(event jobs.Event[Claimed]) feed.Notice[news] {
			return feed.Notice[news]{Player: event.Player, Body: news{Type: "inbox.claimed", Item: event.Payload.Item, Kind: event.Payload.Kind, Rewards: event.Payload.Rewards}}
		}))
	})
	return s.Claims.Publish(ctx, tx, events)
}

func (c claim) answer(items []*lockedItem) (result batch.Result[Haul]) {
	if !c.item.IsZero() {
		if len(items) == 0 {
			return batch.Result[Haul]{Err: notFound()}
		}
		return batch.Result[Haul]{Value: Haul{Items: []Claimed{items[0].Claimed}}, Err: items[0].refusal}
	}
	for _, item := range items {
		if !item.paidBefore && item.refusal == nil {
			result.Value.Items = append(result.Value.Items, item.Claimed)
		}
	}
	result.Value.More = len(items) == MaxClaimed && len(result.Value.Items) > 0
	return result
}

func notFound() error {
	return fault.New(fault.NotFound, "item_not_found", "this inbox has no such item")
}
