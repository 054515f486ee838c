package activity

import (
	"context"
	"fmt"
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/input"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

type liking struct {
	Ref
	target id.ID
}

// Like counts once for each liker and target in a cycle. One for a player outside the group does nothing
// and says nothing, since a refusal would tell a filler row from a real one.
func (s *Service) Like(ctx context.Context, ref Ref, target id.ID) error {
	switch {
	case input.CheckName(ref.Activity) != nil:
		return notFound()
	case target == ref.Player:
		return fault.New(fault.Invalid, "own_like", "players cannot like themselves").At("playerId")
	case s.templates.Paused(ref.Activity):
		return s.templates.Running(ref.Activity)
	case s.with.Bans.Hides(ref.Player):
		return nil
	}
	_, err := s.likes.Do(ctx, liking{ref, target})
	return err
}

func (s *Service) like(ctx context.Context, tx *pg.Tx, likes []liking) ([]batch.Result[struct{}], error) {
	q, now := db.New(tx), s.frame.Clock.Now()
	runs, err := s.readRuns(ctx, q, batch.Column(likes, func(l liking) Ref { return l.Ref }))
	if err != nil {
		return nil, err
	}
	asked := db.ActivityLikesInsertParams{Now: now}
	results, byLiker := make([]batch.Result[struct{}], len(likes)), map[id.ID]*Run{}
	for i, l := range likes {
		if results[i].Err = s.checkOpen(l.Ref, runs[i], now, now); results[i].Err == nil {
			byLiker[l.Player] = runs[i]
			asked.Players, asked.Targets, asked.Groups = append(asked.Players, l.Player), append(asked.Targets, l.target), append(asked.Groups, runs[i].group)
			asked.Activities, asked.Cycles = append(asked.Activities, l.Activity), append(asked.Cycles, runs[i].In.Cycle)
		}
	}
	fresh, err := q.ActivityLikesInsert(ctx, asked)
	if err != nil {
		return nil, fmt.Errorf("record likes: %w", err)
	}
	rows, gains := rowSet{}, map[*row]int64{}
	for _, like := range fresh {
		run := byLiker[like.PlayerID]
		gains[rows.want(run.In, address{run.group, like.TargetID, wholeCycle})]++
		if day, open := run.dayFor(now, now); open {
			gains[rows.want(run.In, address{run.group, like.TargetID, day})]++
		}
	}
	if err := rows.read(ctx, q); err != nil {
		return nil, err
	}
	all := s.newEffects()
	for r, gain := range gains {
		r.bot = rows[address{r.group, r.player, wholeCycle}].bot
		r.set(likesField, input.Raw(strconv.AppendInt(nil, gjson.ParseBytes(r.data[likesField]).Int()+gain, 10)), 0, s.frame.Clock.Stamp())
	}
	for r := range gains {
		if r.day.Equal(wholeCycle) {
			all.follow(r)
		} else {
			all.rows = append(all.rows, r)
		}
	}
	tx.OnCommit(func() { s.deeds.WithLabelValues("liked").Add(float64(len(fresh))) })
	return results, s.commit(ctx, tx, all)
}
