package clock_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/platform/clock"
)

func TestTimesAreReadAsPeopleTypeThem(t *testing.T) {
	t.Parallel()
	zone, err := clock.Zone("America/New_York")
	require.NoError(t, err)
	for _, text := range []string{
		"2027-07-01T12:00:00Z", " 2027-07-01 08:00 ", "2027-07-01T08:00:00.000", "2027-07-01  08:00:00", "2027-07-01T20:00+08:00",
		"2027-07-01T20:00:00 08:00", "2027-07-01 20:00:00 +08:00", "2027-07-01 20:00  08:00", "2027-07-01 05:00 -07:00",
	} {
		instant, err := clock.ParseTime(text, zone)
		require.NoError(t, err, text)
		assert.Equal(t, time.Date(2027, 7, 1, 12, 0, 0, 0, time.UTC), instant.UTC(), text)
	}
	for _, text := range []string{"", "2027-07-01", "01/07/2027 08:00", "2027-07-01 08:00 PM", "2027-02-29 08:00", "9999-12-31 23:00", "0000-01-01T00:00Z"} {
		_, err := clock.ParseTime(text, zone)
		require.ErrorContains(t, err, "expected a time", text)
	}
	_, err = clock.ParseTime("2027-03-14 02:30", zone)
	assert.ErrorContains(t, err, "skip that time")
}

func TestADayStartsWhereClocksSkipItsMidnight(t *testing.T) {
	t.Parallel()
	zone, err := clock.Zone("America/Havana")
	require.NoError(t, err)
	day := time.Date(2027, 3, 14, 0, 0, 0, 0, time.UTC)
	start := clock.DayStart(day, zone)
	assert.Equal(t, "01:00", start.In(zone).Format("15:04"))
	assert.Equal(t, []time.Time{day.AddDate(0, 0, -1), day}, []time.Time{clock.Day(start.Add(-1), zone), clock.Day(start, zone)})
}
