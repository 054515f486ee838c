package phrase

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/language"

	"github.com/guildhall/guildhall/internal/platform/fault"
)

// canonical makes one language of two names, such as iw and he, or cmn and zh.
const canonical = language.Deprecated | language.Legacy | language.Macro

// javaLocale is how Android prints a locale that has a script: zh_HK_#Hans.
var javaLocale = regexp.MustCompile(`^(\w+)-(\w*)-#([A-Za-z]{4})\b`)

// languages finds the text for a device's language. It never offers a neighbour's language, as a
// single matcher would.
type languages struct {
	english  *Translation
	variants map[language.Base]*variants
}

// variants is the texts of one language, such as pt and pt-PT.
type variants struct {
	tags    []language.Tag
	texts   []*Translation
	matcher language.Matcher
}

func newLanguages(texts []Translation) (languages, error) {
	l := languages{variants: map[language.Base]*variants{}}
	for i := range texts {
		field := fault.Item("texts", i) + ".language"
		tag, err := canonical.Parse(texts[i].Language)
		if err != nil || tag.IsRoot() {
			return l, fault.Field(field, "expected a language such as en, pt-BR or zh-Hant")
		}
		base := baseOf(tag)
		if l.variants[base] == nil {
			l.variants[base] = new(variants)
		}
		v := l.variants[base]
		if slices.Contains(v.tags, tag) {
			return l, fault.Field(field, "there is a text in %s already", tag)
		}
		v.tags, v.texts = append(v.tags, tag), append(v.texts, &texts[i])
		v.matcher = language.NewMatcher(v.tags)
		if tag == language.English {
			l.english = &texts[i]
		}
	}
	if l.english == nil {
		return l, fault.Field("texts", "expected a text in en, for players of any other language")
	}
	return l, nil
}

func (l languages) choose(said string) *Translation {
	tag := parseLocale(said)
	v := l.variants[baseOf(tag)]
	if v == nil || tag.IsRoot() {
		return l.english
	}
	_, i, _ := v.matcher.Match(tag)
	return v.texts[i]
}

// parseLocale reads as much as it can of what a device calls its language.
func parseLocale(said string) language.Tag {
	if end := strings.IndexAny(said, ".@,;"); end >= 0 { // As in pt_BR.UTF-8, or in a browser's list.
		said = said[:end]
	}
	said = strings.ReplaceAll(said, "_", "-")
	if parts := javaLocale.FindStringSubmatch(said); parts != nil {
		said = strings.TrimSuffix(parts[1]+"-"+parts[3]+"-"+parts[2], "-")
	}
	tag, _ := canonical.Parse(said)
	return tag
}

func baseOf(tag language.Tag) language.Base {
	base, _ := tag.Base()
	if base.String() == "nb" { // Devices say nb, and translators no.
		return language.MustParseBase("no")
	}
	return base
}
