package chat

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/game/player"
	"github.com/guildhall/guildhall/internal/ops/action"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/ops/table"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

// The states of a report.
const (
	reportOpen      = "open"
	reportRemoved   = "removed"
	reportDismissed = "dismissed"
)

type chatRef struct {
	ID id.ID `json:"id"`
	action.Why
}

// Report puts a message before the moderators. A player's second report of it changes nothing.
func (s *Service) Report(ctx context.Context, reporter id.ID, at Address, seq int64, reason string) error {
	room, err := s.enter(ctx, reporter, at, false)
	if err != nil {
		return err
	}
	q := db.New(s.frame.DB.Main)
	message, err := q.ChatMessageAt(ctx, db.ChatMessageAtParams{Room: room.Name, Seq: seq, Since: s.horizon()})
	switch {
	case pg.NoRows(err):
		return noMessage()
	case err != nil:
		return fmt.Errorf("read a chat message: %w", err)
	case message.PlayerID == reporter:
		return fault.Field("seq", "is your own message")
	}
	added, err := q.ChatReportInsert(ctx, db.ChatReportInsertParams{
		ID: id.New(), MessageID: message.ID, Reporter: reporter, Reason: strings.TrimSpace(reason), Now: s.frame.Clock.Now(),
	})
	s.reports.Add(float64(added))
	return err
}

func noMessage() error {
	return fault.New(fault.NotFound, "message_not_found", "there is no such message")
}

func (s *Service) declareOperations() {
	moderators := []staff.Role{staff.Support, staff.LiveOps}
	s.frame.Tables.Declare(table.Spec{
		Name: "chat-messages", Summary: "What players have written, in every room", Section: table.Players, Roles: moderators,
		From: "chat_entries", Where: "kind = 'message'", Sort: "-sentAt",
		Columns: []table.Column{
			table.ID("id").Detail(), table.Time("sentAt").SQL("created_at"), table.Player(), table.Text("text"), table.Text("room"), table.Integer("seq").Detail(),
			table.State("shown", "removed").SQL("CASE WHEN removed_at IS NULL THEN 'shown' ELSE 'removed' END"),
		},
	})
	s.frame.Tables.Declare(table.Spec{
		Name: "chat-reports", Summary: "Messages that players have reported", Section: table.Players, Roles: moderators, From: "chat_reports", Sort: "-createdAt",
		Columns: []table.Column{
			table.ID("id").Detail(), table.Time("createdAt"), table.Player(), table.Text("text"), table.Text("reason"),
			table.State(reportOpen, reportRemoved, reportDismissed), table.ID("reporter").SQL("reporter_id").As(table.AsPlayer),
			table.Text("room").Detail(), table.ID("message").SQL("message_id").Detail(),
		},
	})
	action.Declare(s.frame.Actions, action.Spec{
		Name: "chat-messages.remove", Summary: "Remove a message", Method: http.MethodDelete, Path: "/chat-messages/{id}",
		Roles: moderators, On: "chat-messages", While: []string{"shown"},
	}, func(ctx context.Context, call *action.Call, in *chatRef) (struct{}, error) {
		author, err := s.remove(ctx, call, in.ID)
		call.Changed(player.Target(author), nil, in)
		return struct{}{}, err
	})
	action.Declare(s.frame.Actions, action.Spec{
		Name: "chat-reports.uphold", Summary: "Remove the reported message", Method: http.MethodPost, Path: "/chat-reports/{id}/uphold",
		Roles: moderators, On: "chat-reports", While: []string{reportOpen, reportDismissed},
	}, s.settle(reportRemoved))
	action.Declare(s.frame.Actions, action.Spec{
		Name: "chat-reports.dismiss", Summary: "Keep the message, and close its reports", Method: http.MethodPost, Path: "/chat-reports/{id}/dismiss",
		Roles: moderators, On: "chat-reports", While: []string{reportOpen},
	}, s.settle(reportDismissed))
}

// settle returns the action that gives all the reports of one message this state.
func (s *Service) settle(state string) func(context.Context, *action.Call, *chatRef) (struct{}, error) {
	return func(ctx context.Context, call *action.Call, in *chatRef) (none struct{}, _ error) {
		q := db.New(call.Tx)
		report, err := q.ChatReportGet(ctx, in.ID)
		if pg.NoRows(err) {
			return none, fault.New(fault.NotFound, "report_not_found", "there is no such report")
		} else if err != nil {
			return none, fmt.Errorf("read a report: %w", err)
		}
		call.Changed(player.Target(report.PlayerID), report.State, state)
		if state == reportRemoved {
			// A report outlives its message.
			if _, err := s.remove(ctx, call, report.MessageID); !fault.Is(err, "message_not_found") {
				return none, err
			}
		}
		return none, q.ChatReportsSettle(ctx, db.ChatReportsSettleParams{MessageID: report.MessageID, State: state})
	}
}

// remove keeps the text for moderators, until it expires.
func (s *Service) remove(ctx context.Context, call *action.Call, message id.ID) (author id.ID, _ error) {
	q := db.New(call.Tx)
	row, err := q.ChatMessageLock(ctx, message)
	if pg.NoRows(err) {
		return author, noMessage()
	} else if err != nil || row.RemovedAt != nil {
		return row.PlayerID, err
	}
	if err := q.ChatMessageRemove(ctx, db.ChatMessageRemoveParams{ID: message, Now: call.Now}); err != nil {
		return author, fmt.Errorf("remove a chat message: %w", err)
	}
	if err := q.ChatReportsSettle(ctx, db.ChatReportsSettleParams{MessageID: message, State: reportRemoved}); err != nil {
		return author, fmt.Errorf("settle reports: %w", err)
	}
	return row.PlayerID, s.appendIn(ctx, call.Tx, []*draft{{room: Room{Name: row.Room}, Entry: Entry{Type: Removed, Target: row.Seq}}})
}
