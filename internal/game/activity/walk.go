package activity

import (
	"fmt"
	"slices"
	"time"

	"github.com/guildhall/guildhall/internal/game/bot"
)

// BotRule has bots compete on a sort field.
type BotRule struct {
	bot.Walk
	Updates  int64 `json:"updates" minimum:"1" maximum:"2000" doc:"How many steps each takes, evenly over the duration."`
	Throttle int64 `json:"throttle,omitzero" minimum:"0" maximum:"10080" doc:"Each step comes up to this many minutes early, so that bots do not move together."`
}

// walk is one bot's course along one field. All of it follows from the seed, so a step is the same whenever it is taken.
type walk struct {
	BotRule
	seed             string
	startsAt, endsAt time.Time
}

func (in *Instance) walkSeed(group string, player fmt.Stringer, field string) string {
	return fmt.Sprint(in.Activity, " ", in.Cycle, " ", group, " ", player, " ", field)
}

// dueAt puts a step in the middle of its share of the time, so that the last one comes before the end.
func (w walk) dueAt(step int64) time.Time {
	apart := w.endsAt.Sub(w.startsAt) / time.Duration(w.Updates)
	early := min(time.Duration(w.Throttle)*time.Minute, apart)
	due := w.startsAt.Add(apart*time.Duration(step) - apart/2 - time.Duration(bot.Random(w.seed+" due", step).Float64()*float64(early)))
	return slices.MaxFunc([]time.Time{due, w.startsAt}, time.Time.Compare).Truncate(time.Microsecond)
}

// start returns the first value of the whole cycle's row, or of a day's.
func (w walk) start(day time.Time) int64 { return w.Start(bot.Random(w.seed+" start", day.Unix())) }

func (w walk) step(value, step int64) int64 { return w.Step(value, bot.Random(w.seed, step)) }

// span returns when a group's bots walk: all of a calendar cycle, or else one timer from the group's first entry.
func (in *Instance) span(groupStart time.Time) (from, to time.Time) {
	if in.Personal() {
		return groupStart, in.lastEnd(groupStart)
	}
	return in.Window.StartsAt, in.EndsAt
}

// among narrows the pool for a group of those who joined on one day, whose ids all tell that day.
func (in *Instance) among(pool bot.Pool, joinDay time.Time, count int) bot.Pool {
	if in.Grouping != byJoinDate {
		return pool
	}
	return pool.Near(in.dayStart(joinDay).Add(day/2), count)
}

// mostBots is how many one group can show.
func (t *Template) mostBots() (most int) {
	for _, f := range t.numbers {
		if f.Bots != nil {
			most = max(most, f.Bots.Count)
		}
	}
	for _, b := range t.Boards {
		if b.Filler != nil {
			most = max(most, b.Filler.Rows)
		}
	}
	return most
}

// ruleOf returns a field's rule within the bounds that players have.
func ruleOf(f SortField) BotRule {
	rule := *f.Bots
	rule.Walk = rule.Within(f.Min, f.Max)
	return rule
}
