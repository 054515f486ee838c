package slack

import (
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/guildhall/guildhall/internal/provider"
)

// Slack's limits, in characters.
const (
	maxHeader        = 150
	maxSection       = 3000
	maxField         = 2000
	fieldsPerSection = 10
	// allFields is our own: Slack also refuses blocks that are long together, at a size it does not state.
	allFields = 8000
)

type message struct {
	// Text is what notifications show.
	Text        string  `json:"text"`
	Markdown    bool    `json:"mrkdwn"`
	UnfurlLinks bool    `json:"unfurl_links"`
	UnfurlMedia bool    `json:"unfurl_media"`
	Blocks      []block `json:"blocks"`
}

type block struct {
	Type   string `json:"type"`
	Text   text   `json:"text,omitzero"`
	Fields []text `json:"fields,omitzero"`
}

type text struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	Emoji    *bool  `json:"emoji,omitzero"`
	Verbatim bool   `json:"verbatim,omitzero"`
}

func render(card provider.Card) message {
	title := plain(sign(card.Level)+" "+card.Title, maxHeader)
	blocks := []block{{Type: "header", Text: title}}
	if body := plain(card.Text, maxSection); body.Text != "" {
		blocks = append(blocks, block{Type: "section", Text: body})
	}
	lines := card.FieldLines()
	for group := range slices.Chunk(lines, fieldsPerSection) {
		section := block{Type: "section"}
		for _, line := range group {
			section.Fields = append(section.Fields, plain(line, min(maxField, allFields/len(lines))))
		}
		blocks = append(blocks, section)
	}
	// Not a button: Slack reports each click to the app, and shows a warning when nothing answers.
	if link := escape(card.WebLink()); link != "" && len(link)+len("<>") <= maxSection {
		blocks = append(blocks, block{Type: "section", Text: text{Type: "mrkdwn", Text: "<" + link + ">", Verbatim: true}})
	}
	return message{Text: title.Text, Blocks: blocks}
}

func sign(level provider.Level) string {
	switch level {
	case provider.Alert:
		return "🔴"
	case provider.Warning:
		return "🟠"
	default:
		return "🔵"
	}
}

func plain(content string, limit int) text {
	return text{Type: "plain_text", Text: escape(provider.Fit(content, limit, escapedSize)), Emoji: new(false)}
}

// escape replaces exactly the characters that Slack decodes; it would show any other entity as typed.
func escape(content string) string {
	return strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(content)
}

// escapedSize takes the strictest reading of a "character", since Slack does not define it.
func escapedSize(r rune) int {
	switch r {
	case '&':
		return len("&amp;")
	case '<', '>':
		return len("&lt;")
	default:
		return utf16.RuneLen(r)
	}
}
