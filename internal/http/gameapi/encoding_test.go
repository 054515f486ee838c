package gameapi

import (
	"math"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/game/leaderboard"
	"github.com/guildhall/guildhall/internal/game/save"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/id"
)

func reflected[T any](t *testing.T, value T) string {
	t.Helper()
	encoded, err := json.Marshal(value)
	require.NoError(t, err)
	return string(encoded)
}

func TestBoardsAreEncodedAsTheirDocumentedTypes(t *testing.T) {
	t.Parallel()
	start := time.Date(2027, 1, 2, 3, 4, 5, 6000, time.UTC)
	entries := []leaderboard.Standing{
		{Rank: 1, Player: id.New(), Nickname: "\"\\<真>😀\u2028", Score: math.MaxInt64},
		{Rank: 2, Player: id.New(), Score: math.MinInt64},
	}
	for _, p := range []*leaderboard.Page{
		{Period: leaderboard.Period{ID: 1, StartsAt: start}},
		{Period: leaderboard.Period{ID: 2, StartsAt: start, EndsAt: new(start.Add(time.Hour))}, Entries: entries, Next: "n", Prev: "p"},
	} {
		standings := batch.Column(p.Entries, func(s leaderboard.Standing) Standing { return Standing{s.Rank, s.Player, s.Nickname, s.Score} })
		assert.Equal(t, reflected(t, Standings{periodOf(p.Period), standings, p.Next, p.Prev}), string(encodeStandings(p)))

		own := leaderboard.Neighbourhood{Period: p.Period, Own: entries[1], Entries: p.Entries}
		assert.Equal(t, reflected(t, OwnStanding{OwnScore{math.MinInt64, 2}, periodOf(p.Period), standings}), string(encodeOwnStanding(own)))
	}
}

func TestSavesAreEncodedAsTheirDocumentedType(t *testing.T) {
	t.Parallel()
	values := []save.Saved{
		{Key: `"a" 真`, Value: []byte(`{"a b": [1, "c\\", "\" d", null], "e": {}}`), Timestamp: 1, Version: 2},
		{Key: "b", Value: []byte(`" "`), Timestamp: math.MaxInt64, Version: 1, Restored: true},
	}
	entries := batch.Column(values, func(v save.Saved) Save { return Save{v.Key, v.Value, v.Timestamp, v.Version, v.Restored} })
	assert.Equal(t, reflected(t, Saves{entries, "n"}), string(encodeSaves(values, "n")))
	assert.Equal(t, reflected(t, Saves{}), string(encodeSaves(nil, "")))
}
