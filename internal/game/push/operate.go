package push

import (
	"context"
	"fmt"
	"net/http"

	"github.com/guildhall/guildhall/internal/game/phrase"
	"github.com/guildhall/guildhall/internal/game/player"
	"github.com/guildhall/guildhall/internal/ops/action"
	"github.com/guildhall/guildhall/internal/ops/privacy"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/ops/table"
	"github.com/guildhall/guildhall/internal/platform/clock"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
)

// shownOfToken is how many of its last characters name a token to people.
const shownOfToken = 6

type testPush struct {
	player.Ref
	Template string              `json:"template" maxLength:"64"`
	Values   []phrase.NamedValue `json:"values,omitzero" maxItems:"50" doc:"For its placeholders."`
	action.Why
}

type queuedPush struct {
	Cause id.ID `json:"cause" doc:"Finds the decision in the table pushes."`
}

func (s *Service) declareOperations() {
	ending := fmt.Sprintf("'…' || right(token, %d)", shownOfToken)
	s.frame.Tables.Declare(table.Spec{
		Name: "pushes", Summary: "Each push, and why it was or was not sent", Section: table.LiveOps, Roles: staff.Readers(), From: "pushes", Sort: "-createdAt",
		Columns: []table.Column{
			table.ID("id").Detail(), table.Time("createdAt"), table.Player(), table.Text("rule").SQL("coalesce(nullif(rule, ''), '(test)')"),
			table.State(states()...), table.Text("detail"), table.Integer("devices"), table.Text("template").Detail(), table.Text("language").Detail(),
			table.ID("cause").Detail(), table.Integer("attempts").Detail(), table.Time("dueAt").Detail(), table.Time("expiresAt").Detail(), table.Time("decidedAt").Detail(),
		},
	})
	s.frame.Tables.Declare(table.Spec{
		Name: "push-broadcasts", Summary: "Each time that a push rule fired for a group of players", Roles: staff.Readers(), From: "push_broadcasts", Sort: "-dueAt",
		Columns: []table.Column{
			table.ID("id").Detail(), table.Time("dueAt"), table.Text("rule"), table.State(pending, done, expired, cancelled), table.Integer("players"), table.Time("expiresAt").Detail(),
		},
	})
	s.frame.Tables.Declare(table.Spec{
		Name: "push-tokens", Summary: "The devices that have registered for pushes", Roles: staff.Readers(), From: "push_tokens JOIN push_players USING (player_id)", Sort: "-id",
		Columns: []table.Column{
			table.ID("id").Detail(), table.Player(), table.Text("provider"), table.Text("token").SQL(ending), table.Bool("sandbox"), table.Text("package").Detail(),
			table.Text("language"), table.Text("timezone"), table.Bool("optedOut"), table.Time("registeredAt"),
		},
	})
	s.frame.Personal.Declare(
		privacy.Rule{Table: "push_players", Section: "pushPreferences", Order: "player_id", Columns: []string{"opted_out"}},
		privacy.Rule{Table: "push_tokens", Section: "pushTokens", Order: "id", Columns: []string{"provider", ending + " AS token", "package", "language", "timezone", "registered_at"}},
		privacy.Rule{Table: "pushes", Section: "pushes", Order: "id", Columns: []string{"rule", "template", "state", "created_at", "decided_at"}},
		privacy.Rule{Table: "push_broadcasts"},
	)
	action.Declare(s.frame.Actions, action.Spec{
		Name: "players.test-push", Summary: "Send a player a push now, outside their rate limit", Method: http.MethodPost, Path: "/players/{id}/test-push",
		Roles: []staff.Role{staff.LiveOps, staff.Support}, On: "players", KeyOptional: true,
	}, s.test)
}

func (s *Service) test(ctx context.Context, call *action.Call, in *testPush) (queuedPush, error) {
	if _, err := s.templates.Render(in.Template, "", phrase.Reader{}.With(phrase.ValuesOf(in.Values))); err != nil {
		return queuedPush{}, fault.Under("template", err)
	}
	rule, cause := Rule{Values: in.Values, ExpiresAfter: clock.Duration(defaultLifetime)}, id.New()
	o, err := rule.order(Occasion{At: call.Now, Player: in.ID, event: cause})
	if err != nil {
		return queuedPush{}, err
	}
	stored, err := s.enqueue(ctx, call.Tx, queue{rule: testRule, template: in.Template}, []order{o})
	if err == nil && stored == 0 {
		err = player.NotFound(in.ID)
	}
	call.Changed(player.Target(in.ID), nil, in)
	return queuedPush{cause}, err
}
