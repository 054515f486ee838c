package offer

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/game/feed"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

const (
	serveChunk, pruneChunk = 500, 10_000
	keepTicketsDays        = 30
)

// decision is the notification of a ticket's result.
type decision struct {
	Type  string `json:"type"`
	Offer string `json:"offer"`
	Receipt
}

func (s *Service) enqueue(ctx context.Context, tx *pg.Tx, tickets db.TicketsInsertParams) error {
	if tickets.IDs == nil {
		return nil
	}
	if err := db.New(tx).TicketsInsert(ctx, tickets); err != nil {
		return fmt.Errorf("queue orders: %w", err)
	}
	tx.OnCommit(func() {
		s.outcomes.WithLabelValues(Queued).Add(float64(len(tickets.IDs)))
		s.serving.Nudge()
	})
	return nil
}

// Ticket returns what has become of one of the player's.
func (s *Service) Ticket(ctx context.Context, player, ticket id.ID) (Receipt, error) {
	row, err := db.New(s.frame.DB.Batch).TicketGet(ctx, db.TicketGetParams{ID: ticket, PlayerID: player})
	if pg.NoRows(err) {
		return Receipt{}, fault.New(fault.NotFound, "ticket_not_found", "the player has no such ticket")
	} else if err != nil {
		return Receipt{}, fmt.Errorf("read a ticket: %w", err)
	}
	receipt := Receipt{Ticket: ticket, State: row.State, Code: row.Code}
	return receipt, json.Unmarshal(row.Rewards, &receipt.Rewards)
}

func (s *Service) serve(ctx context.Context) (err error) {
	for more := true; more && err == nil; {
		more, err = pg.InTxValue(ctx, s.frame.DB.Batch, func(tx *pg.Tx) (bool, error) { return s.serveNext(ctx, tx) })
	}
	return err
}

// serveNext takes the oldest tickets. One that was queued in time is served after the offer's end too.
func (s *Service) serveNext(ctx context.Context, tx *pg.Tx) (more bool, _ error) {
	q := db.New(tx)
	tickets, err := q.TicketsQueued(ctx, db.TicketsQueuedParams{Paused: s.paused(), Most: serveChunk})
	if err != nil || len(tickets) == 0 {
		return false, err
	}
	if err := s.frame.Settings.PollOn(ctx, tx); err != nil { // Another process may have known the offer first.
		return false, err
	}
	var orders []order
	offers := batch.Column(tickets, func(t db.TicketsQueuedRow) *Offer { return s.offers.Get(t.Offer) })
	for i, t := range tickets {
		if offers[i] != nil {
			orders = append(orders, order{player: t.PlayerID, name: t.Offer, offer: offers[i]})
		}
	}
	refusals, err := s.sell(ctx, tx, orders)
	if err != nil {
		return false, err
	}
	var (
		decided db.TicketsDecideParams
		notices []feed.Notice[decision]
	)
	for i, t := range tickets {
		receipt, outcome := Receipt{Ticket: t.ID, State: Refused}, notFound()
		if offers[i] != nil {
			outcome, refusals = refusals[0], refusals[1:]
		}
		if refusal, refused := errors.AsType[*fault.Error](outcome); refused {
			receipt.Code = refusal.Code
		} else {
			receipt.State, receipt.Rewards = Sold, offers[i].Rewards
		}
		rewards, _ := json.Marshal(receipt.Rewards)
		decided.IDs, decided.States = append(decided.IDs, t.ID), append(decided.States, receipt.State)
		decided.Codes, decided.Rewards = append(decided.Codes, receipt.Code), append(decided.Rewards, rewards)
		notices = append(notices, feed.Notice[decision]{Player: t.PlayerID, Body: decision{"offer.decided", t.Offer, receipt}})
	}
	tx.OnCommit(func() { feed.Send(s.frame.Feed, notices) })
	return len(tickets) == serveChunk, q.TicketsDecide(ctx, decided)
}

func (s *Service) prune(ctx context.Context) error {
	for {
		pruned, err := db.New(s.frame.DB.Main).TicketsPrune(ctx, db.TicketsPruneParams{Before: s.frame.Clock.Now().AddDate(0, 0, -keepTicketsDays), Most: pruneChunk})
		if err != nil || pruned < pruneChunk/2 {
			return err
		}
	}
}
