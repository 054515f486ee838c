package telegram

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/game/phrase"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

// lease is how long a process that dies keeps the turn. One that only stalls gives up well before.
const lease = time.Minute

// turn is the sole right to send. It covers one second's messages, each to another user, and the
// next begins a second after its last answer. So both of Telegram's limits hold across processes.
type turn struct {
	serial    int64
	broadcast db.TelegramBroadcast
	letters   []*letter
}

func (s *Service) takeTurn(ctx context.Context, broadcast int64) error {
	// A process that is stopping finishes its turn, as a message that is cut off is never repeated.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lease/2)
	defer cancel()
	pool := s.frame.DB.Main
	t, err := pg.InTxValue(ctx, pool, func(tx *pg.Tx) (turn, error) { return s.claim(ctx, tx, broadcast) })
	switch {
	case pg.NoRows(err), pg.NoSuchPlayer(err): // Another process was quicker, or a recipient has just been deleted.
		return nil
	case err != nil || len(t.letters) == 0:
		return err
	}
	var sends sync.WaitGroup
	for _, l := range t.letters {
		sends.Go(func() { s.post(ctx, t.broadcast.Template, l) })
	}
	sends.Wait()
	if err := pool.InTx(ctx, func(tx *pg.Tx) error { return s.settle(ctx, db.New(tx), t) }); err != nil {
		return fmt.Errorf("note the outcomes: %w", err)
	}
	s.report(ctx, t.letters)
	return nil
}

// claim takes the turn and a row for each of the next recipients, or gives the turn back if there are none.
func (s *Service) claim(ctx context.Context, tx *pg.Tx, broadcast int64) (t turn, err error) {
	q := db.New(tx)
	if t.serial, err = q.TelegramTurnTake(ctx, db.TelegramTurnTakeParams{BroadcastID: broadcast, Seconds: lease.Seconds()}); err != nil {
		return t, err
	}
	orphans, err := q.TelegramMessagesOrphan(ctx)
	if err != nil {
		return t, fmt.Errorf("give up the messages of a lost turn: %w", err)
	}
	tx.OnCommit(func() { s.messages.WithLabelValues(unknown).Add(float64(orphans)) })
	if t.broadcast, err = q.TelegramBroadcastLock(ctx, broadcast); err != nil {
		return t, err
	}
	if t.broadcast.State == underWay {
		t.letters, err = s.claimLetters(ctx, tx, t.broadcast)
	}
	if err != nil || len(t.letters) > 0 {
		return t, err
	}
	return t, q.TelegramTurnEnd(ctx, db.TelegramTurnEndParams{Serial: t.serial})
}

func (s *Service) claimLetters(ctx context.Context, tx *pg.Tx, b db.TelegramBroadcast) ([]*letter, error) {
	q, now := db.New(tx), s.frame.Clock.Now()
	recipients, err := q.TelegramRecipients(ctx, db.TelegramRecipientsParams{
		After: b.SentThrough, Template: b.Template, Slot: b.Slot, Now: now, Most: s.rules.Only().PerSecond,
	})
	if err != nil {
		return nil, fmt.Errorf("find the next recipients: %w", err)
	}
	if len(recipients) == 0 {
		return nil, s.end(ctx, q, b, done)
	}
	claimed, err := q.TelegramMessagesClaim(ctx, db.TelegramMessagesClaimParams{
		Players:  batch.Column(recipients, func(r db.TelegramRecipientsRow) id.ID { return r.PlayerID }),
		Template: b.Template, Slot: b.Slot, BroadcastID: b.ID, Now: now,
	})
	if err != nil {
		return nil, fmt.Errorf("claim messages: %w", err)
	}
	readers, err := phrase.Readers(ctx, tx, claimed)
	recipients = slices.DeleteFunc(recipients, func(r db.TelegramRecipientsRow) bool { return !slices.Contains(claimed, r.PlayerID) })
	return batch.Column(recipients, func(r db.TelegramRecipientsRow) *letter { return &letter{to: r, reader: readers[r.PlayerID]} }), err
}

// settle notes the outcomes, and ends the turn for as long as the longest of them asks.
func (s *Service) settle(ctx context.Context, q *db.Queries, t turn) error {
	now, rest := s.frame.Clock.Now(), s.bot.Second
	outcomes := db.TelegramMessagesSettleParams{Template: t.broadcast.Template, Slot: t.broadcast.Slot}
	stops := db.TelegramChatsStopParams{Now: now}
	progress := db.TelegramBroadcastAdvanceParams{ID: t.broadcast.ID}
	gap := false // The cursor stays before a postponed message, so that a later turn finds it.
	for _, l := range t.letters {
		outcomes.Players, outcomes.States = append(outcomes.Players, l.to.PlayerID), append(outcomes.States, l.state)
		outcomes.Details, outcomes.Languages = append(outcomes.Details, l.detail), append(outcomes.Languages, l.language)
		switch l.state {
		case postponed:
			gap, rest = true, max(rest, l.wait)
			continue
		case unreachable:
			stops.Users, stops.UpdateIds, stops.Causes = append(stops.Users, l.to.UserID), append(stops.UpdateIds, l.to.UpdateID), append(stops.Causes, l.detail)
		case sent:
			progress.Sent++
		}
		if l.state != unknown { // An outage is no progress.
			progress.StirredAt = now
		}
		if !gap {
			progress.SentThrough = l.to.UserID
		}
	}
	if err := q.TelegramTurnEnd(ctx, db.TelegramTurnEndParams{Serial: t.serial, Seconds: rest.Seconds()}); err != nil {
		return err
	}
	if err := q.TelegramMessagesSettle(ctx, outcomes); err != nil {
		return err
	}
	if err := q.TelegramChatsStop(ctx, stops); err != nil {
		return err
	}
	return q.TelegramBroadcastAdvance(ctx, progress)
}
