package push

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/game/phrase"
	"github.com/guildhall/guildhall/internal/ops/settings"
	"github.com/guildhall/guildhall/internal/platform/clock"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

const (
	onEvent    = "event"
	toPlayer   = "player"
	toEveryone = "everyone"

	// testRule stands for the rule of an operator's test.
	testRule = ""

	defaultLifetime = 6 * time.Hour
)

// Rule is a setting of the kind push-rule.
type Rule struct {
	When         PushTrigger         `json:"when"`
	Where        []PushCondition     `json:"where,omitzero" maxItems:"10" doc:"What must all be true of the event."`
	Delay        clock.Duration      `json:"delay,omitzero" doc:"How long after that the push is due."`
	QuietHours   *QuietHours         `json:"quietHours,omitzero" doc:"A push that falls due in them is held until they end."`
	ExpiresAfter clock.Duration      `json:"expiresAfter" required:"false" doc:"How late a push is still worth sending. Quiet hours do not count."`
	To           *PushAudience       `json:"to,omitzero" doc:"Without it, an event's player, and everyone for any other trigger."`
	Template     string              `json:"template" maxLength:"64"`
	Values       []phrase.NamedValue `json:"values,omitzero" maxItems:"20" doc:"For placeholders that neither the event nor the player fills."`
	Link         string              `json:"link,omitzero" maxLength:"256" pattern:"^[!-~]*$" patternDescription:"ASCII without spaces" doc:"Passed to the game, to tell it what to open."`
	Collapse     bool                `json:"collapse,omitzero" doc:"Whether a device shows only the latest of this rule's pushes."`
}

// PushTrigger says when a rule fires.
type PushTrigger struct { //nolint:revive // Schemas are named without their package.
	Kind  string `json:"kind" maxLength:"64" doc:"Such as event or schedule."`
	Value string `json:"value" maxLength:"200" doc:"The type of event, or a cron expression in the game's time zone."`
}

// PushAudience says whom a rule is for.
type PushAudience struct { //nolint:revive // As above.
	Kind  string `json:"kind" maxLength:"64" doc:"Such as player or everyone."`
	Value string `json:"value,omitzero" maxLength:"200" doc:"Which one, for a kind that has several."`
}

func (r *Rule) audience() PushAudience {
	switch {
	case r.To != nil:
		return *r.To
	case r.When.Kind == onEvent:
		return PushAudience{Kind: toPlayer}
	default:
		return PushAudience{Kind: toEveryone}
	}
}

func prepareRule(_ string, rule *Rule) error {
	switch lifetime := time.Duration(rule.ExpiresAfter); {
	case lifetime < time.Minute || lifetime > 28*day:
		return fault.Field("expiresAfter", "expected between 1m and 672h")
	case time.Duration(rule.Delay) > 365*day:
		return fault.Field("delay", "expected at most 8760h")
	case rule.When.Kind != onEvent && len(rule.Where) > 0:
		return fault.Field("where", "only an event has fields")
	case rule.When.Kind != onEvent && rule.audience().Kind == toPlayer:
		return fault.Field("to.kind", "only an event has a player")
	case rule.QuietHours != nil && rule.QuietHours.From == rule.QuietHours.Until:
		return fault.Field("quietHours.until", "must differ from the start")
	}
	for i, condition := range rule.Where {
		if err := condition.check(); err != nil {
			return fault.Under(fault.Item("where", i), err)
		}
	}
	return nil
}

func (s *Service) checkRule(rule *Rule, all *settings.Snapshot) error {
	supplied, err := s.checkTrigger(rule.When, all)
	if err != nil {
		return fault.Under("when", err)
	}
	if err := s.checkAudience(rule.audience(), all); err != nil {
		return fault.Under("to", err)
	}
	values := phrase.ValuesOf(rule.Values)
	return fault.Under("template", s.templates.Check(all, rule.Template, func(placeholder string) bool {
		_, given := values[placeholder]
		return given || slices.Contains(supplied, placeholder) || rule.When.Kind == onEvent && strings.HasPrefix(placeholder, eventPrefix)
	}))
}

func (s *Service) checkTrigger(when PushTrigger, all *settings.Snapshot) (placeholders []string, err error) {
	if when.Kind == onEvent {
		return nil, nil
	}
	trigger := s.triggers[when.Kind]
	if trigger == nil {
		return nil, expected("kind", append(slices.Collect(maps.Keys(s.triggers)), onEvent))
	}
	placeholders, err = trigger.Check(all, when.Value)
	return placeholders, fault.Under("value", err)
}

func (s *Service) checkAudience(to PushAudience, all *settings.Snapshot) error {
	if to.Kind == toPlayer {
		return fault.Under("value", takesNoValue(to.Value))
	}
	audience := s.audiences[to.Kind]
	if audience == nil {
		return expected("kind", append(slices.Collect(maps.Keys(s.audiences)), toPlayer))
	}
	return fault.Under("value", audience.Check(all, to.Value))
}

// ruleChanged starts a trigger from now, so that a new rule never fires for the past.
func (s *Service) ruleChanged(ctx context.Context, tx *pg.Tx, name string, before, after *Rule) error {
	switch topics := s.frame.Jobs.Topics(); {
	case after != nil && after.When.Kind == onEvent && !slices.Contains(topics, after.When.Value):
		return expected("when.value", topics)
	case after == nil || after.When.Kind == onEvent:
		return db.New(tx).PushCursorDelete(ctx, name)
	case cmp.Or(before, &Rule{}).When == after.When:
		return nil
	default:
		return db.New(tx).PushCursorPut(ctx, db.PushCursorPutParams{Rule: name, Through: s.frame.Clock.Now()})
	}
}

// knowRules makes sure that a rule which seems deleted is not merely newer than this process's settings.
func (s *Service) knowRules(ctx context.Context, tx *pg.Tx, names ...string) error {
	if slices.ContainsFunc(names, func(name string) bool { return name != testRule && s.rules.Get(name) == nil }) {
		return s.frame.Settings.Hold(ctx, tx)
	}
	return nil
}

// running returns a rule, or else why it sends nothing.
func (s *Service) running(name string) (rule *Rule, whyNot string) {
	switch rule = s.rules.Get(name); {
	case name == testRule:
		return new(Rule), ""
	case rule == nil:
		return nil, "the rule was deleted"
	case s.rules.Paused(name):
		return nil, "the rule was paused"
	default:
		return rule, ""
	}
}

func expected(field string, names []string) error {
	return fault.Field(field, "expected one of %s", strings.Join(slices.Sorted(slices.Values(names)), ", "))
}
