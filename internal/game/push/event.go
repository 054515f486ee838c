package push

import (
	"context"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/game/phrase"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

const (
	eventPrefix = "event."
	mostFields  = 50
	fieldRunes  = 200
)

// PushCondition compares a field of an event's payload with a value. An event without the field fails it.
type PushCondition struct { //nolint:revive // Schemas are named without their package.
	Field string `json:"field" minLength:"1" maxLength:"64" doc:"Such as board, or a.b for one inside another."`
	Op    string `json:"op" enum:"eq,ne,gte,lte" doc:"The last two compare numbers."`
	Value string `json:"value" maxLength:"200"`
}

func (c PushCondition) check() error {
	if _, numeric := number(c.Value); !numeric && (c.Op == "gte" || c.Op == "lte") {
		return fault.Field("value", "expected a number")
	}
	return nil
}

func (c PushCondition) holds(values phrase.Values) bool {
	value, present := values[eventPrefix+c.Field]
	if c.Op == "eq" || c.Op == "ne" {
		return present && (value == c.Value) == (c.Op == "eq")
	}
	got, numeric := number(value)
	bound, _ := number(c.Value)
	return numeric && (c.Op == "gte" && got.Cmp(bound) >= 0 || c.Op == "lte" && got.Cmp(bound) <= 0)
}

// number has 64 bits of precision, and so keeps every score exact.
func number(text string) (*big.Float, bool) {
	parsed, _, err := new(big.Float).Parse(text, 10)
	return parsed, err == nil
}

// relay fires rules in the transaction of their events, so a push is made exactly once and costs no job.
type relay struct{ *Service }

// Wants implements jobs.Relay.
func (r relay) Wants(topic string) bool {
	return slices.ContainsFunc(r.rules.Names(), func(name string) bool { return r.rules.Get(name).follows(topic) })
}

// Pass implements jobs.Relay.
func (r relay) Pass(ctx context.Context, tx *pg.Tx, topic string, ids []id.ID) error {
	events, err := db.New(tx).EventsGet(ctx, ids)
	if err != nil {
		return fmt.Errorf("read %s events: %w", topic, err)
	}
	for _, name := range r.rules.Names() {
		if rule := r.rules.Get(name); rule.follows(topic) {
			if err := r.fire(ctx, tx, name, rule, rule.matching(events)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Rule) follows(topic string) bool { return r != nil && r.When == PushTrigger{onEvent, topic} }

func (r *Rule) matching(events []db.EventsGetRow) (occasions []Occasion) {
	for _, event := range events {
		values := phrase.Values{}
		flatten(values, eventPrefix, gjson.ParseBytes(event.Payload))
		if !slices.ContainsFunc(r.Where, func(c PushCondition) bool { return !c.holds(values) }) {
			occasions = append(occasions, Occasion{At: event.OccurredAt, Player: event.PlayerID, Values: values, event: event.ID})
		}
	}
	return occasions
}

// flatten adds an object's texts, numbers and booleans, each as one short line.
func flatten(values phrase.Values, prefix string, object gjson.Result) {
	for name, value := range object.ForEach {
		switch {
		case len(values) >= mostFields:
			return
		case value.IsObject():
			flatten(values, prefix+name.Str+".", value)
		case !value.IsArray() && value.Type != gjson.Null:
			values[prefix+name.Str] = clip(oneLine(value.String()), fieldRunes)
		}
	}
}

func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

func clip(text string, most int) string {
	if len(text) <= most {
		return text
	}
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return text
}
