package wallet

import (
	"context"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

// Till tells who can pay, ahead of moves that are not known yet. It holds their wallets until the transaction ends.
type Till struct {
	service  *Service
	balances map[holding]int64
}

// OpenTill reads the players' balances of the resources that are listed.
func (s *Service) OpenTill(ctx context.Context, tx *pg.Tx, players []id.ID, listed []Amount) (*Till, error) {
	if len(listed) == 0 {
		return &Till{service: s}, nil
	}
	b, err := openBook(ctx, db.New(tx), batch.Column(players, func(player id.ID) Move { return Move{Player: player, Charge: listed} }))
	if err != nil {
		return nil, err
	}
	return &Till{s, b.balances}, nil
}

// Check returns why a charge of this price would be refused.
func (t *Till) Check(player id.ID, price []Amount) error {
	for _, part := range price {
		if balance := t.balances[holding{player, part.Resource}]; balance < part.Amount {
			return insufficient(part, balance)
		}
	}
	return t.service.checkPauses(Move{Charge: price})
}
