package settings

import (
	"cmp"
	"maps"
	"slices"

	"github.com/guildhall/guildhall/internal/platform/input"
)

// Key names a setting.
type Key struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

func (k Key) String() string { return k.Kind + "/" + k.Name }

// Snapshot is every setting at one revision.
type Snapshot struct {
	revision int64
	entries  map[Key]entry
	paused   map[Key]bool
}

type entry struct {
	version int64
	value   any       // Nil once deleted.
	encoded input.Raw // With defaults filled in, so that equal settings have equal bytes.
	// problem says why this version cannot be read. The last good one then supplies the value.
	problem string
}

// Revision counts the writes and pauses of settings that there have ever been.
func (s *Snapshot) Revision() int64 { return s.revision }

// Has reports whether the setting exists.
func (s *Snapshot) Has(key Key) bool { return s.entries[key].value != nil }

// Names returns the names of a kind's settings, sorted.
func (s *Snapshot) Names(kind string) (names []string) {
	for key, e := range s.entries {
		if key.Kind == kind && e.value != nil {
			names = append(names, key.Name)
		}
	}
	slices.Sort(names)
	return names
}

// Unreadable counts the stored settings for which an older version stands in.
func (s *Snapshot) Unreadable() int { return len(s.problems()) }

// next returns a copy at the following revision.
func (s *Snapshot) next() *Snapshot {
	return &Snapshot{revision: s.revision + 1, entries: maps.Clone(s.entries), paused: s.paused}
}

func (s *Snapshot) problems() []string {
	var problems []string
	for _, e := range s.entries {
		if e.problem != "" {
			problems = append(problems, e.problem)
		}
	}
	slices.Sort(problems)
	return problems
}

// keys returns the settings that exist, sorted.
func (s *Snapshot) keys() []Key {
	var keys []Key
	for key, e := range s.entries {
		if e.value != nil {
			keys = append(keys, key)
		}
	}
	slices.SortFunc(keys, func(a, b Key) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name)) })
	return keys
}
