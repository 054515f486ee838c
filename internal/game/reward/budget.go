package reward

import (
	"time"

	"github.com/guildhall/guildhall/internal/game/target"
	"github.com/guildhall/guildhall/internal/platform/clock"
)

const hoursADay = 24

// Budget limits what a rule grants of one resource in a game day, to all players together.
type Budget struct {
	Resource       string  `json:"resource" maxLength:"64" format:"resource"`
	PerDay         int64   `json:"perDay" minimum:"1" maximum:"1000000000000000000"`
	SafetyFactor   float64 `json:"safetyFactor,omitzero" default:"1.5" minimum:"1" maximum:"1000" doc:"Each hour releases perDay ÷ (24 × this). The rest is a reserve for peaks."`
	Fallback       int64   `json:"fallback,omitzero" minimum:"1" maximum:"1000000000000000" doc:"The smaller amount that players get past the budget."`
	FallbackPerDay int64   `json:"fallbackPerDay,omitzero" minimum:"1" maximum:"1000000000000000000" doc:"The most for all fallbacks of a day together."`
}

func (r *Rule) budget(resource string) *Budget {
	for i := range r.Budgets {
		if r.Budgets[i].Resource == resource {
			return &r.Budgets[i]
		}
	}
	return nil
}

// allowed is the reserve and the buckets of the hours so far. What an hour leaves is there for the next.
func (b *Budget) allowed(hour int32) int64 {
	bucket := min(int64(float64(b.PerDay)/(hoursADay*b.SafetyFactor)), b.PerDay/hoursADay)
	return b.PerDay - int64(hoursADay-1-hour)*bucket
}

// hourOf counts from the start of the game day. Where a day has 25 hours, its last two are one.
func hourOf(s *target.Subject) int32 {
	return int32(min(s.At.Sub(clock.DayStart(s.Day(), s.Zone()))/time.Hour, hoursADay-1))
}
