package quest

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/guildhall/guildhall/internal/game/event"
	"github.com/guildhall/guildhall/internal/game/reward"
	"github.com/guildhall/guildhall/internal/game/target"
	"github.com/guildhall/guildhall/internal/game/wallet"
	"github.com/guildhall/guildhall/internal/ops/action"
	"github.com/guildhall/guildhall/internal/ops/settings"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/clock"
	"github.com/guildhall/guildhall/internal/platform/expr"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/input"
)

const (
	kind = "quest"
	once = "once"
)

// Track is one of a milestone's two sets of rewards.
type Track string

// The tracks.
const (
	Free Track = "free"
	Paid Track = "paid"
)

// Quest is a setting of the kind quest.
type Quest struct {
	event.Trigger
	Title      string         `json:"title,omitzero" maxLength:"200"`
	Period     string         `json:"period,omitzero" enum:"daily,weekly,once" default:"once" doc:"When the count starts again. A week begins on Monday."`
	Step       string         `json:"step,omitzero" maxLength:"2000" doc:"What each event adds, in CEL. 1 unless set."`
	Milestones []Milestone    `json:"milestones" minItems:"1" maxItems:"200"`
	UnlockedBy *wallet.Amount `json:"unlockedBy,omitzero" doc:"What a player must hold to claim from the paid track. It is not taken."`
}

// Milestone is a target of a quest.
type Milestone struct {
	Name   string          `json:"name" maxLength:"64" doc:"Claims go by it, so a new name can be claimed anew."`
	Target int64           `json:"target" minimum:"1" maximum:"1000000000000000"`
	Free   []wallet.Amount `json:"free,omitzero" maxItems:"20"`
	Paid   []wallet.Amount `json:"paid,omitzero" maxItems:"20"`
}

// On returns the rewards of one track.
func (m Milestone) On(track Track) []wallet.Amount {
	if track == Paid {
		return m.Paid
	}
	return m.Free
}

// quest is a Quest that has been compiled.
type quest struct {
	*Quest
	name    string
	version int64
	matcher *event.Matcher
	step    expr.Amount
	// broken is why a stored quest does not compile in this release.
	broken error
}

// period is one run of a quest's count. One that never ends has the zero time.
type period struct {
	name   string
	endsAt time.Time
}

func (s *Service) declareQuests() {
	s.quests = settings.Declare(s.frame.Settings, settings.Spec[Quest]{
		Kind: kind, Summary: "A count of events, with milestones to claim", Prepare: prepare, Gives: gives,
		WhenPaused: "Its events still count, but nothing can be claimed.",
		Refers: func(q *Quest, all *settings.Snapshot) error {
			return cmp.Or(s.compile(all, "", q).broken, s.checkRewards(q, all))
		},
	})
	s.book = settings.Memo(func(all *settings.Snapshot) []*quest {
		return batch.Column(all.Names(kind), func(name string) *quest { return s.compile(all, name, s.quests.In(all, name)) })
	})
	s.wanted = settings.Memo(func(all *settings.Snapshot) map[string]bool {
		wanted := map[string]bool{}
		for _, name := range all.Names(kind) {
			wanted[s.quests.In(all, name).Event] = true
		}
		return wanted
	})
}

func prepare(_ string, q *Quest) error {
	for i, m := range q.Milestones {
		switch at := fault.Item("milestones", i); {
		case input.CheckName(m.Name) != nil:
			return fault.Under(at+".name", input.CheckName(m.Name))
		case q.position(m.Name) != i:
			return fault.Field(at+".name", "%s is listed twice", m.Name)
		case i > 0 && m.Target <= q.Milestones[i-1].Target:
			return fault.Field(at+".target", "must be above that of the milestone before")
		case len(m.Paid) > 0 && q.UnlockedBy == nil:
			return fault.Field("unlockedBy", "is required, since there is a paid track")
		}
	}
	return nil
}

func (q *Quest) position(milestone string) int {
	return slices.IndexFunc(q.Milestones, func(m Milestone) bool { return m.Name == milestone })
}

func (s *Service) checkRewards(q *Quest, all *settings.Snapshot) error {
	for i, m := range q.Milestones {
		for _, track := range []Track{Free, Paid} {
			if err := s.wallets.Check(m.On(track), all); err != nil {
				return fault.Under(fault.Item("milestones", i)+"."+string(track), err)
			}
		}
	}
	if q.UnlockedBy != nil && s.wallets.CheckPrice([]wallet.Amount{*q.UnlockedBy}, all) != nil {
		return fault.Field("unlockedBy.resource", "expected a resource that the server holds")
	}
	return nil
}

func (s *Service) compile(all *settings.Snapshot, name string, q *Quest) *quest {
	key := settings.Key{Kind: kind, Name: name}
	compiled := &quest{Quest: q, name: name, version: all.Version(key), step: expr.Fixed(1)}
	compiled.matcher, compiled.broken = s.events.Compile(all, key, q.Trigger)
	if compiled.broken == nil && q.Step != "" {
		var err error
		compiled.step, err = compiled.matcher.Scope.Amount(q.Step, reward.MaxAmount)
		compiled.broken = fault.Under("step", err)
	}
	return compiled
}

func gives(q *Quest, _ *settings.Snapshot) (payouts []action.Payout) {
	terms, _ := json.Marshal(q.Trigger)
	for _, m := range q.Milestones {
		for _, track := range []Track{Free, Paid} {
			for _, payout := range wallet.Payouts(m.On(track), action.Everyone) {
				payout.Terms = fmt.Sprint(string(terms), q.Period, q.Step, q.UnlockedBy, m.Name, m.Target, track)
				payouts = append(payouts, payout)
			}
		}
	}
	return payouts
}

func (q *Quest) periodAt(s *target.Subject) period {
	switch day := s.Day(); q.Period {
	case "daily":
		return period{day.Format(time.DateOnly), clock.DayStart(day.AddDate(0, 0, 1), s.Zone())}
	case "weekly":
		year, week := day.ISOWeek()
		return period{fmt.Sprintf("%d-W%02d", year, week), clock.DayStart(day.AddDate(0, 0, 8-clock.Weekday(day)), s.Zone())}
	default:
		return period{name: once}
	}
}
