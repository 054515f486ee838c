package clock

import (
	"errors"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // Zones must not depend on what the host has installed.

	"github.com/netresearch/go-cron"
)

// Schedule is a cron expression read in a named zone.
type Schedule struct{ spec *cron.SpecSchedule }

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
	spec.Location = zone
	spec.MaxSearchYears = 9 // Two leap days can lie eight years apart.
	if spec.Next(time.Unix(0, 0)).IsZero() {
		return Schedule{}, errors.New("this cron expression names a date that never comes")
	}
	return Schedule{&spec}, nil
}

// Next returns the first boundary after t.
func (s Schedule) Next(t time.Time) time.Time { return s.spec.Next(t).UTC() }

// Last returns the latest boundary at or before t.
func (s Schedule) Last(t time.Time) time.Time {
	// Prev and Next can disagree where clocks change, so Prev only gives a place to walk from.
	last := s.Next(s.spec.Prev(s.spec.Prev(t)).Add(-3 * time.Hour))
	for next := s.Next(last); !next.After(t); next = s.Next(next) {
		last = next
	}
	return last
}
