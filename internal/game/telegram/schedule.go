package telegram

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/ops/settings"
	"github.com/guildhall/guildhall/internal/platform/clock"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

// Schedule is a setting of the kind telegram-message.
type Schedule struct {
	Template string         `json:"template" minLength:"1" maxLength:"64" doc:"The name of a template. Its only placeholders can be the player's own."`
	Slots    []Slot         `json:"slots" minItems:"1" maxItems:"24" doc:"When it is sent."`
	Timezone string         `json:"timezone,omitzero" maxLength:"64" doc:"The IANA zone in which the slots are read. UTC, unless given."`
	MaxDelay clock.Duration `json:"maxDelay" required:"false" doc:"A slot is given up if sending cannot begin, or stands still, for this long."`

	times []clock.Schedule
}

// Slot is a time of day, on every day or on some days of the week.
type Slot struct {
	At   string   `json:"at" maxLength:"5" doc:"Such as 18:30."`
	Days []string `json:"days,omitzero" maxItems:"7" enum:"mon,tue,wed,thu,fri,sat,sun" doc:"Every day, unless given."`
}

func (s *Service) declareSchedules() {
	s.schedules = settings.Declare(s.frame.Settings, settings.Spec[Schedule]{
		Kind: "telegram-message", Summary: "A message that the Telegram bot sends on daily or weekly slots",
		WhenPaused: "It is not sent. A slot that waits for longer than its maxDelay is given up.",
		Default:    Schedule{MaxDelay: clock.Duration(time.Hour)}, Prepare: prepare, Changed: s.changed,
		Refers: func(schedule *Schedule, all *settings.Snapshot) error {
			return fault.Under("template", s.templates.Check(all, schedule.Template, func(string) bool { return false }))
		},
	})
}

func prepare(_ string, schedule *Schedule) error {
	zone, err := clock.Zone(schedule.Timezone)
	if err != nil {
		return fault.Field("timezone", "%v", err)
	}
	if delay := time.Duration(schedule.MaxDelay); delay < 5*time.Minute || delay > day {
		return fault.Field("maxDelay", "expected between 5m and 24h")
	}
	schedule.times = make([]clock.Schedule, len(schedule.Slots))
	for i, slot := range schedule.Slots {
		at, err := time.Parse("15:04", slot.At)
		if err != nil {
			return fault.Field(fault.Item("slots", i)+".at", "expected a time from 00:00 to 23:59")
		}
		cron := fmt.Sprintf("%d %d * * %s", at.Minute(), at.Hour(), cmp.Or(strings.Join(slot.Days, ","), "*"))
		if schedule.times[i], err = clock.ParseSchedule(cron, zone); err != nil {
			return fault.Field(fault.Item("slots", i)+".days", "expected days such as mon and sat")
		}
	}
	return nil
}

func (schedule *Schedule) latestSlot(now time.Time) (latest time.Time) {
	for _, times := range schedule.times {
		if slot := times.Last(now); slot.After(latest) {
			latest = slot
		}
	}
	return latest
}

// changed has a setting count from now, once the former one has had a slot that was already due.
func (s *Service) changed(ctx context.Context, tx *pg.Tx, name string, before, after *Schedule) error {
	q := db.New(tx)
	if before != nil && after != nil && s.bot != nil {
		if err := s.openLatest(ctx, q, name, before); err != nil {
			return err
		}
	}
	return q.TelegramScheduleRestart(ctx, db.TelegramScheduleRestartParams{Name: name, Now: s.frame.Clock.Now()})
}

// openLatest passes over earlier slots, so that an outage is never followed by a burst.
func (s *Service) openLatest(ctx context.Context, q *db.Queries, name string, schedule *Schedule) error {
	slot := schedule.latestSlot(s.frame.Clock.Now())
	if err := q.TelegramBroadcastOpen(ctx, db.TelegramBroadcastOpenParams{Schedule: name, Slot: slot, Template: schedule.Template}); err != nil {
		return fmt.Errorf("open the latest slot of %s: %w", name, err)
	}
	return nil
}
