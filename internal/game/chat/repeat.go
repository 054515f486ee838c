package chat

import (
	"context"
	"fmt"
	"slices"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/ops/idempotency"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

type sendersKey struct {
	player id.ID
	key    string
}

// storeOnce answers a draft whose key has been used with the message that used it.
func (s *Service) storeOnce(ctx context.Context, drafts []*draft) (err error) {
	keyed := slices.DeleteFunc(slices.Clone(drafts), func(d *draft) bool { return d.key == "" })
	// A repeat that another process is storing at this moment fails the index, and is found the next time.
	for range len(keyed) + 1 {
		err = s.storeUnused(ctx, drafts, keyed)
		if _, raced := pg.Violation(err, "chat_entries_key"); !raced {
			break
		}
	}
	return err
}

// usedKeys returns the stored messages that have the keys of these drafts.
func (s *Service) usedKeys(ctx context.Context, keyed []*draft) (map[sendersKey]*draft, error) {
	firsts := make(map[sendersKey]*draft, len(keyed))
	if len(keyed) == 0 {
		return firsts, nil
	}
	rows, err := db.New(s.frame.DB.Batch).ChatKeysUsed(ctx, db.ChatKeysUsedParams{
		Players: batch.Column(keyed, func(d *draft) id.ID { return d.Player }), Keys: batch.Column(keyed, func(d *draft) string { return d.key }),
	})
	if err != nil {
		return nil, fmt.Errorf("look for repeated messages: %w", err)
	}
	entries, err := s.entriesOf(ctx, rows)
	if err != nil {
		return nil, err
	}
	for i, row := range rows {
		firsts[sendersKey{row.PlayerID, row.Key}] = &draft{Entry: entries[i], room: Room{Name: row.Room}}
	}
	return firsts, nil
}

func (s *Service) storeUnused(ctx context.Context, drafts, keyed []*draft) error {
	firsts, err := s.usedKeys(ctx, keyed)
	if err != nil {
		return err
	}
	fresh := slices.DeleteFunc(slices.Clone(drafts), func(d *draft) bool {
		if d.key != "" && firsts[sendersKey{d.Player, d.key}] == nil {
			firsts[sendersKey{d.Player, d.key}] = d
			return false
		}
		return d.key != ""
	})
	if len(fresh) > 0 {
		if err := s.frame.DB.Batch.InTx(ctx, func(tx *pg.Tx) error { return s.appendIn(ctx, tx, fresh) }); err != nil {
			return err
		}
	}
	for _, d := range keyed {
		if first := firsts[sendersKey{d.Player, d.key}]; first.room.Name == d.room.Name && first.Text == d.Text {
			d.Entry = first.Entry
		} else {
			d.refusal = idempotency.Reused()
		}
	}
	return nil
}
