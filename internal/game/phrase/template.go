package phrase

import (
	"slices"

	"github.com/guildhall/guildhall/internal/platform/fault"
)

// Template is a setting: one scenario in every language.
type Template struct {
	Texts []Translation `json:"texts" minItems:"1" maxItems:"100" doc:"One for each language. The one in en is for everyone else."`

	languages languages
	// needs is the placeholders whose values the sender supplies.
	needs []string
}

// Translation is a scenario in one language.
type Translation struct {
	Language string `json:"language" maxLength:"35" doc:"Such as en, pt, pt-BR or zh-Hant."`
	Title    string `json:"title,omitzero" maxLength:"200"`
	Body     string `json:"body" minLength:"1" maxLength:"2000" doc:"Plain text, with placeholders such as {player.nickname}. Write {{ and }} for braces."`

	title, body pattern
}

func prepare(_ string, template *Template) (err error) {
	for i := range template.Texts {
		if err := template.Texts[i].compile(); err != nil {
			return fault.Under(fault.Item("texts", i), err)
		}
	}
	if template.languages, err = newLanguages(template.Texts); err != nil {
		return err
	}
	english := template.languages.english
	template.needs = slices.Concat(english.title.needs(), english.body.needs())
	for i, text := range template.Texts {
		if err := template.covers(text.title); err != nil {
			return fault.Under(fault.Item("texts", i)+".title", err)
		}
		if err := template.covers(text.body); err != nil {
			return fault.Under(fault.Item("texts", i)+".body", err)
		}
	}
	return nil
}

func (t *Translation) compile() (err error) {
	if t.title, err = parsePattern(t.Title); err != nil {
		return fault.Under("title", err)
	}
	t.body, err = parsePattern(t.Body)
	return fault.Under("body", err)
}

// covers refuses a translated or mistyped placeholder, which would fail for one language's players alone.
func (t *Template) covers(p pattern) error {
	for _, name := range p.needs() {
		if !slices.Contains(t.needs, name) {
			return fault.Field("", "{%s} is not in the English text", name)
		}
	}
	return nil
}
