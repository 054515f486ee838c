package fraud

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/guildhall/guildhall/internal/game/ban"
	"github.com/guildhall/guildhall/internal/game/profile"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/clock"
	"github.com/guildhall/guildhall/internal/platform/fault"
)

const (
	mostFindings     = 20
	maxEquationBytes = 500
)

// Action is what a rule does when it is broken, besides opening a case.
type Action string

// The actions.
const (
	Log   Action = "log"
	Alert Action = "alert"
	Ban   Action = "ban"
)

// Rule is a setting of the kind fraud-rule.
type Rule struct {
	Ceilings  []Ceiling      `json:"ceilings,omitzero" maxItems:"2000"`
	Equations []string       `json:"equations,omitzero" maxItems:"50" doc:"Each must hold, such as gold == earned - spent, or bag.potion <= level * 10."`
	Action    Action         `json:"action,omitzero" enum:"log,alert,ban" doc:"Each opens a case. alert also tells the operator channels, and ban does both and bans."`
	BanLevel  ban.Level      `json:"banLevel,omitzero" enum:"mute,hidden,blocked"`
	BanFor    clock.Duration `json:"banFor,omitzero" doc:"For good, unless set."`
	BanReason string         `json:"banReason" required:"false" maxLength:"1000" doc:"The player is shown this."`

	limits    []limits
	equations []*equation
	fields    []string // Those that either names.
}

// Ceiling is the most that a player can honestly have.
type Ceiling struct {
	Field string  `json:"field" maxLength:"64" doc:"A number, or counts, of the profile."`
	Item  string  `json:"item,omitzero" maxLength:"128" doc:"One item of the counts, in quotes if it is a number. Without it, each item that has no ceiling of its own."`
	Max   float64 `json:"max"`
}

// limits is the ceilings of one field, by item. That of the field itself is under "".
type limits struct {
	field  string
	byItem map[string]limit
}

type limit struct {
	text  string
	value float64
}

// exceededBy parses exactly only what a float cannot tell from the limit.
func (l limit) exceededBy(amount gjson.Result) bool {
	if l.text == "" || amount.Type != gjson.Number {
		return false
	}
	return amount.Num > l.value || amount.Num == l.value && decimal(amount.Raw).Cmp(decimal(l.text)) > 0
}

// Finding is one thing in a profile that should be true and is not.
type Finding struct {
	Expected string `json:"expected"`
	Found    string `json:"found"`
}

func prepare(_ string, r *Rule) error {
	if len(r.Ceilings)+len(r.Equations) == 0 {
		return fault.Field("ceilings", "expected at least one ceiling or equation")
	}
	for i, ceiling := range r.Ceilings {
		n := slices.IndexFunc(r.limits, func(l limits) bool { return l.field == ceiling.Field })
		if n < 0 {
			n, r.limits = len(r.limits), append(r.limits, limits{ceiling.Field, map[string]limit{}})
		}
		if _, twice := r.limits[n].byItem[ceiling.Item]; twice {
			return fault.Field(fault.Item("ceilings", i), "has a ceiling already")
		}
		r.limits[n].byItem[ceiling.Item] = limit{strconv.FormatFloat(ceiling.Max, 'f', -1, 64), ceiling.Max}
	}
	for i, text := range r.Equations {
		if len(text) > maxEquationBytes {
			return fault.Field(fault.Item("equations", i), "expected at most %d bytes", maxEquationBytes)
		}
		parsed, err := parseEquation(text)
		if err != nil {
			return fault.Field(fault.Item("equations", i), "%v", err)
		}
		r.equations = append(r.equations, parsed)
		r.fields = append(r.fields, batch.Column(parsed.operands, func(o operand) string { return o.field })...)
	}
	r.fields = batch.Distinct(append(r.fields, batch.Column(r.limits, func(l limits) string { return l.field })...))
	return nil
}

// refersTo checks that each field is extracted, and in the form that the rule takes it in.
func (r *Rule) refersTo(extraction *profile.Extraction) error {
	check := func(at, name string, types ...profile.Type) error {
		if field := extraction.Field(name); field == nil {
			return fault.Field(at, "the setting %s/default has no field named %s", profile.Kind, name)
		} else if !slices.Contains(types, field.Type) {
			return fault.Field(at, "needs a field of the type %s, and %s is of the type %s", types[0], name, field.Type)
		}
		return nil
	}
	var problems []error
	for i, ceiling := range r.Ceilings {
		if at := fault.Item("ceilings", i) + ".field"; ceiling.Item == "" {
			problems = append(problems, check(at, ceiling.Field, profile.Number, profile.Counts))
		} else {
			problems = append(problems, check(at, ceiling.Field, profile.Counts))
		}
	}
	for i, e := range r.equations {
		for _, o := range e.operands {
			if o.item == nil {
				problems = append(problems, check(fault.Item("equations", i), o.field, profile.Number))
			} else {
				problems = append(problems, check(fault.Item("equations", i), o.field, profile.Counts))
			}
		}
	}
	return cmp.Or(problems...)
}
