package wallet

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/page"
)

// Entry is one row of a player's ledger.
type Entry struct {
	ID        int64
	Resource  string
	Amount    int64
	Balance   int64
	Source    string
	Reason    string
	CreatedAt time.Time
}

// Balances returns what the server holds for a player.
func (s *Service) Balances(ctx context.Context, player id.ID) (Balances, error) {
	return s.reads.Do(ctx, player)
}

func (s *Service) readBalances(ctx context.Context, players []id.ID) ([]batch.Result[Balances], error) {
	wallets, err := ReadBalances(ctx, db.New(s.frame.DB.Batch), players)
	return batch.Column(players, func(player id.ID) batch.Result[Balances] {
		return batch.Result[Balances]{Value: wallets[player]}
	}), err
}

// ReadBalances returns what the server holds for each of the players.
func ReadBalances(ctx context.Context, q *db.Queries, players []id.ID) (map[id.ID]Balances, error) {
	rows, err := q.BalancesGet(ctx, players)
	if err != nil {
		return nil, fmt.Errorf("read balances: %w", err)
	}
	wallets := make(map[id.ID]Balances, len(players))
	for _, player := range players {
		wallets[player] = Balances{}
	}
	for _, row := range rows {
		wallets[row.PlayerID][row.Resource] = row.Amount
	}
	return wallets, nil
}

// Ledger returns a page of a player's ledger, newest first.
func (s *Service) Ledger(ctx context.Context, player id.ID, request page.Request) ([]Entry, string, error) {
	before, err := page.Position(request, int64(math.MaxInt64))
	if err != nil {
		return nil, "", err
	}
	rows, err := db.New(s.frame.DB.Batch).LedgerList(ctx, db.LedgerListParams{PlayerID: player, BeforeID: before, Most: request.Fetch()})
	rows, next := page.Cut(rows, request.Limit, func(row db.LedgerListRow) int64 { return row.ID })
	return batch.Column(rows, func(row db.LedgerListRow) Entry { return Entry(row) }), next, err
}
