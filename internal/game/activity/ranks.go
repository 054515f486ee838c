package activity

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/game"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg"
	"github.com/guildhall/guildhall/internal/platform/rank"
)

const (
	followerIdleFor = time.Hour
	reviewTimeout   = 5 * time.Second
)

// follower is the rank index of one ranking. It is made when a player outside the page first asks for their rank.
type follower struct {
	*rank.Follower
	usedAt atomic.Int64
}

func (s *Service) rankOf(ctx context.Context, span pageRequest, player id.ID) (int64, error) {
	now := s.frame.Clock.Now()
	f, known := s.followers.LoadOrCompute(span.place, func() (*follower, bool) {
		source := groupLog{s.frame, span.of, span.place}
		if s.frame.Redis == nil {
			return &follower{Follower: rank.NewLocalFollower(source, len(span.of.Sort)+1)}, false
		}
		return &follower{Follower: rank.NewFollower(source, s.inRedis(span.of, span.place), s.monitor)}, false
	})
	if f.usedAt.Store(now.Unix()); !known {
		s.followers.DeleteMatching(func(_ place, other *follower) (bool, bool) {
			return other.usedAt.Load() != 0 && other.usedAt.Load() < now.Add(-followerIdleFor).Unix(), false
		})
	}
	answers, err := f.Ask(ctx, rank.Around(player, 0))
	if err != nil {
		return 0, err
	}
	return int64(answers[0].From), nil
}

func (s *Service) inRedis(b *Board, at place) *rank.Redis {
	return rank.NewRedis(s.frame.Redis, fmt.Sprintf("activity:%d:%s:%s", at.group, at.board, at.day.Format(time.DateOnly)), len(b.Sort)+1)
}

// Review has the rank indexes look again at players whose bans have changed.
func (s *Service) Review(players []id.ID) {
	ctx, cancel := context.WithTimeout(context.Background(), reviewTimeout)
	defer cancel()
	if err := db.New(s.frame.DB.Main).ActivityRanksReview(ctx, players); err != nil {
		s.frame.Log.WarnContext(ctx, "could not apply bans to activities; the next sweep will", "error", err)
	}
}

// tendLogs makes up for a process that died before it had applied a ban.
func (s *Service) tendLogs(ctx context.Context) error {
	q, now := db.New(s.frame.DB.Main), s.frame.Clock.Now()
	players, err := q.PlayersWithBansChanged(ctx, db.PlayersWithBansChangedParams{Since: now.Add(-10 * time.Minute), Now: now})
	if err != nil {
		return fmt.Errorf("read bans: %w", err)
	}
	return errors.Join(q.ActivityRanksReview(ctx, players), q.ActivityLogsPrune(ctx))
}

// groupLog is the rank.Source of one ranking. All the rankings of a group share its log.
type groupLog struct {
	frame game.Frame
	of    *Board
	place
}

func (g groupLog) queries() *db.Queries { return db.New(g.frame.DB.Batch) }

func (g groupLog) Head(ctx context.Context) (rank.Position, error) {
	head, err := g.queries().GroupLogHead(ctx, g.group)
	if !pg.NoRows(err) {
		return rank.Position(head), err
	}
	logged, err := g.queries().RankLogAppend(ctx, db.RankLogAppendParams{PeriodID: g.group, Players: []id.ID{}})
	if err != nil {
		return rank.Position{}, err
	}
	return rank.Position{Seq: logged[2], Mark: logged[3]}, nil
}

func (g groupLog) Log(ctx context.Context, seq int64, most int) ([]rank.Entry, error) {
	rows, err := g.queries().RankLogFrom(ctx, db.RankLogFromParams{PeriodID: g.group, Seq: seq, Most: int32(most)})
	return batch.Column(rows, func(row db.RankLogFromRow) rank.Entry {
		return rank.Entry{Position: rank.Position{Seq: row.Seq, Mark: row.Mark}, Players: row.Players}
	}), err
}

func (g groupLog) KeysOf(ctx context.Context, players []id.ID) ([]rank.Key, error) {
	rows, err := g.queries().ActivityRowsShownOf(ctx, db.ActivityRowsShownOfParams{GroupID: g.group, Day: g.day, Fields: g.of.fields(), Players: players, Now: g.frame.Clock.Now()})
	return batch.Column(rows, func(r db.ActivityRowsShownOfRow) rank.Key { return g.of.key(r.PlayerID, r.CreatedUs, r.Data, r.Marks) }), err
}

func (g groupLog) KeysAfter(ctx context.Context, player id.ID, most int) ([]rank.Key, error) {
	rows, err := g.queries().ActivityRowsShownAfter(ctx, db.ActivityRowsShownAfterParams{
		GroupID: g.group, Day: g.day, Fields: g.of.fields(), After: player, Most: int32(most), Now: g.frame.Clock.Now(),
	})
	return batch.Column(rows, func(r db.ActivityRowsShownAfterRow) rank.Key {
		return g.of.key(r.PlayerID, r.CreatedUs, r.Data, r.Marks)
	}), err
}
