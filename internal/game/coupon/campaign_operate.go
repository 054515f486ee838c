package coupon

import (
	"context"
	"net/http"
	"slices"
	"strconv"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/ops/action"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/ops/table"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

type entryResolution struct {
	ID string `json:"id"`
	action.Why
}

func (s *campaigns) declareOperations() {
	problem := table.Text("problem")
	if s.account.client == nil {
		problem = problem.SQL(table.Literal("X is not configured") + "::text")
	}
	s.frame.Tables.Declare(table.Spec{
		Name: "x-campaigns", Summary: "How far each campaign on X has read, and what holds it up", Roles: staff.Readers(),
		From: "x_campaigns", Key: []string{"name"}, Sort: "name", Live: true,
		Columns: []table.Column{table.Text("name"), table.Text("post"), table.Time("readAt"), table.Text("sinceId").Detail(), problem},
	})
	s.frame.Tables.Declare(table.Spec{
		Name: "x-entries", Summary: "Who has taken part in a campaign on X, and what they were sent", Roles: []staff.Role{staff.Support, staff.LiveOps},
		From: "x_entries", Sort: "-id", Live: true,
		Columns: []table.Column{
			table.Serial("id").Sorted().Detail(), table.Text("campaign"), table.Text("userId"), table.Bool("mentioned"), table.Bool("reposted"),
			table.State(waiting, sending, sent, refused, review), table.Text("code").Only(issuers()...), table.Time("triedAt"), table.Text("detail"),
		},
	})
	s.declareResolution("mark-sent", "Record that a message in doubt has arrived", sent, review)
	s.declareResolution("resend", "Send a message again; one that was in doubt has the same code", waiting, review, refused)
}

func (s *campaigns) declareResolution(verb, summary, to string, from ...string) {
	action.Declare(s.frame.Actions, action.Spec{
		Name: "x." + verb, Summary: summary, Method: http.MethodPost, Path: "/x/entries/{id}/" + verb, Roles: issuers(), On: "x-entries", While: from,
	}, func(ctx context.Context, call *action.Call, in *entryResolution) (none struct{}, _ error) {
		q := db.New(call.Tx)
		serial, _ := strconv.ParseInt(in.ID, 10, 64) // Junk finds nothing.
		switch state, err := q.XEntryLock(ctx, serial); {
		case pg.NoRows(err):
			return none, fault.New(fault.NotFound, "entry_not_found", "there is no entry %q", in.ID)
		case err != nil || state == to:
			return none, err
		case !slices.Contains(from, state):
			return none, fault.New(fault.Conflict, "entry_not_in_review", "the entry's state is %s", state)
		default:
			call.Changed("x-entry/"+in.ID, state, to)
			return none, q.XEntryResolve(ctx, db.XEntryResolveParams{ID: serial, State: to})
		}
	})
}
