package fraud

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/guildhall/guildhall/internal/game/profile"
	"github.com/guildhall/guildhall/internal/platform/batch"
)

// verdict is what a rule finds in the fields that one request wrote.
type verdict struct {
	findings []Finding
	// proven is false while an honest client can explain them all.
	proven bool
}

func (v *verdict) add(expected, found string, proven bool) {
	if v.proven = v.proven || proven; len(v.findings) < mostFindings {
		v.findings = append(v.findings, Finding{expected, found})
	}
}

func (r *Rule) check(fields profile.State) (v verdict) {
	for _, l := range r.limits {
		if fields.Fresh(l.field) {
			l.check(gjson.Parse(fields.Get(l.field)), &v)
		}
	}
	fresh, stale := func(o operand) bool { return fields.Fresh(o.field) }, func(o operand) bool { return !fields.Fresh(o.field) }
	for _, e := range r.equations {
		if slices.ContainsFunc(e.operands, fresh) && e.brokenBy(fields) {
			found := batch.Column(e.operands, func(o operand) string { return o.String() + " = " + o.text(fields) })
			// One of its keys may have been stale or restored, and so be from another moment.
			v.add(e.text, strings.Join(batch.Distinct(found), ", "), !slices.ContainsFunc(e.operands, stale))
		}
	}
	// A cheat could hide behind a field that cannot be read, but so does a client whose save has changed.
	for _, name := range r.fields {
		if fields.Unreadable(name) && fields.Fresh(name) {
			v.add(name+" to be readable", name+" in another form, or too large", false)
		}
	}
	return v
}

func (l limits) check(value gjson.Result, v *verdict) {
	general := l.byItem[""]
	if general.exceededBy(value) {
		v.add(l.field+" <= "+general.text, l.field+" = "+value.Raw, true)
	}
	if !value.IsObject() {
		return
	}
	value.ForEach(func(item, amount gjson.Result) bool {
		most, own := l.byItem[item.Str]
		if !own {
			most = general
		}
		if most.exceededBy(amount) {
			name := l.field + "." + item.Str
			v.add(name+" <= "+most.text, name+" = "+amount.Raw, true)
		}
		return true
	})
}
