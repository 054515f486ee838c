package save

import (
	"bytes"
	"context"
	"crypto/sha256"

	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/input"
	"github.com/guildhall/guildhall/internal/platform/jsonpatch"
)

// Patch writes the entry with the stored value, changed by an RFC 6902 patch, as its value.
// It holds no lock while it works: if another write gets in first, it starts again from that one.
func (s *Service) Patch(ctx context.Context, player id.ID, entry Entry, patch []input.Raw) (Outcome, error) {
	if err := s.check(entry); err != nil {
		return Outcome{}, err
	}
	entry.patchDigest = digest(patch, entry.Deliveries)
	for {
		rows, err := s.reads.Do(ctx, read{player, []string{entry.Key}})
		if err != nil {
			return Outcome{}, err
		}
		row := rows[0]
		if row.Value == nil && entry.Timestamp > row.ClientMs {
			return Outcome{}, fault.New(fault.NotFound, "save_not_found", "there is no value at %q to patch", entry.Key)
		}
		outcome, err := state{
			version: row.Version, timestamp: row.ClientMs, created: row.Created, deleted: row.Value == nil,
			repeated: entry.Timestamp == row.ClientMs && bytes.Equal(entry.patchDigest, row.PatchDigest),
		}.outcome(entry)
		if err != nil || entry.Timestamp <= row.ClientMs {
			return outcome, err
		}

		patched := entry
		patched.ExpectedVersion = &row.Version
		if patched.Value, err = jsonpatch.Apply(row.Value, patch, input.MaxRawBytes); err != nil {
			return Outcome{}, fault.Under("patch", err)
		}
		if outcome, err = s.WriteOne(ctx, player, patched); !fault.Is(err, "version_conflict") {
			return outcome, err
		}
	}
}

func digest(patch []input.Raw, deliveries []id.ID) []byte {
	hash := sha256.New()
	for _, operation := range patch {
		hash.Write(operation)
	}
	for _, delivery := range deliveries {
		hash.Write(delivery[:])
	}
	return hash.Sum(nil)[:16]
}
