package save

import (
	"bytes"
	"cmp"
	"context"

	"github.com/guildhall/guildhall/internal/ops/settings"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/input"
	"github.com/guildhall/guildhall/internal/platform/jsonpatch"
)

const (
	smallValueBytes = 64 << 10
	patchingBytes   = 2 << 20
)

// Patch writes the entry with the stored value, changed by an RFC 6902 patch, as its value.
// It holds no lock while it works: if another write gets in first, it starts again from that one.
func (s *Service) Patch(ctx context.Context, player id.ID, entry Entry, patch []input.Raw) (Outcome, error) {
	if err := cmp.Or(s.rules.Running(settings.OnlyName), s.check(entry)); err != nil {
		return Outcome{}, err
	}
	entry.patch = patch
	for {
		rows, err := s.reads.Do(ctx, read{player, []string{entry.Key}})
		if err != nil {
			return Outcome{}, err
		}
		row := rows[0]
		if row.Value == nil && entry.Timestamp > row.ClientMs {
			return Outcome{}, fault.New(fault.NotFound, "save_not_found", "there is no value at %q to patch", entry.Key)
		}
		applies := entry.Timestamp > row.ClientMs
		if row.Restored {
			applies = entry.names(row.Version)
		}
		outcome, err := state{
			version: row.Version, timestamp: row.ClientMs, created: row.Created, deleted: row.Value == nil, restored: row.Restored,
			repeated: !row.Restored && entry.Timestamp == row.ClientMs && row.Value != nil && bytes.Equal(entry.digest(), row.Digest),
		}.outcome(entry)
		if err != nil || !applies {
			return outcome, err
		}

		patched := entry
		patched.ExpectedVersion = &row.Version
		if patched.Value, err = s.apply(ctx, row.Value, patch); err != nil {
			return Outcome{}, fault.Under("patch", err)
		}
		if outcome, err = s.WriteOne(ctx, player, patched); !fault.Is(err, "version_conflict") {
			return outcome, err
		}
	}
}

// apply bounds the large values that are being patched at once, since each takes tens of times its size in memory.
func (s *Service) apply(ctx context.Context, value input.Raw, patch []input.Raw) (input.Measured, error) {
	if weight := min(int64(len(value)), patchingBytes); weight > smallValueBytes {
		if err := s.patching.Acquire(ctx, weight); err != nil {
			return input.Measured{}, err
		}
		defer s.patching.Release(weight)
	}
	return jsonpatch.Apply(value, patch, input.MaxRawBytes)
}
