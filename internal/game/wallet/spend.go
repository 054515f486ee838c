package wallet

import (
	"context"

	"github.com/guildhall/guildhall/internal/jobs"
	"github.com/guildhall/guildhall/internal/ops/idempotency"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

// Purchase is what a client spends, and on what.
type Purchase struct {
	Price  []Amount `json:"price"`
	Reason string   `json:"reason"`
}

type spend struct {
	Purchase
	player id.ID
	key    idempotency.Key
}

// Spend charges a player once for each key, and returns the balances that it touched.
func (s *Service) Spend(ctx context.Context, player id.ID, keyName string, purchase Purchase) (Balances, error) {
	key, err := idempotency.NewKey(player, keyName, "wallet.spend", purchase)
	if err != nil {
		return nil, err
	}
	if err := s.Check(purchase.Price, s.frame.Settings.Snapshot()); err != nil {
		return nil, fault.Under("price", err)
	}
	return s.spends.Do(ctx, spend{purchase, player, key})
}

func (s *Service) spend(ctx context.Context, tx *pg.Tx, requests []spend) ([]batch.Result[Balances], error) {
	keyOf := func(request spend) idempotency.Key { return request.key }
	return idempotency.Batch(ctx, tx, requests, keyOf, func(fresh []spend) ([]batch.Result[Balances], error) {
		moves := batch.Column(fresh, func(request spend) Move {
			return Move{Player: request.player, Source: "spend:" + id.New().String(), Reason: request.Reason, Charge: request.Price}
		})
		results, err := s.Apply(ctx, tx, moves)
		if err != nil || !s.Spendings.Wanted() {
			return results, err
		}
		var events []jobs.Event[Purchase]
		for i, move := range moves {
			if results[i].Err == nil {
				events = append(events, jobs.Event[Purchase]{ID: id.Derive(move.Source), Player: move.Player, Payload: fresh[i].Purchase})
			}
		}
		return results, s.Spendings.Publish(ctx, tx, events)
	})
}
