package console

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/guildhall/guildhall/internal/platform/input"
)

const diffContext = 4

// diffLine is one line of a comparison. Its class is added, removed, gap or nothing.
type diffLine struct{ class, text string }

func asYAML(value input.Raw) string {
	if value == nil || string(value) == "null" {
		return ""
	}
	text, _ := input.ToYAML(value) // It is JSON that the server wrote.
	return string(text)
}

// diff compares two values as YAML, where nil is none.
func diff(before, after input.Raw) (lines []diffLine) {
	from, to := asYAML(before), asYAML(after)
	unified, _ := udiff.ToUnifiedDiff("", "", from, udiff.Lines(from, to), diffContext)
	for i, hunk := range unified.Hunks {
		if i > 0 {
			lines = append(lines, diffLine{"gap", "⋯"})
		}
		for _, line := range hunk.Lines {
			class := map[udiff.OpKind]string{udiff.Insert: "added", udiff.Delete: "removed"}[line.Kind]
			lines = append(lines, diffLine{class, strings.TrimSuffix(line.Content, "\n")})
		}
	}
	return lines
}
