package reward

import (
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/guildhall/guildhall/internal/game/event"
	"github.com/guildhall/guildhall/internal/game/wallet"
	"github.com/guildhall/guildhall/internal/ops/action"
	"github.com/guildhall/guildhall/internal/ops/settings"
	"github.com/guildhall/guildhall/internal/platform/expr"
	"github.com/guildhall/guildhall/internal/platform/fault"
)

const (
	// RuleKind is the kind of a rule's setting.
	RuleKind = "reward-rule"
	// MaxAmount is the most that one grant gives of a resource.
	MaxAmount = 1_000_000_000_000_000
)

// Rule is a setting of the kind reward-rule.
type Rule struct {
	event.Trigger
	Grant    []RuleAmount `json:"grant" minItems:"1" maxItems:"20"`
	PerDay   int64        `json:"perDay,omitzero" minimum:"1" maximum:"1000000" doc:"The most grants for one player in a game day."`
	Total    int64        `json:"total,omitzero" minimum:"1" maximum:"1000000" doc:"The most for one player ever."`
	Delivery string       `json:"delivery,omitzero" enum:"wallet,inbox" default:"wallet"`
	Title    string       `json:"title,omitzero" maxLength:"200" doc:"Of the inbox item."`
	Budgets  []Budget     `json:"budgets,omitzero" maxItems:"20"`
	Shadow   bool         `json:"shadow,omitzero" doc:"Records what it would have paid, and pays nothing."`
}

// RuleAmount is how much a rule grants of one resource.
type RuleAmount struct {
	Resource string `json:"resource" maxLength:"64" format:"resource"`
	Amount   int64  `json:"amount,omitzero" minimum:"1" maximum:"1000000000000000"`
	Formula  string `json:"formula,omitzero" maxLength:"2000" doc:"In place of amount, in CEL. Such as: 10 + min(event.streak, 7) * 5"`
}

// rule is a Rule that has been compiled.
type rule struct {
	*Rule
	name    string
	matcher *event.Matcher
	amounts []expr.Amount
	// broken is why a stored rule does not compile in this release.
	broken error
}

// book is the rules of one snapshot of the settings.
type book struct {
	byEvent map[string][]*rule
	risks   []*risk
	options *Options
}

func (s *Service) declareRules() {
	s.rules = settings.Declare(s.frame.Settings, settings.Spec[Rule]{
		Kind: RuleKind, Summary: "What players are paid for an event", Prepare: prepareRule, Gives: s.gives,
		WhenPaused: "Its grants are held, and paid when it resumes unless they have been revoked.",
		Refers: func(r *Rule, all *settings.Snapshot) error {
			_, err := s.compile(all, "", r)
			return err
		},
	})
}

func prepareRule(_ string, r *Rule) error {
	for i, amount := range r.Grant {
		if (amount.Amount == 0) == (amount.Formula == "") {
			return fault.Field(fault.Item("grant", i)+".amount", "expected an amount or a formula, and not both")
		}
	}
	for i := range r.Budgets {
		at, b := fault.Item("budgets", i), &r.Budgets[i]
		switch {
		case r.position(b.Resource) < 0:
			return fault.Field(at+".resource", "the rule grants no %s", b.Resource)
		case r.budget(b.Resource) != b:
			return fault.Field(at+".resource", "%s is listed twice", b.Resource)
		case b.Fallback > 0 && b.FallbackPerDay < b.Fallback:
			return fault.Field(at+".fallbackPerDay", "expected at least the fallback, which needs a cap of its own")
		}
	}
	return nil
}

func (r *Rule) position(resource string) int {
	return slices.IndexFunc(r.Grant, func(amount RuleAmount) bool { return amount.Resource == resource })
}

func (s *Service) compile(all *settings.Snapshot, name string, r *Rule) (_ *rule, err error) {
	compiled := &rule{Rule: r, name: name}
	if compiled.matcher, err = s.events.Compile(all, settings.Key{Kind: RuleKind, Name: name}, r.Trigger); err != nil {
		return nil, err
	}
	var most []wallet.Amount
	for i, granted := range r.Grant {
		amount := expr.Fixed(granted.Amount)
		if granted.Formula != "" {
			if amount, err = compiled.matcher.Scope.Amount(granted.Formula, MaxAmount); err != nil {
				return nil, fault.Under(fault.Item("grant", i)+".formula", err)
			}
		}
		compiled.amounts, most = append(compiled.amounts, amount), append(most, wallet.Amount{Resource: granted.Resource, Amount: amount.Most})
	}
	for i, b := range r.Budgets {
		if usual := most[r.position(b.Resource)].Amount; b.Fallback > 0 && b.Fallback >= usual {
			return nil, fault.Field(fault.Item("budgets", i)+".fallback", "must be less than the %d that the rule grants", usual)
		}
	}
	return compiled, fault.Under("grant", s.wallets.Check(most, all))
}

func (s *Service) compileBook(all *settings.Snapshot) *book {
	b := &book{byEvent: map[string][]*rule{}, options: s.options.OnlyIn(all)}
	for _, name := range all.Names(RuleKind) {
		stored := s.rules.In(all, name)
		compiled, err := s.compile(all, name, stored)
		if err != nil {
			compiled = &rule{Rule: stored, name: name, broken: err}
		}
		b.byEvent[stored.Event] = append(b.byEvent[stored.Event], compiled)
	}
	for _, name := range all.Names(riskKind) {
		compiled := &risk{RiskRule: s.risks.In(all, name), name: name}
		compiled.condition, compiled.broken = s.compileRisk(all, compiled.RiskRule)
		b.risks = append(b.risks, compiled)
	}
	return b
}

// gives describes a day of the rule at its worst. Only a budget bounds that.
func (s *Service) gives(r *Rule, all *settings.Snapshot) (payouts []action.Payout) {
	compiled, err := s.compile(all, "", r)
	if err != nil || r.Shadow {
		return nil
	}
	terms, _ := json.Marshal(r.Trigger)
	for i, amount := range compiled.amounts {
		payout := action.Payout{Resource: r.Grant[i].Resource, Each: amount.Most, Players: action.Everyone, Terms: fmt.Sprint(string(terms), r.PerDay, r.Total)}
		if b := r.budget(payout.Resource); b != nil {
			payout.Players = (b.PerDay + b.FallbackPerDay + amount.Most - 1) / max(amount.Most, 1)
		}
		payouts = append(payouts, payout)
	}
	return payouts
}

// earns returns what an event is due before any cap or budget, or nil.
func (r *rule) earns(o *event.Occurrence) (rewards []wallet.Amount, _ error) {
	if r.broken != nil {
		return nil, r.broken
	}
	if matches, err := r.matcher.Matches(o); !matches {
		return nil, err
	}
	for i, formula := range r.amounts {
		amount, err := formula.Of(o.Value)
		if err != nil {
			return nil, err
		} else if amount > 0 {
			rewards = append(rewards, wallet.Amount{Resource: r.Grant[i].Resource, Amount: amount})
		}
	}
	return rewards, nil
}
