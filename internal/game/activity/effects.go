package activity

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/game/inbox"
	"github.com/guildhall/guildhall/internal/jobs"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/input"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

// prizeData is the data of an inbox item of the kind activity.
type prizeData struct {
	Activity  string `json:"activity"`
	Cycle     int64  `json:"cycle"`
	Milestone string `json:"milestone,omitzero"`
	Board     string `json:"board,omitzero"`
	Day       string `json:"day,omitzero"`
	Rank      int64  `json:"rank,omitzero"`
}

// effects is what a batch of writes commits.
type effects struct {
	rows   []*row
	prizes map[string][]inbox.Recipient[prizeData] // By title.
	events []jobs.Event[Progressed]
	// publish is whether anyone follows the events.
	publish bool
	offset  time.Duration
}

func (s *Service) newEffects() effects {
	return effects{prizes: map[string][]inbox.Recipient[prizeData]{}, publish: s.progressed.Wanted(), offset: s.frame.Clock.Offset()}
}

// follow takes in a row of a whole cycle with what follows from its changes, and returns the milestones that it reaches.
func (all *effects) follow(r *row) (reached []string) {
	if all.rows = append(all.rows, r); !r.changed || r.bot {
		return nil
	}
	in := r.in
	for _, m := range in.Milestones {
		if m.reachedBy(gjson.ParseBytes(r.data[m.Field])) && !slices.Contains(r.marks.Milestones, m.Name) {
			reached, r.marks.Milestones = append(reached, m.Name), append(r.marks.Milestones, m.Name)
			all.prizes[in.Title] = append(all.prizes[in.Title], inbox.Recipient[prizeData]{
				Player: r.player, Rewards: m.Rewards, Suffix: fmt.Sprintf("%d:milestone:%s", in.ID, m.Name), Data: prizeData{Activity: in.Activity, Cycle: in.Cycle, Milestone: m.Name},
			})
		}
	}
	for i := 0; all.publish && i < len(in.numbers); i++ {
		field := in.numbers[i].Field
		if from, to := gjson.GetBytes(r.rawData, field), gjson.ParseBytes(r.data[field]); from.Raw != to.Raw {
			all.events = append(all.events, jobs.Event[Progressed]{
				ID: id.Derive(fmt.Sprintf("progressed:%d:%s:%d:%s", r.group, r.player, r.version, field)), Player: r.player,
				Payload: Progressed{in.Activity, in.Cycle, field, from.Num, to.Num},
			})
		}
	}
	return reached
}

func (m ActivityMilestone) reachedBy(value gjson.Result) bool {
	order := cmp.Compare(value.Num, float64(m.Threshold))
	if number, whole := input.WholeNumber(value.Raw); whole {
		order = cmp.Compare(number, m.Threshold)
	}
	return value.Type == gjson.Number && (order == 0 || order < 0 == m.AtMost)
}

func (s *Service) commit(ctx context.Context, tx *pg.Tx, all effects) error {
	if err := storeRows(ctx, db.New(tx), slices.Values(all.rows)); err != nil {
		return err
	}
	for title, winners := range all.prizes {
		if _, err := inbox.Send(ctx, s.with.Inboxes, tx, inbox.Notice{Kind: Kind, Source: Kind + ":", Title: title}, winners); err != nil {
			return err
		}
	}
	return s.progressed.Publish(ctx, tx, all.events)
}
