package reward

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/game/wallet"
	"github.com/guildhall/guildhall/internal/ops/settings"
	"github.com/guildhall/guildhall/internal/platform/clock"
	"github.com/guildhall/guildhall/internal/platform/expr"
	"github.com/guildhall/guildhall/internal/platform/fault"
)

const (
	riskKind = "risk-rule"
	// mostCounted is where a count of events stops.
	mostCounted = 1000
)

// RiskRule is a setting of the kind risk-rule.
type RiskRule struct {
	Window           clock.Duration `json:"window" doc:"How far back from each event the measures look."`
	Measures         []RiskMeasure  `json:"measures,omitzero" maxItems:"8"`
	Condition        string         `json:"condition" minLength:"1" maxLength:"2000" doc:"In CEL, over recent, grant, player and now. Such as: recent.wins > 50 && player.ageDays < 2"`
	SpendablePercent int64          `json:"spendablePercent" required:"false" minimum:"0" maximum:"99" doc:"How much of a high-risk grant the player gets to spend at once."`
	HoldFor          clock.Duration `json:"holdFor" required:"false" doc:"When the rest follows, unless it has been released or revoked."`
}

// RiskMeasure is one number about a player's recent behaviour.
type RiskMeasure struct {
	Name  string `json:"name" maxLength:"64" doc:"The condition reads it as recent.NAME."`
	Event string `json:"event,omitzero" maxLength:"64" format:"event" doc:"Counts the events of this type, up to 1,000."`
	Spent string `json:"spent,omitzero" maxLength:"64" format:"resource" doc:"Or sums what was spent of this resource."`
}

// grantVariable is what a risk rule knows of the grant.
type grantVariable struct {
	Rule    string          `json:"rule"`
	Rewards []wallet.Amount `json:"rewards"`
}

type risk struct {
	*RiskRule
	name      string
	condition expr.Condition
	broken    error
}

func (s *Service) declareRisks() {
	s.risks = settings.Declare(s.frame.Settings, settings.Spec[RiskRule]{
		Kind: riskKind, Summary: "Behaviour that makes a grant high risk", Default: RiskRule{SpendablePercent: 20, HoldFor: clock.Duration(3 * day)},
		WhenPaused: "It marks no grant.", Prepare: prepareRisk,
		Refers: func(r *RiskRule, all *settings.Snapshot) error {
			_, err := s.compileRisk(all, r)
			return err
		},
	})
}

func prepareRisk(_ string, r *RiskRule) error {
	switch {
	case time.Duration(r.Window) < time.Second || time.Duration(r.Window) > 7*day:
		return fault.Field("window", "expected between 1s and 168h")
	case time.Duration(r.HoldFor) < time.Minute || time.Duration(r.HoldFor) > 365*day:
		return fault.Field("holdFor", "expected between 1m and 8760h")
	case strings.TrimSpace(r.Condition) == "":
		return fault.Field("condition", "is required")
	}
	return nil
}

func (s *Service) compileRisk(all *settings.Snapshot, r *RiskRule) (none expr.Condition, err error) {
	recent := expr.Shape{Kind: expr.Object}
	for i, m := range r.Measures {
		switch {
		case (m.Event == "") == (m.Spent == ""):
			err = fault.Field("event", "expected an event or a resource under spent, and not both")
		case m.Event != "":
			_, err = s.events.Personal(all, m.Event)
			err = fault.Under("event", err)
		case !all.Has(settings.Key{Kind: wallet.ResourceKind, Name: m.Spent}):
			err = fault.Field("spent", "there is no resource named %q", m.Spent)
		}
		if err = cmp.Or(fault.Under("name", recent.Add(m.Name, expr.Shape{Kind: expr.Int})), err); err != nil {
			return none, fault.Under(fault.Item("measures", i), err)
		}
	}
	scope := s.targets.Scope(all, expr.Field{Name: "recent", Shape: recent}, expr.Field{Name: "grant", Shape: expr.ShapeOf(reflect.TypeFor[grantVariable]())})
	condition, err := scope.Condition(r.Condition)
	return condition, fault.Under("condition", err)
}

// suspicion is one risk rule to try on one grant.
type suspicion struct {
	grant *Grant
	risk  *risk
}

// screen sets the first state of each grant.
func (s *Service) screen(ctx context.Context, q *db.Queries, grants []*Grant) error {
	var suspicions []suspicion
	for _, g := range grants {
		switch b, accounts := s.book(g.Settings), g.DeviceAccounts(); {
		case g.shadow:
			g.state = shadow
		case accounts > b.options.DeviceAccounts && !g.Tester():
			g.standing = standing{state: frozen, withheld: g.Rewards, cause: fmt.Sprintf("a device has had %d accounts in 30 days", accounts)}
		default:
			g.state = paid
			for _, r := range b.risks {
				if !s.risks.Paused(r.name) {
					suspicions = append(suspicions, suspicion{g, r})
				}
			}
		}
	}
	measures, err := measure(ctx, q, suspicions)
	if err != nil {
		return err
	}
	for _, each := range suspicions {
		count := len(each.risk.Measures)
		each.try(measures[:count])
		measures = measures[count:]
	}
	return nil
}

func measure(ctx context.Context, q *db.Queries, suspicions []suspicion) ([]int64, error) {
	wanted := db.RecentBehaviourParams{Most: mostCounted}
	for _, each := range suspicions {
		for _, m := range each.risk.Measures {
			wanted.Players, wanted.Types, wanted.Resources = append(wanted.Players, each.grant.Player), append(wanted.Types, m.Event), append(wanted.Resources, m.Spent)
			wanted.Since, wanted.Through = append(wanted.Since, each.grant.EarnedAt.Add(-time.Duration(each.risk.Window))), append(wanted.Through, each.grant.EarnedAt)
		}
	}
	if wanted.Players == nil {
		return nil, nil
	}
	measures, err := q.RecentBehaviour(ctx, wanted)
	if err != nil {
		return nil, fmt.Errorf("measure recent behaviour: %w", err)
	}
	return measures, nil
}

// try takes a condition without a result as met, since that only delays a part. Of several rules
// that are met, the largest part is withheld, and for the longest time.
func (s suspicion) try(measures []int64) {
	g, r := s.grant, s.risk
	met, err := r.condition.Holds(func(variable string) string {
		var encoded []byte
		switch variable {
		case "recent":
			recent := make(map[string]int64, len(measures))
			for i, m := range r.Measures {
				recent[m.Name] = measures[i]
			}
			encoded, _ = json.Marshal(recent)
		case "grant":
			encoded, _ = json.Marshal(grantVariable{g.Rule, g.Rewards})
		default:
			return g.Value(variable)
		}
		return string(encoded)
	})
	if !met && err == nil && r.broken == nil {
		return
	}
	if g.state != risky {
		g.state, g.cause, g.withheld = risky, riskKind+"/"+r.name, make([]wallet.Amount, len(g.Rewards))
	}
	for i, reward := range g.Rewards {
		// In two steps, since a quest's amount can be too large to multiply.
		spendable := reward.Amount/100*r.SpendablePercent + reward.Amount%100*r.SpendablePercent/100
		g.withheld[i] = wallet.Amount{Resource: reward.Resource, Amount: max(g.withheld[i].Amount, reward.Amount-spendable)}
	}
	g.releaseAt = slices.MaxFunc([]time.Time{g.releaseAt, g.At.Add(time.Duration(r.HoldFor))}, time.Time.Compare)
}
