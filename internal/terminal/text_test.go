package terminal

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/transform"
)

func TestColumnsAlignByWidthOnScreen(t *testing.T) {
	t.Parallel()
	var (
		lines grid
		out   strings.Builder
	)
	lines.add("勇者🔥", "a")
	lines.add("e\u0301", "b")
	lines.add("", "")
	require.NoError(t, lines.flush(&out))
	assert.Equal(t, "勇者🔥  a\ne\u0301       b\n\n", out.String())
}

func TestALongCellIsCutBetweenCharacters(t *testing.T) {
	t.Parallel()
	assert.Equal(t, strings.Repeat("勇", 30), shorten(strings.Repeat("勇", 30)))
	assert.Equal(t, strings.Repeat("勇", 29)+"…", shorten(strings.Repeat("勇", 31)))
}

func TestADownloadCannotSteerTheScreen(t *testing.T) {
	t.Parallel()
	shown, _, err := transform.String(harmless(), "a\t\x1b[2J\u202e\x9b勇\r\n")
	require.NoError(t, err)
	assert.Equal(t, "a\t\ufffd[2J\ufffd\ufffd勇\n", shown)
}
