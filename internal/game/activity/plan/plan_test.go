package plan

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/platform/batch"
)

// However often a plan is made, the cycles that come to pass are those of the first, and no two of an activity overlap.
func TestAPlanDoesNotDependOnWhenItIsMade(t *testing.T) {
	origin, names := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC), []string{"a", "b", "c", ""}
	for seed := range uint64(300) {
		random, timings := rand.New(rand.NewPCG(seed, 7)), map[string]*Timing{}
		hours := func(most int) time.Duration { return time.Duration(random.IntN(most)) * time.Hour }
		for _, name := range names[:3] {
			timings[name] = &Timing{Length: hours(9) + 4*time.Hour, Gap: hours(3), MaxCycles: random.Int64N(4), Next: names[random.IntN(4)]}
			if random.IntN(2) == 0 {
				timings[name].StartsAt = new(origin.Add(hours(20)))
			}
		}
		end := origin.Add(45 * time.Hour)
		late := func(w Window) bool { return w.StartsAt.After(end) }
		want, err := Cycles(timings, map[string]Started{}, origin.Add(-time.Hour))
		require.NoError(t, err)

		var got []Window
		last := map[string]Started{}
		for now := origin.Add(-time.Hour); !now.After(end); now = now.Add(time.Hour) {
			ahead, err := Cycles(timings, last, now)
			require.NoError(t, err)
			for _, w := range slices.DeleteFunc(ahead, func(w Window) bool { return w.StartsAt.After(now) }) {
				require.False(t, w.StartsAt.Before(last[w.Activity].EndsAt), "seed %d", seed)
				got, last[w.Activity] = append(got, w), Started{w, w.EndsAt}
			}
		}
		require.ElementsMatch(t, lines(slices.DeleteFunc(want, late)), lines(got), "seed %d", seed)
	}
}

func lines(windows []Window) []string {
	return batch.Column(windows, func(w Window) string { return fmt.Sprint(w.Activity, w.Cycle, w.Round, w.StartsAt.Format(" 2 15h")) })
}
