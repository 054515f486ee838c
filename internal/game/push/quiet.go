package push

import (
	"time"

	"github.com/guildhall/guildhall/internal/platform/clock"
)

// QuietHours is a part of each day, in the time zone of the player's latest device, or else the game's.
type QuietHours struct {
	From  string `json:"from" pattern:"^([01][0-9]|2[0-3]):[0-5][0-9]$" patternDescription:"a time of day, such as 22:00"`
	Until string `json:"until" pattern:"^([01][0-9]|2[0-3]):[0-5][0-9]$" patternDescription:"a time of day, such as 08:00"`
}

// Release returns when a push that is due now may go. It asks schedules, which know what becomes
// of a time of day when clocks change.
func (q *QuietHours) Release(now time.Time, zone *time.Location) time.Time {
	start, end := daily(q.From, zone).Next(now), daily(q.Until, zone).Next(now)
	// They are one instant where clocks skip both, and then nothing changes at it.
	if end.Before(start) || end.Equal(start) && q.Until < q.From {
		return end
	}
	return now
}

func daily(timeOfDay string, zone *time.Location) clock.Schedule {
	schedule, _ := clock.ParseSchedule(timeOfDay[3:]+" "+timeOfDay[:2]+" * * *", zone) // The pattern admits nothing else.
	return schedule
}
