package minigame

import (
	"context"
	"fmt"
	"slices"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/game/inbox"
	"github.com/guildhall/guildhall/internal/game/wallet"
	"github.com/guildhall/guildhall/internal/jobs"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/input"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

// prizeData is the data of an inbox item of the kind minigame.
type prizeData struct {
	Minigame string `json:"minigame"`
	Action   string `json:"action"`
}

// record moves the prices and prizes of the turns and of the table's gifts, and stores all that has changed.
func (s *Service) record(ctx context.Context, tx *pg.Tx, t *Table, turns []*Turn) error {
	rows := db.MinigameRecordParams{Game: t.Name, Now: t.Now, Day: s.frame.Calendar.Day(t.Now)}
	for _, turn := range turns {
		if turn.Action == Play {
			turn.plays, turn.today, t.row.Plays = turn.plays+1, turn.today+1, t.row.Plays+1
		}
		rows.Seated, rows.States = append(rows.Seated, turn.Player), append(rows.States, turn.State.encoded)
		rows.Plays, rows.PlaysToday, rows.Devices = append(rows.Plays, turn.plays), append(rows.PlaysToday, turn.today), append(rows.Devices, turn.device)
	}
	paid, err := s.pay(ctx, tx, t, append(slices.Clone(turns), t.gifts...))
	if err != nil {
		return err
	}
	var events []jobs.Event[Played]
	for _, turn := range paid {
		if turn.detail == nil {
			turn.detail = input.Raw("{}")
		}
		rows.IDs, rows.Players, rows.Actions = append(rows.IDs, turn.id), append(rows.Players, turn.Player), append(rows.Actions, turn.Action)
		rows.Prices, rows.Rewards, rows.Details = append(rows.Prices, encode(turn.price)), append(rows.Rewards, encode(turn.Rewards)), append(rows.Details, turn.detail)
		if s.played.Wanted() && !turn.refund {
			events = append(events, jobs.Event[Played]{ID: turn.id, Player: turn.Player, Payload: Played{t.Name, turn.Action, len(turn.Rewards) > 0}})
		}
	}
	if len(paid) > 0 {
		if err := t.DB.MinigameRecord(ctx, rows); err != nil {
			return fmt.Errorf("record plays: %w", err)
		}
	}
	if err := t.store(ctx); err != nil {
		return err
	}
	return s.played.Publish(ctx, tx, events)
}

// pay sends to the inbox what a wallet cannot take now, and returns the turns without the gifts to players who are gone.
func (s *Service) pay(ctx context.Context, tx *pg.Tx, t *Table, turns []*Turn) ([]*Turn, error) {
	var (
		moves  []wallet.Move
		movers []*Turn
		gone   = map[*Turn]bool{}
		mailed []inbox.Recipient[prizeData]
	)
	source := Kind + ":" + t.Name + ":"
	for _, turn := range turns {
		turn.id = id.New()
		move := wallet.Move{Player: turn.Player, Source: source + turn.id.String(), Reason: Kind + "/" + t.Name, Fresh: true}
		if len(turn.price) > 0 {
			moves, movers = append(moves, wallet.Move{Player: move.Player, Source: move.Source + ":price", Reason: move.Reason, Charge: turn.price, Fresh: true}), append(movers, turn)
		}
		if len(turn.Rewards) > 0 {
			if t.DeliverTo != "inbox" || turn.refund { // Else the move only finds out that the player is there.
				move.Grant = turn.Rewards
			}
			moves, movers = append(moves, move), append(movers, turn)
		}
	}
	results, err := s.wallets.Apply(ctx, tx, moves)
	if err != nil {
		return nil, err
	}
	for i, result := range results {
		switch turn := movers[i]; {
		case moves[i].Charge != nil && result.Err != nil:
			return nil, result.Err // Only a pause that began a moment ago gets past Charge.
		case fault.Is(result.Err, "player_not_found"):
			gone[turn] = true
		case moves[i].Charge == nil && (moves[i].Grant == nil || result.Err != nil):
			mailed = append(mailed, inbox.Recipient[prizeData]{Player: turn.Player, Rewards: turn.Rewards, Suffix: turn.id.String(), Data: prizeData{t.Name, turn.Action}})
		}
	}
	if mailed != nil {
		_, err = inbox.Send(ctx, s.inboxes, tx, inbox.Notice{Kind: Kind, Source: source, Title: t.Title}, mailed)
	}
	return slices.DeleteFunc(turns, func(turn *Turn) bool { return gone[turn] && turn.game == nil }), err
}
