package phrase

import (
	"context"
	"net/http"

	"github.com/guildhall/guildhall/internal/ops/action"
	"github.com/guildhall/guildhall/internal/ops/staff"
)

// NamedValue is a value for a placeholder, as operators write one.
type NamedValue struct {
	Name  string `json:"name" minLength:"1" maxLength:"64"`
	Value string `json:"value" maxLength:"500"`
}

// ValuesOf returns the values by name.
func ValuesOf(list []NamedValue) Values {
	values := make(Values, len(list))
	for _, named := range list {
		values[named.Name] = named.Value
	}
	return values
}

type templatePreview struct {
	Scenario string       `json:"scenario" maxLength:"64" doc:"The name of a template."`
	Language string       `json:"language,omitzero" maxLength:"35" doc:"As a device would give it, such as zh_TW."`
	Values   []NamedValue `json:"values,omitzero" maxItems:"50" doc:"For its placeholders."`
}

func (t *Templates) declarePreview(actions *action.Registry) {
	action.Declare(actions, action.Spec{
		Name: "templates.preview", Summary: "See a template as a player would", Method: http.MethodPost, Path: "/template-previews",
		Roles: staff.Readers(), Preview: true,
	}, func(_ context.Context, _ *action.Call, in *templatePreview) (Message, error) {
		return t.Render(in.Scenario, in.Language, Reader{Nickname: "Ada"}.With(ValuesOf(in.Values)))
	})
}
