package offer

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

// gate turns the crowd away once the stock is gone. It belongs to one version of the setting in one process, so
// a restock brings a new one that is open. Those who have bought pass, since theirs may be a retry.
type gate struct {
	// buyers is nil while it is open. Half an id tells them apart well enough: a false match only costs a query.
	buyers atomic.Pointer[[]uint64]
}

func half(player id.ID) uint64 { return binary.BigEndian.Uint64(player[8:]) }

func (g *gate) stops(player id.ID) bool {
	buyers := g.buyers.Load()
	if buyers == nil {
		return false
	}
	_, bought := slices.BinarySearch(*buyers, half(player))
	return !bought
}

// close needs the offer's lock, so that it misses no buyer.
func (g *gate) close(ctx context.Context, tx *pg.Tx, offer string) error {
	if g.buyers.Load() != nil {
		return nil
	}
	players, err := db.New(tx).OfferBuyers(ctx, offer)
	if err != nil {
		return fmt.Errorf("read the buyers of %s: %w", offer, err)
	}
	buyers := batch.Column(players, half)
	slices.Sort(buyers)
	tx.OnCommit(func() { g.buyers.Store(&buyers) })
	return nil
}
