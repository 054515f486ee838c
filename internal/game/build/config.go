package build

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/guildhall/guildhall/internal/ops/settings"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/input"
	"github.com/guildhall/guildhall/internal/platform/token"
)

// baseSet is the set that every client gets.
const baseSet = "default"

// Set is a setting of the kind client-config.
type Set struct {
	Values input.Raw `json:"values" doc:"An object. Every player can read it. Objects are merged key by key with those of the sets below, and null removes a key."`
}

// Config is what one client is told.
type Config struct {
	Values input.Raw
	// Maintenance is the one that is running or the next, if there is one.
	Maintenance *Maintenance
	// Tag changes whenever the rest does.
	Tag string
}

type merged struct {
	values input.Raw
	digest [sha256.Size]byte
}

func prepareSet(_ string, set *Set) error {
	if jsontext.Value(set.Values).Kind() != '{' {
		return fault.Field("values", "expected an object")
	}
	if !jsontext.Value(set.Values).IsValid() {
		return fault.Field("values", "an object has the same key twice")
	}
	return nil
}

// Config returns the sets of the rules that cover a client, merged with the narrowest on top, over
// those of the player's variants, and then those of their segments.
func (s *Service) Config(player id.ID, client token.Client, ofSegments []string) (Config, error) {
	b, now := s.book(), s.frame.Clock.Now()
	found := b.judge(client.Package, readVersion(client.Version), now)
	names := slices.Concat(found.sets, s.experiments.Sets(player, now), ofSegments, []string{baseSet})
	key := strings.Join(names, " ")
	result, known := b.merged.Load(key)
	if !known {
		result.values = input.Raw("{}")
		for _, name := range slices.Backward(names) {
			set := s.sets.In(b.snapshot, name)
			if set == nil || b.snapshot.Paused(settings.Key{Kind: "client-config", Name: name}) {
				continue
			}
			var err error
			if result.values, err = merge(result.values, set.Values); err != nil {
				return Config{}, fmt.Errorf("merge the set %s: %w", name, err)
			}
		}
		result.digest = sha256.Sum256(result.values)
		b.merged.Store(key, result)
	}
	config := Config{Values: result.values}
	if m := found.maintenance; m != nil && !s.spares(player) {
		config.Maintenance = m
		result.digest = sha256.Sum256(fmt.Append(result.digest[:], m.StartsAt.UnixNano(), m.EndsAt.UnixNano(), m.Message))
	}
	config.Tag = hex.EncodeToString(result.digest[:16])
	return config, nil
}

// merge follows RFC 7396, and keeps every digit of a number.
func merge(base, patch input.Raw) (input.Raw, error) {
	if jsontext.Value(patch).Kind() != '{' {
		return patch, nil
	}
	members, changes := map[string]input.Raw{}, map[string]input.Raw{}
	err := json.Unmarshal(patch, &changes)
	if err == nil && jsontext.Value(base).Kind() == '{' {
		err = json.Unmarshal(base, &members)
	}
	for name, change := range changes {
		if err != nil {
			return nil, err
		}
		if jsontext.Value(change).Kind() == 'n' {
			delete(members, name)
		} else {
			members[name], err = merge(members[name], change)
		}
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(members, json.Deterministic(true))
}
