package page_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/platform/page"
)

func TestCutGivesACursorOnlyIfMoreFollows(t *testing.T) {
	t.Parallel()
	itself := func(row int64) int64 { return row }
	rows, next := page.Cut([]int64{1, 1<<53 + 1, math.MaxInt64}, 2, itself)
	assert.Equal(t, []int64{1, 1<<53 + 1}, rows)
	position, err := page.Position(page.Request{Cursor: next}, int64(-1))
	require.NoError(t, err)
	assert.Equal(t, rows[1], position)

	_, next = page.Cut(rows, 2, itself)
	assert.Empty(t, next)
	position, err = page.Position(page.Request{}, int64(-1))
	require.NoError(t, err)
	assert.Equal(t, int64(-1), position)
}

func TestMadeUpCursorsAreRefused(t *testing.T) {
	t.Parallel()
	for _, cursor := range []string{"!", "Ig", page.Cursor(1), page.Cursor("a\x00")} {
		_, err := page.Position(page.Request{Cursor: cursor}, "")
		assert.Equal(t, page.BadCursor(), err, cursor)
	}
}
