package push

import (
	"context"
	"fmt"
	"time"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

const pruneChunk = 5000

func (s *Service) prune(ctx context.Context) (err error) {
	q, before := db.New(s.frame.DB.Main), s.frame.Clock.Now().Add(-time.Duration(s.limits.Only().Retention))
	for removed := int64(pruneChunk); removed == pruneChunk; {
		if removed, err = q.PushesPrune(ctx, db.PushesPruneParams{Before: before, Most: pruneChunk}); err != nil {
			return fmt.Errorf("forget decisions: %w", err)
		}
	}
	if err := q.BroadcastsPrune(ctx, before); err != nil {
		return fmt.Errorf("forget broadcasts: %w", err)
	}
	return s.pruneTokens(ctx)
}

// pruneTokens removes those that no push has found signed out, while their logouts are still known.
func (s *Service) pruneTokens(ctx context.Context) error {
	for after := (id.ID{}); ; {
		owners, err := db.New(s.frame.DB.Main).PushTokenOwners(ctx, db.PushTokenOwnersParams{After: after, Most: pruneChunk})
		if err != nil || len(owners) == 0 {
			return err
		}
		if err := s.frame.DB.Main.InTx(ctx, func(tx *pg.Tx) error {
			_, err := s.liveTokens(ctx, tx, owners)
			return err
		}); err != nil {
			return err
		}
		after = owners[len(owners)-1]
	}
}
