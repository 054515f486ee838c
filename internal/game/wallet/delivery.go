package wallet

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/page"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

// Delivery is goods that the client has yet to put into its save.
type Delivery struct {
	ID        id.ID
	Resource  string
	Amount    int64
	Source    string
	CreatedAt time.Time
}

// Receipt says which version of which save took in a delivery.
type Receipt struct {
	Delivery    id.ID
	Player      id.ID
	SaveKey     string
	SaveVersion int64
}

// Deliveries returns a page of a player's waiting deliveries, oldest first.
func (s *Service) Deliveries(ctx context.Context, player id.ID, request page.Request) ([]Delivery, string, error) {
	after, err := page.Position(request, id.ID{})
	if err != nil {
		return nil, "", err
	}
	rows, err := db.New(s.frame.DB.Batch).DeliveriesPending(ctx, db.DeliveriesPendingParams{PlayerID: player, After: after, Most: request.Fetch()})
	rows, next := page.Cut(rows, request.Limit, func(row db.DeliveriesPendingRow) id.ID { return row.ID })
	return batch.Column(rows, func(row db.DeliveriesPendingRow) Delivery { return Delivery(row) }), next, err
}

// Acknowledge ends deliveries, in the transaction that writes their saves. If another write took
// one in before, it fails with the players at fault as batch.Culprits, and the transaction must
// roll back: the goods would be held twice.
func (s *Service) Acknowledge(ctx context.Context, tx *pg.Tx, receipts []Receipt) error {
	if len(receipts) == 0 {
		return nil
	}
	rows, err := db.New(tx).DeliveriesAcknowledge(ctx, db.DeliveriesAcknowledgeParams{
		IDs:          batch.Column(receipts, func(r Receipt) id.ID { return r.Delivery }),
		Players:      batch.Column(receipts, func(r Receipt) id.ID { return r.Player }),
		SaveKeys:     batch.Column(receipts, func(r Receipt) string { return r.SaveKey }),
		SaveVersions: batch.Column(receipts, func(r Receipt) int64 { return r.SaveVersion }),
		Now:          s.frame.Clock.Now(),
	})
	if err != nil {
		return fmt.Errorf("acknowledge deliveries: %w", err)
	}
	stored := make(map[id.ID]Receipt, len(rows))
	for _, row := range rows {
		stored[row.ID] = Receipt{row.ID, row.PlayerID, row.SaveKey, row.SaveVersion}
	}
	culprits := batch.Culprits{}
	for _, receipt := range receipts {
		switch holder := stored[receipt.Delivery]; {
		case holder.Player != receipt.Player:
			culprits[receipt.Player] = fault.New(fault.NotFound, "delivery_not_found", "there is no delivery %s", receipt.Delivery).At("deliveries")
		case holder != receipt:
			culprits[receipt.Player] = fault.New(fault.Conflict, "delivery_acknowledged", "delivery %s is already in version %d of %q; read that save again",
				receipt.Delivery, holder.SaveVersion, holder.SaveKey).At("deliveries")
		}
	}
	if len(culprits) > 0 {
		return culprits
	} else if s.Acknowledged != nil {
		return s.Acknowledged(ctx, tx, batch.Column(rows, func(row db.DeliveriesAcknowledgeRow) string { return row.Source }))
	}
	return nil
}

// Rewind sets the deliveries of a key to what they were at one of its versions, whose value the
// caller has just stored as a new version. It returns how many of them wait again.
func (s *Service) Rewind(ctx context.Context, tx *pg.Tx, player id.ID, key string, to, as int64) (offered int, err error) {
	q := db.New(tx)
	reopened, err := q.ReceiptsReopen(ctx, db.ReceiptsReopenParams{PlayerID: player, SaveKey: key, Version: to, NewVersion: as})
	if err != nil {
		return 0, fmt.Errorf("offer deliveries again: %w", err)
	}
	// That version may hold goods that an earlier restore had offered again.
	held, err := q.ReceiptsRenew(ctx, db.ReceiptsRenewParams{PlayerID: player, SaveKey: key, Version: to, NewVersion: as, Now: s.frame.Clock.Now()})
	if err != nil {
		return 0, fmt.Errorf("end deliveries again: %w", err)
	}
	// Asked last, when no write to another key can take one of them in any more.
	moved, err := q.ReceiptsMoved(ctx, db.ReceiptsMovedParams{PlayerID: player, SaveKey: key, Version: to})
	if err != nil {
		return 0, fmt.Errorf("read past receipts: %w", err)
	}
	if moved > 0 {
		return 0, fault.New(fault.Conflict, "delivery_acknowledged", "version %d holds goods that have since gone into another key, so the player would have them twice", to)
	}
	return len(slices.DeleteFunc(reopened, func(delivery id.ID) bool { return slices.Contains(held, delivery) })), nil
}
