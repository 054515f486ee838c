package profile

import (
	"cmp"

	"github.com/guildhall/guildhall/internal/platform/expr"
	"github.com/guildhall/guildhall/internal/platform/fault"
)

// Type is the form in which a field is kept.
type Type string

// The types.
const (
	Number Type = "number"
	Text   Type = "text"
	Time   Type = "time"
	Counts Type = "counts"
	JSON   Type = "json"
)

// The fields that the server acts on.
const (
	LevelField = "level"
	VIPField   = "vipExpiresAt"
)

// Extraction is the setting extraction/default.
type Extraction struct {
	Fields []Field `json:"fields,omitzero" maxItems:"64"`

	byKey  map[string]*node
	byName map[string]*Field
}

// Field says where in a player's saves one field of the profile is.
type Field struct {
	Name      string `json:"name" maxLength:"64" doc:"A change of level is an event, and a vipExpiresAt in the future makes a VIP."`
	Key       string `json:"key" minLength:"1" maxLength:"128" doc:"The save that holds it."`
	Path      string `json:"path,omitzero" maxLength:"256" doc:"Such as hero.level or slots[0].gold. It leads into strings that hold JSON too. Empty for the whole value."`
	Type      Type   `json:"type,omitzero" enum:"number,text,time,counts,json" doc:"number unless set. counts is an amount for each item."`
	ItemKey   string `json:"itemKey,omitzero" maxLength:"64" doc:"For counts that are saved as objects: the member that names the item, id unless set."`
	AmountKey string `json:"amountKey,omitzero" maxLength:"64" doc:"And the one that holds its amount, count unless set."`
	Announce  bool   `json:"announce,omitzero" doc:"Whether each change is an event."`

	position int
}

func prepare(_ string, e *Extraction) error {
	e.byKey, e.byName = map[string]*node{}, map[string]*Field{}
	for i := range e.Fields {
		field, at := &e.Fields[i], fault.Item("fields", i)
		required := map[string]Type{LevelField: Number, VIPField: Time}[field.Name]
		field.Type = cmp.Or(field.Type, required, Number)
		steps, err := parsePath(field.Path)
		switch {
		case err != nil:
			return fault.Field(at+".path", "%v", err)
		case expr.CheckName(field.Name) != nil:
			return fault.Under(at+".name", expr.CheckName(field.Name))
		case e.byName[field.Name] != nil:
			return fault.Field(at+".name", "%s is listed twice", field.Name)
		case required != "" && field.Type != required:
			return fault.Field(at+".type", "%s must be a %s", field.Name, required)
		case field.Type != Counts && field.ItemKey+field.AmountKey != "":
			return fault.Field(at+".type", "expected counts, since it has an itemKey or an amountKey")
		}
		e.byName[field.Name], field.position = field, i
		if e.byKey[field.Key] == nil {
			e.byKey[field.Key] = new(node)
		}
		e.byKey[field.Key].add(steps, field)
	}
	return nil
}

// Field returns the named field, or nil.
func (e *Extraction) Field(name string) *Field { return e.byName[name] }
