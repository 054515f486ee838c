package activity

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/input"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

const (
	mostKeys     = 64
	maxKeyBytes  = 64
	maxDataBytes = 8 << 10
)

// Write merges keys into a player's data.
type Write struct {
	Ref
	Data input.Raw
	// Timestamp is the client's clock, in Unix milliseconds.
	Timestamp int64

	values map[string]input.Raw
	// stamp is taken on arrival, so that of two in one batch the first wins a tie.
	stamp int64
}

// Written says what a write did.
type Written struct {
	Cycle int64
	// Applied is false if every key was stale.
	Applied    bool
	Stale      []string
	Milestones []string
}

// Write applies the keys that are newer than what is stored. Any error writes nothing.
func (s *Service) Write(ctx context.Context, w Write) (Written, error) {
	if input.CheckName(w.Activity) != nil {
		return Written{}, notFound()
	}
	if err := cmp.Or(s.templates.Running(w.Activity), s.with.Saves.CheckTimestamp(w.Timestamp), fault.Under("data", w.parse())); err != nil {
		return Written{}, err
	}
	w.stamp = s.frame.Clock.Stamp()
	written, err := s.writes.Do(ctx, w)
	if err == nil {
		s.deeds.WithLabelValues(map[bool]string{true: "written", false: "stale"}[written.Applied]).Inc()
	}
	return written, err
}

func (w *Write) parse() error {
	if err := input.CheckValue(w.Data, maxDataBytes); err != nil {
		return err
	}
	if json.Unmarshal(w.Data, &w.values) != nil || len(w.values) == 0 {
		return fault.Field("", "expected an object with at least one key, and each key once")
	}
	for key := range w.values {
		if key == likesField {
			return fault.Field(key, "is counted by the server, and cannot be written")
		} else if key == "" || len(key) > maxKeyBytes {
			return fault.Field("", "a key has 1 to %d bytes", maxKeyBytes)
		}
	}
	return nil
}

// write is two statements and no transaction, unless a milestone is reached or someone follows progress.
func (s *Service) write(ctx context.Context, writes []Write) ([]batch.Result[Written], error) {
	pool := s.frame.DB.Batch
	runs, err := s.readRuns(ctx, db.New(pool), batch.Column(writes, func(w Write) Ref { return w.Ref }))
	if err != nil {
		return nil, err
	}
	results, now := make([]batch.Result[Written], len(writes)), s.frame.Clock.Now()
	all := s.newEffects()
	for i, w := range writes {
		if results[i].Err = s.checkOpen(w.Ref, runs[i], now, time.UnixMilli(w.Timestamp)); results[i].Err == nil {
			results[i].Value, results[i].Err = all.apply(w, runs[i], now)
		}
	}
	if len(all.prizes)+len(all.events) == 0 {
		return results, storeRows(ctx, db.New(pool), slices.Values(all.rows))
	}
	return results, pool.InTx(ctx, func(tx *pg.Tx) error { return s.commit(ctx, tx, all) })
}

// checkOpen refuses what was played at a time that the run does not take, or no longer.
func (s *Service) checkOpen(ref Ref, run *Run, now, played time.Time) error {
	if run == nil {
		return s.notEntered(ref)
	}
	switch status := run.Status(now); {
	case status == Running, status == InGrace && played.Before(run.EndsAt):
		return nil
	case status == Cancelled:
		return fault.New(fault.Conflict, "cycle_cancelled", "cycle %d has been cancelled", run.In.Cycle)
	case ref.Cycle == 0:
		return fault.New(fault.Conflict, "no_open_cycle", "the player's last cycle, %d, is over; start the next if there is one", run.In.Cycle)
	default:
		return fault.New(fault.Conflict, "cycle_settled", "cycle %d is over, and takes no more", run.In.Cycle).At("cycle")
	}
}

// dayFor returns the day that a write lands in: today, or yesterday if it was played then and the grace lasts.
// There is none if that day has been closed by a process whose clock is ahead.
func (r *Run) dayFor(now, played time.Time) (day time.Time, open bool) {
	day = r.lastDay(now)
	midnight, yesterday := r.In.dayStart(day), day.AddDate(0, 0, -1)
	if now.Before(midnight.Add(time.Duration(r.In.Grace))) && r.In.dayOf(played).Equal(yesterday) && r.StartsAt.Before(midnight) && !yesterday.Before(r.openDay) {
		return yesterday, true
	}
	return day, r.In.hasDailyBoard() && !day.Before(r.openDay)
}

func (all *effects) apply(w Write, run *Run, now time.Time) (written Written, err error) {
	values := maps.Clone(w.values)
	for key, value := range values {
		if f := run.In.number(key); f != nil {
			if values[key], err = f.read(value); err != nil {
				return written, fault.Under("data."+key, err)
			}
		}
	}
	whole, daily := run.row(wholeCycle), (*row)(nil)
	day, open := run.dayFor(now, time.UnixMilli(w.Timestamp))
	// What was played on an earlier day of the run is not this day's. A rehearsal moves the game's clock, and no device's.
	if played := time.UnixMilli(w.Timestamp); open && (played.Before(run.StartsAt) || !played.Add(all.offset).Before(run.In.dayStart(day))) {
		daily = run.row(day)
		err = daily.decode()
	}
	if err := cmp.Or(err, whole.decode()); err != nil {
		return written, fmt.Errorf("decode a row: %w", err)
	}
	late := day.Before(run.lastDay(now))
	written.Cycle = run.In.Cycle
	for _, key := range slices.Sorted(maps.Keys(values)) {
		newer, current := whole.merge(key, values[key], w)
		// What is stale for the cycle can still be the last word on yesterday.
		if daily != nil && (newer || late) {
			_, currentThen := daily.merge(key, values[key], w)
			current = current || currentThen
		}
		if written.Applied = written.Applied || current; !current {
			written.Stale = append(written.Stale, key)
		}
	}
	if whole.tooLarge() || daily != nil && daily.tooLarge() {
		return written, fault.New(fault.TooLarge, "data_too_large", "a player's data may have %d keys and %d bytes in all", mostKeys, maxDataBytes).At("data")
	}
	if written.Milestones = all.follow(whole); daily != nil {
		all.rows = append(all.rows, daily)
	}
	return written, nil
}

// merge follows the rule of saves. It reports whether the value was newer, and whether it is now the stored one.
func (r *row) merge(key string, value input.Raw, w Write) (newer, current bool) {
	if last := r.marks.Keys[key][0]; w.Timestamp <= last {
		return false, w.Timestamp == last && same(r.data[key], value)
	}
	r.set(key, value, w.Timestamp, w.stamp)
	r.createdUs = cmp.Or(r.createdUs, w.stamp)
	return true, true
}

// tooLarge measures the client's keys, without the spaces that PostgreSQL has put in.
func (r *row) tooLarge() bool {
	size, keys := 0, 0
	for key, value := range r.data {
		if value[0] == '{' || value[0] == '[' {
			value, _ = jsontext.AppendFormat(nil, value, jsontext.AllowDuplicateNames(true))
		}
		if key != likesField {
			size, keys = size+len(key)+len(value), keys+1
		}
	}
	return size > maxDataBytes || keys > mostKeys
}
