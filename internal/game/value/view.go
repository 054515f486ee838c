package value

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/game/player"
	"github.com/guildhall/guildhall/internal/ops/action"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/ops/table"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

type playerLabels struct {
	Labels []playerLabel `json:"labels"`
}

type playerLabel struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	Why   string `json:"why"`
}

type valueFlag struct {
	player.Ref
	Level *int32 `json:"level,omitzero" minimum:"0" maximum:"10" doc:"Without one, the player's purchases decide again."`
	action.Why
}

type highSpenderEdit struct {
	player.Ref
	Listed bool `json:"listed,omitzero" doc:"One who is taken off does not join again by themselves."`
	action.Why
}

func (s *Service) declareViews() {
	columns := []table.Column{
		table.Player(), table.Integer("spend"), table.Integer("recentSpend"), table.Integer("highestPrice").SQL("highest"), table.Integer("purchases"), table.Integer("rfmLevel"),
		table.Integer("purchaseLevel").SQL("coalesce(flag, purchase_level)"), table.Bool("flagged").SQL("flag IS NOT NULL").Detail(), table.Bool("inDebt").Detail(),
	}
	spec := table.Spec{Roles: staff.Readers(), From: "player_values", Key: []string{table.PlayerColumn}, Sort: table.PlayerColumn, Columns: columns}
	payers, high := spec, spec
	payers.Name, payers.Summary = "player-values", "The labels of those who have paid, with money in minor units of the reporting currency"
	high.Name, high.Summary, high.Where, high.Section = "high-spenders", "Those who have reached the top purchase level, or were added", "high_spender", table.Payments
	s.frame.Tables.Declare(payers)
	s.frame.Tables.Declare(high)

	action.Declare(s.frame.Actions, action.Spec{
		Name: "values.explain", Summary: "Explain a player's value labels and segments", Method: http.MethodGet, Path: "/players/{id}/value", Roles: staff.Readers(), On: "players",
	}, func(ctx context.Context, call *action.Call, in *player.Ref) (playerLabels, error) {
		return s.explain(ctx, db.New(call.Tx), in.ID)
	})
	editors := []staff.Role{staff.LiveOps, staff.Finance}
	action.Declare(s.frame.Actions, action.Spec{
		Name: "values.flag", Summary: "Override a player's purchase level", Method: http.MethodPut, Path: "/players/{id}/purchase-level", Roles: editors, On: "players",
	}, func(ctx context.Context, call *action.Call, in *valueFlag) (playerLabels, error) {
		if top := len(s.rules.Only().Levels); in.Level != nil && int(*in.Level) > top {
			return playerLabels{}, fault.Field("level", "the top level is %d", top)
		}
		return s.edit(ctx, call, in.ID, func(q *db.Queries) error {
			return q.ValueFlag(ctx, db.ValueFlagParams{PlayerID: in.ID, Flag: in.Level})
		})
	})
	action.Declare(s.frame.Actions, action.Spec{
		Name: "values.list", Summary: "List a player as a high spender, or take them off", Method: http.MethodPut, Path: "/players/{id}/high-spender", Roles: editors, On: "players",
	}, func(ctx context.Context, call *action.Call, in *highSpenderEdit) (playerLabels, error) {
		return s.edit(ctx, call, in.ID, func(q *db.Queries) error {
			return q.ValueList(ctx, db.ValueListParams{PlayerID: in.ID, Listed: in.Listed})
		})
	})
}

func (s *Service) edit(ctx context.Context, call *action.Call, whose id.ID, change func(*db.Queries) error) (playerLabels, error) {
	q, one := db.New(call.Tx), []id.ID{whose}
	before, err := s.explain(ctx, q, whose)
	if err != nil {
		return before, err
	}
	if err := cmp.Or(s.Note(ctx, call.Tx, one, Amendment), change(q), s.label(ctx, q, one, one)); err != nil {
		return before, err
	}
	after, err := s.explain(ctx, q, whose)
	call.Changed(player.Target(whose), before, after)
	return after, err
}

func (s *Service) explain(ctx context.Context, q *db.Queries, whose id.ID) (playerLabels, error) {
	subjects, err := s.targets.Subjects(ctx, q, []id.ID{whose})
	if err != nil || subjects[whose] == nil {
		return playerLabels{}, cmp.Or[error](err, player.NotFound(whose))
	}
	v, err := q.ValueGet(ctx, whose)
	if err != nil && !pg.NoRows(err) {
		return playerLabels{}, err
	}
	r := s.rules.Only()
	rfm := fmt.Sprintf("r is %d, against thresholds of %d and %d; f is %d; m is %d", v.Highest, r.Thresholds[0], r.Thresholds[1], v.Purchases, v.Spend)
	if v.FellAt != nil {
		rfm += fmt.Sprintf("; within a step of level %d until %s", v.RfmPeak, v.FellAt.Add(time.Duration(r.Observation)).UTC().Format(time.RFC3339))
	}
	if !v.PlayerID.IsZero() && s.frame.Clock.Now().Sub(v.ActiveAt) >= time.Duration(r.Window) {
		rfm += "; the level stands as it was, since the player is not active"
	}
	level := fmt.Sprintf("%d in all and %d in 30 days, and the products bought, reach level %d", v.Spend, v.RecentSpend, v.PurchaseLevel)
	if v.Flag != nil {
		level += "; an operator has overridden that"
	}
	listed := "has not reached the top level"
	if v.HighSpender != nil {
		listed = map[bool]string{true: "has reached the top level, or was added", false: "was taken off by an operator"}[*v.HighSpender]
	}
	tier, row := subjects[whose].StartingTier()
	return playerLabels{[]playerLabel{
		{"rfmLevel", fmt.Sprint(max(v.RfmLevel, 1)), rfm},
		{"startingTier", fmt.Sprint(tier), fmt.Sprintf("an eCPM of %d, from the row for %s and %s", row.ECPM, cmp.Or(row.Country, "any country"), cmp.Or(row.Device, "any device"))},
		{"purchaseLevel", fmt.Sprint(*cmp.Or(v.Flag, &v.PurchaseLevel)), level},
		{"highSpender", fmt.Sprint(v.HighSpender != nil && *v.HighSpender), listed},
		{"segments", strings.Join(subjects[whose].Segments(), ", "), "their conditions hold now"},
	}}, nil
}
