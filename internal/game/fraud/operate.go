package fraud

import (
	"context"
	"fmt"
	"net/http"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/game/player"
	"github.com/guildhall/guildhall/internal/ops/action"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/ops/table"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

const open, confirmed, dismissed = "open", "confirmed", "dismissed"

type caseVerdict struct {
	ID id.ID `json:"id"`
	action.Why
}

type pardon struct {
	Rule string `json:"rule" maxLength:"64" format:"fraud-rule" doc:"Mend or pause it first, or the next saves will break it again."`
	action.Why
}

type pardoned struct {
	Cases int64 `json:"cases"`
	Bans  int64 `json:"bans"`
}

func (s *Service) declareOperations() {
	judges := []staff.Role{staff.Support, staff.LiveOps}
	s.frame.Tables.Declare(table.Spec{
		Name: "fraud-cases", Summary: "Players whose saves broke a fraud rule, with the evidence", Section: table.Players, Prominence: 2, Roles: staff.Readers(),
		From: "fraud_cases", Sort: "-createdAt",
		Columns: []table.Column{
			table.ID("id").Detail(), table.Time("createdAt"), table.Player(), table.Text("rule"), table.State(open, confirmed, dismissed),
			table.Text("found").SQL("evidence->'findings'->0->>'found'"), table.Integer("hits"),
			table.Text("action").Of(string(Log), string(Alert), string(Ban)).Detail(), table.Time("lastSeenAt").Detail(),
			table.JSON("evidence").Detail(), table.JSON("latest").Detail(), table.Text("closedBy").Detail(),
		},
	})
	action.Declare(s.frame.Actions, action.Spec{
		Name: "fraud-cases.confirm", Summary: "Close a fraud case as cheating", Method: http.MethodPost, Path: "/fraud-cases/{id}/confirm",
		Roles: judges, On: "fraud-cases", While: []string{open},
	}, s.closeAs(confirmed))
	action.Declare(s.frame.Actions, action.Spec{
		Name: "fraud-cases.dismiss", Summary: "Close a fraud case as a false alarm, and lift its rule's ban", Method: http.MethodPost, Path: "/fraud-cases/{id}/dismiss",
		Roles: judges, On: "fraud-cases", While: []string{open},
	}, s.closeAs(dismissed))
	action.Declare(s.frame.Actions, action.Spec{
		Name: "fraud-cases.dismiss-all", Summary: "Dismiss every open case of a mistaken rule, and lift their bans", Method: http.MethodPost, Path: "/fraud-cases/dismiss-all",
		Roles: []staff.Role{staff.LiveOps}, On: "fraud-cases",
	}, s.dismissAll)
}

func (s *Service) closeAs(state string) func(context.Context, *action.Call, *caseVerdict) (struct{}, error) {
	return func(ctx context.Context, call *action.Call, in *caseVerdict) (none struct{}, err error) {
		q := db.New(call.Tx)
		row, err := q.FraudCaseLock(ctx, in.ID)
		switch {
		case pg.NoRows(err):
			return none, fault.New(fault.NotFound, "case_not_found", "there is no such case")
		case err != nil || row.State == state:
			return none, err
		case row.State != open:
			return none, fault.New(fault.Conflict, "case_closed", "this case has been %s already", row.State)
		}
		call.Changed(player.Target(row.PlayerID), nil, in)
		if err := q.FraudCaseClose(ctx, db.FraudCaseCloseParams{ID: in.ID, State: state, ClosedBy: call.Actor.Name}); err != nil || state != dismissed {
			return none, err
		}
		_, err = s.bans.Pardon(ctx, call.Tx, author(row.Rule), []id.ID{row.PlayerID})
		return none, err
	}
}

func (s *Service) dismissAll(ctx context.Context, call *action.Call, in *pardon) (pardoned, error) {
	players, err := db.New(call.Tx).FraudCasesDismiss(ctx, db.FraudCasesDismissParams{Rule: in.Rule, ClosedBy: call.Actor.Name})
	if err != nil {
		return pardoned{}, fmt.Errorf("dismiss cases: %w", err)
	}
	lifted, err := s.bans.Pardon(ctx, call.Tx, author(in.Rule), players)
	result := pardoned{int64(len(players)), lifted}
	call.Changed(author(in.Rule), nil, result)
	return result, err
}
