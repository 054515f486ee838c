package clock

import (
	"errors"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // Zones must not depend on what the host has installed.

	"github.com/netresearch/go-cron"
)

// Schedule is a cron expression read in a named zone. Where clocks change, a time that is skipped
// comes at the moment of the change, and one that is repeated counts only the first time.
//
// The library sees only wall times, written as UTC. Given a zone, it drops or doubles boundaries
// around a change of clocks, depending on where the search starts.
type Schedule struct {
	spec *cron.SpecSchedule
	zone *time.Location
}

// Zone returns the IANA zone of the given name, or UTC for none.
func Zone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || name == "Local" {
		return nil, fmt.Errorf(`%q is not a time zone; use a name such as "UTC" or "Asia/Shanghai"`, name)
	}
	return zone, nil
}

// ParseSchedule reads five cron fields, or a name such as @weekly.
func ParseSchedule(expression string, zone *time.Location) (Schedule, error) {
	if strings.Contains(expression, "TZ=") {
		return Schedule{}, errors.New("name the zone in its own field, not in the cron expression")
	}
	parser := cron.MustNewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor | cron.DowOrDom)
	parsed, err := parser.Parse(strings.TrimSpace(expression))
	if err != nil {
		return Schedule{}, fmt.Errorf(`expected a cron expression such as "0 0 * * 1": %w`, err)
	}
	shared, ok := parsed.(*cron.SpecSchedule)
	if !ok {
		return Schedule{}, errors.New(`expected calendar times such as "0 0 * * 1", not an interval`)
	}
	spec := *shared
	spec.Location = time.UTC
	spec.MaxSearchYears = 9 // Two leap days can lie eight years apart.
	if spec.Next(time.Unix(0, 0)).IsZero() {
		return Schedule{}, errors.New("this cron expression names a date that never comes")
	}
	return Schedule{&spec, zone}, nil
}

// Next returns the first boundary after t.
func (s Schedule) Next(t time.Time) time.Time { return s.instant(s.spec.Next(s.reached(t))) }

// Last returns the latest boundary at or before t.
func (s Schedule) Last(t time.Time) time.Time {
	return s.instant(s.spec.Prev(s.reached(t).Truncate(time.Minute).Add(time.Second)))
}

// reached returns the latest wall time that clocks have shown by t. It stands still while an hour repeats.
func (s Schedule) reached(t time.Time) time.Time {
	changed, _ := t.In(s.zone).ZoneBounds()
	now, beforeChange := s.wall(t), s.wall(changed.Add(-time.Nanosecond))
	if beforeChange.After(now) {
		return beforeChange
	}
	return now
}

// instant returns when clocks first reach a wall time.
func (s Schedule) instant(wall time.Time) time.Time {
	const day = 24 * time.Hour
	byOldOffset, byNewOffset := wall.Add(-s.offset(wall.Add(-day))), wall.Add(-s.offset(wall.Add(day)))
	switch {
	case s.wall(byOldOffset).Equal(wall):
		return byOldOffset
	case s.wall(byNewOffset).Equal(wall):
		return byNewOffset
	default:
		changed, _ := byOldOffset.In(s.zone).ZoneBounds()
		return changed.UTC()
	}
}

func (s Schedule) wall(t time.Time) time.Time { return t.UTC().Add(s.offset(t)) }

func (s Schedule) offset(t time.Time) time.Duration {
	_, seconds := t.In(s.zone).Zone()
	return time.Duration(seconds) * time.Second
}
