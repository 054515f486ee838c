package signin

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/game/wallet"
	"github.com/guildhall/guildhall/internal/jobs"
	"github.com/guildhall/guildhall/internal/ops/settings"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

// MakeUp signs in for a day that was missed, and charges the price with it. A repeat costs nothing.
func (s *Service) MakeUp(ctx context.Context, player id.ID, day time.Time) (Receipt, error) {
	if err := s.rules.Running(settings.OnlyName); err != nil {
		return Receipt{}, err
	}
	return pg.InTxValue(ctx, s.frame.DB.Main, func(tx *pg.Tx) (Receipt, error) { return s.makeUp(ctx, tx, player, day) })
}

func (s *Service) makeUp(ctx context.Context, tx *pg.Tx, player id.ID, day time.Time) (Receipt, error) {
	q := db.New(tx)
	level, err := q.StreakLock(ctx, db.StreakLockParams{PlayerID: player, Day: day})
	if err != nil {
		return Receipt{}, fmt.Errorf("lock a streak: %w", err)
	}
	histories, err := s.readHistories(ctx, q, []span{{player: player, last: s.Today().AddDate(1, 0, 0)}})
	if err != nil {
		return Receipt{}, err
	} else if histories[0].Err != nil {
		return Receipt{}, histories[0].Err
	}
	h := histories[0].Value
	i, repeated := h.find(day)
	if !repeated {
		if err := h.checkMakeUp(day); err != nil {
			return Receipt{}, err
		}
		h.days, h.madeUp = slices.Insert(h.days, i, day), slices.Insert(h.madeUp, i, true)
	}
	ending, longest := h.runs()
	latest := ending[len(ending)-1]
	receipt := Receipt{day, !repeated, h.rules.streak(latest, longest, level, h.today)}
	if repeated {
		return receipt, nil
	}
	if err := s.charge(ctx, tx, player, day, h.rules.MakeUpPrice); err != nil {
		return Receipt{}, err
	}
	err = q.SigninMakeUp(ctx, db.SigninMakeUpParams{
		PlayerID: player, Day: day, Now: s.frame.Clock.Now(), LastDay: latest.last, Streak: latest.days, MakeUps: latest.makeUps, Longest: longest,
	})
	if err != nil {
		return Receipt{}, fmt.Errorf("record a make-up: %w", err)
	}
	tx.OnCommit(s.outcomes.WithLabelValues("made-up").Inc)
	return receipt, s.events.Publish(ctx, tx, []jobs.Event[SignedIn]{h.rules.event(player, ending[i], true, level)})
}

func (h history) checkMakeUp(day time.Time) error {
	switch status := h.day(day).Status; {
	case status == MakeUp:
		return nil
	case status != Missed:
		return fault.New(fault.Conflict, "make_up_closed", "only a day between the account's first and yesterday can be made up").At("date")
	case !h.recent(day):
		return fault.New(fault.Conflict, "make_up_closed", "only the last %d days can be made up", h.rules.MakeUpDays).At("date")
	default:
		return fault.New(fault.Conflict, "limit_reached", "only %d days of a month can be made up", h.rules.MakeUpsPerMonth)
	}
}

func (s *Service) charge(ctx context.Context, tx *pg.Tx, player id.ID, day time.Time, price []wallet.Amount) error {
	if len(price) == 0 {
		return nil
	}
	results, err := s.wallets.Apply(ctx, tx, []wallet.Move{{Player: player, Source: "make-up:" + day.Format(time.DateOnly), Charge: price}})
	if err != nil {
		return err
	}
	return results[0].Err
}
