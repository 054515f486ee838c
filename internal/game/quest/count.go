package quest

import (
	"context"
	"fmt"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/game/event"
	"github.com/guildhall/guildhall/internal/game/feed"
	"github.com/guildhall/guildhall/internal/game/reward"
	"github.com/guildhall/guildhall/internal/jobs"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

// mostCounted is where a count stops. It is above every target, and two of them can be added.
const mostCounted = 1 << 61

// counter names one row of progress.
type counter struct {
	player        id.ID
	quest, period string
}

// advance is what one batch of events adds to a counter.
type advance struct {
	period
	step, goal int64
}

// news is the notification of a count that has risen.
type news struct {
	Type   string `json:"type"`
	Quest  string `json:"quest"`
	Period string `json:"period"`
	Count  int64  `json:"count"`
}

type follower struct{ *Service }

// Wants implements reward.Follower.
func (f follower) Wants(eventType string) bool {
	return f.wanted(f.frame.Settings.Snapshot())[eventType]
}

// Follow implements reward.Follower.
func (f follower) Follow(ctx context.Context, tx *pg.Tx, cases []*reward.Case) error {
	advances := map[counter]advance{}
	for _, c := range cases {
		for _, q := range f.book(c.Settings) {
			if step, err := q.stepOf(c.Occurrence); err != nil {
				c.Note(reward.Failed, kind+"/"+q.name+": "+err.Error())
			} else if step > 0 {
				c.Note(reward.Counted, "")
				current := q.periodAt(c.Subject)
				key := counter{c.Player, q.name, current.name}
				advances[key] = advance{current, min(advances[key].step+step, mostCounted), q.Milestones[len(q.Milestones)-1].Target}
			}
		}
	}
	if len(advances) == 0 {
		return nil
	}
	return f.advance(ctx, tx, advances)
}

func (q *quest) stepOf(o *event.Occurrence) (int64, error) {
	if o.Type != q.Event {
		return 0, nil
	} else if q.broken != nil {
		return 0, q.broken
	}
	if matches, err := q.matcher.Matches(o); !matches {
		return 0, err
	}
	return q.step.Of(o.Value)
}

func (s *Service) advance(ctx context.Context, tx *pg.Tx, advances map[counter]advance) error {
	wanted := db.QuestsAdvanceParams{Most: mostCounted}
	for key, a := range advances {
		wanted.Players, wanted.Quests, wanted.Periods = append(wanted.Players, key.player), append(wanted.Quests, key.quest), append(wanted.Periods, key.period)
		wanted.Steps, wanted.Ends = append(wanted.Steps, a.step), append(wanted.Ends, a.endsAt)
	}
	rows, err := db.New(tx).QuestsAdvance(ctx, wanted)
	if err != nil {
		return fmt.Errorf("advance quests: %w", err)
	}
	var (
		notices     []feed.Notice[news]
		completions []jobs.Event[Completed]
	)
	for _, row := range rows {
		notices = append(notices, feed.Notice[news]{Player: row.PlayerID, Body: news{"quest.advanced", row.Quest, row.Period, row.Count}})
		if a := advances[counter{row.PlayerID, row.Quest, row.Period}]; row.Count >= a.goal && row.Count-a.step < a.goal {
			eventID := id.Derive(fmt.Sprintf("completed:%s:%s:%s", row.PlayerID, row.Quest, row.Period))
			completions = append(completions, jobs.Event[Completed]{ID: eventID, Player: row.PlayerID, Payload: Completed{row.Quest, row.Period}})
		}
	}
	tx.OnCommit(func() { feed.Send(s.frame.Feed, notices) })
	return s.completions.Publish(ctx, tx, completions)
}
