package phrase

import (
	"math/rand"
	"strings"
	"testing"
	"testing/quick"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestADeviceGetsItsLanguageOrEnglish(t *testing.T) {
	var template Template
	for language := range strings.FieldsSeq("en-GB en pt pt-PT zh-Hans zh-Hant es es-419 he no ru id fil") {
		template.Texts = append(template.Texts, Translation{Language: language, Body: "Hello"})
	}
	require.NoError(t, prepare("", &template))
	for want, said := range map[string][]string{
		"en":      {"", "en", "en-US", "sv", "uk", "be", "und", "C", "Chinese", "???", "x-private"},
		"en-GB":   {"en_GB", "en-au"},
		"pt":      {"pt", "pt-BR", "pt-br", "pt_BR.UTF-8", "pt-BR,en;q=0.8"},
		"pt-PT":   {"pt-PT"},
		"zh-Hans": {"zh", "zh_CN", "zh-cn", "zh-hans", "zh-Hans-TW", "zh-SG", "zh_HK_#Hans", "zh-hk-#hans", "cmn"},
		"zh-Hant": {"zh-TW", "zh_HK", "zh-hant", "zh-Hant-CN", "zh_TW_#Hant", "zh__#Hant"},
		"es":      {"es", "es-ES"},
		"es-419":  {"es-MX"},
		"he":      {"iw_IL"},
		"id":      {"in_ID"},
		"no":      {"nb-NO", "no"},
		"fil":     {"tl"},
	} {
		for _, each := range said {
			assert.Equal(t, want, template.languages.choose(each).Language, each)
		}
	}
}

func TestAFaultyTemplateIsRefusedAtTheField(t *testing.T) {
	for want, text := range map[string]Translation{
		"texts[1].language: there is a text in en": {Language: "EN"},
		"texts[1].language: expected a language":   {Language: "German"},
		"texts[1].title: character 2 is a brace":   {Language: "de", Title: "Ä{ gift}"},
		"texts[1].body: {Geschenk} is not in":      {Language: "de", Body: "{player.nickname} {Geschenk}"},
		"texts[1].body: expected {player.nickname": {Language: "de", Body: "{player.name}"},
	} {
		require.ErrorContains(t, prepare("", &Template{Texts: []Translation{{Language: "en", Body: "{gift}"}, text}}), want)
	}
	assert.ErrorContains(t, prepare("", &Template{Texts: []Translation{{Language: "en-US"}}}), "texts: expected a text in en")
}

func TestTextAndValuesComeOutAsTheyWentIn(t *testing.T) {
	parts := []string{"{", "}", "{a}", "{b}", "%s", "<b>", "龍", " "}
	spell := func(picks []uint8) (text string) {
		for _, pick := range picks[:len(picks)%6] {
			text += parts[int(pick)%len(parts)]
		}
		return text
	}
	escape := strings.NewReplacer("{", "{{", "}", "}}").Replace
	require.NoError(t, quick.Check(func(before, value, after []uint8) bool {
		p, err := parsePattern(escape(spell(before)) + "{a}" + escape(spell(after)))
		require.NoError(t, err)
		filled, err := p.fill(Values{"a": spell(value), "b": "never"})
		return err == nil && filled == spell(before)+spell(value)+spell(after)
	}, &quick.Config{MaxCount: 2000, Rand: rand.New(rand.NewSource(1))}))
}
