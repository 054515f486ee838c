package profile

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// State is a player's profile while it is being worked on.
type State struct {
	setting *Extraction
	// values has each field's JSON, at its position in the setting. The sets below have a bit for each.
	values            []string
	unreadable, fresh uint64
}

// readState reports whether the stored profile has fields that the setting no longer does.
func readState(setting *Extraction, fields, unreadable string) (s State, outdated bool) {
	s = State{setting: setting, values: make([]string, len(setting.Fields))}
	gjson.Parse(fields).ForEach(func(name, value gjson.Result) bool {
		if field := setting.Field(name.Str); field != nil {
			s.values[field.position] = value.Raw
		} else {
			outdated = true
		}
		return true
	})
	for name := range strings.FieldsSeq(unreadable) {
		s.unreadable |= s.bit(name)
	}
	return s, outdated
}

// Get returns a field's JSON, or "" if the profile lacks it.
func (s State) Get(name string) string {
	if field := s.setting.Field(name); field != nil {
		return s.values[field.position]
	}
	return ""
}

// Fresh reports whether the request that is being applied wrote the field's save.
func (s State) Fresh(name string) bool { return s.fresh&s.bit(name) != 0 }

// Unreadable reports whether the field's save holds it in another form.
func (s State) Unreadable(name string) bool { return s.unreadable&s.bit(name) != 0 }

func (s State) bit(name string) uint64 {
	if field := s.setting.Field(name); field != nil {
		return 1 << field.position
	}
	return 0
}

func (s State) clone() State {
	s.values = slices.Clone(s.values)
	return s
}

// encode returns the profile as readState takes it. Names need no escaping.
func (s State) encode() (fields []byte, unreadable string) {
	var names []string
	fields = append(make([]byte, 0, 256), '{')
	for i, value := range s.values {
		name := s.setting.Fields[i].Name
		if s.unreadable&(1<<i) != 0 {
			names = append(names, name)
		}
		if value == "" {
			continue
		}
		if len(fields) > 1 {
			fields = append(fields, ',')
		}
		fields = append(append(append(append(fields, '"'), name...), `":`...), value...)
	}
	return append(fields, '}'), strings.Join(names, " ")
}
