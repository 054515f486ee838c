package chat

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/page"
)

// History is a page of a room's entries, oldest first.
type History struct {
	Entries []Entry `json:"entries"`
	Next    string  `json:"next,omitzero" doc:"The cursor of later entries if the first page had after, and otherwise of earlier ones."`
	Head    int64   `json:"head" doc:"The seq of the room's last entry."`
	Expired bool    `json:"expired,omitzero" doc:"Whether some entries past after may be too old to have been kept."`
}

// place is a cursor: the entries past Seq, or those before it.
type place struct {
	Seq     int64 `json:"s"`
	Forward bool  `json:"f,omitzero"`
}

// Conversation is a player with whom another has direct messages.
type Conversation struct {
	Player   id.ID     `json:"playerId"`
	Nickname string    `json:"nickname"`
	Head     int64     `json:"head" doc:"The seq of its last entry."`
	ActiveAt time.Time `json:"activeAt"`
}

// History returns a room's entries past after or, if that is negative, its latest.
func (s *Service) History(ctx context.Context, reader id.ID, at Address, after int64, request page.Request) (h History, err error) {
	from := place{after, true}
	if after < 0 {
		from = place{Seq: math.MaxInt64 - 1}
	}
	if from, err = page.Position(request, from); err != nil || from.Seq < 0 || from.Seq == math.MaxInt64 {
		return h, page.BadCursor()
	}
	_, room, err := s.locate(reader, at)
	if err != nil {
		return h, err
	}
	q, since := db.New(s.frame.DB.Batch), s.horizon()
	state, err := q.ChatRoomState(ctx, db.ChatRoomStateParams{Room: room.Name, After: from.Seq, Since: since})
	if err != nil {
		return h, fmt.Errorf("read a chat room: %w", err)
	}
	// The head is read first, so that a player who is being dismissed gets nothing from after that.
	if _, err := s.enter(ctx, reader, at, false); err != nil {
		return h, err
	}
	h.Head, h.Expired = state.Head, from.Forward && from.Seq < state.Head && !state.Whole
	wanted := db.ChatForwardParams{Room: room.Name, After: from.Seq, Through: state.Head, Since: since, Reader: reader, Most: request.Fetch()}
	var rows []db.ChatEntry
	if from.Forward {
		rows, err = q.ChatForward(ctx, wanted)
	} else {
		wanted.After, wanted.Through = 0, min(state.Head, from.Seq-1)
		rows, err = q.ChatBackward(ctx, db.ChatBackwardParams(wanted))
	}
	if err != nil {
		return h, fmt.Errorf("read chat entries: %w", err)
	}
	if rows, h.Next = page.Cut(rows, request.Limit, func(row db.ChatEntry) place { return place{row.Seq, from.Forward} }); !from.Forward {
		slices.Reverse(rows)
	}
	h.Entries, err = s.entriesOf(ctx, rows)
	return h, err
}

// Conversations returns a page of a player's direct conversations, the latest first.
func (s *Service) Conversations(ctx context.Context, whose id.ID, request page.Request) ([]Conversation, string, error) {
	type position struct {
		Time  time.Time `json:"t"`
		Other id.ID     `json:"o"`
	}
	before, err := page.Position(request, position{s.frame.Clock.Now().AddDate(1, 0, 0), id.Last()})
	if err != nil {
		return nil, "", err
	}
	rows, err := db.New(s.frame.DB.Batch).ChatConversations(ctx, db.ChatConversationsParams{
		Player: whose, Since: s.horizon(), BeforeTime: before.Time, BeforeID: before.Other, Most: request.Fetch(),
	})
	if err != nil {
		return nil, "", fmt.Errorf("read conversations: %w", err)
	}
	rows, next := page.Cut(rows, request.Limit, func(row db.ChatConversationsRow) position { return position{row.ActiveAt, row.Other} })
	nicknames, err := s.players.Nicknames(ctx, batch.Column(rows, func(row db.ChatConversationsRow) id.ID { return row.Other }))
	conversations := make([]Conversation, len(nicknames))
	for i, nickname := range nicknames {
		conversations[i] = Conversation{rows[i].Other, nickname, rows[i].Head, rows[i].ActiveAt}
	}
	return conversations, next, err
}
