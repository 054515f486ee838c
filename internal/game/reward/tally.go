package reward

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/game/event"
	"github.com/guildhall/guildhall/internal/game/wallet"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/id"
)

// claim is what one rule would give for one event, and then what caps and budgets leave of it.
type claim struct {
	*event.Occurrence
	rule    *rule
	day     time.Time
	rewards []wallet.Amount
	uses    []use
	// capped names what left nothing of it.
	capped string
}

// use is what a claim takes of one resource.
type use struct {
	wallet.Amount
	degraded bool
}

// tally is what caps and budgets have been used for. A shadow rule keeps counts of its own.
type tally struct {
	grants map[capKey]int64
	spent  map[budgetKey]spending
}

// capKey has the zero day for all days together.
type capKey struct {
	player id.ID
	rule   string
	shadow bool
	day    time.Time
}

type budgetKey struct {
	rule, resource string
	shadow         bool
	day            time.Time
}

type spending struct{ amount, fallback int64 }

type limit struct {
	capKey
	most int64
	name string
}

func newTally() tally { return tally{map[capKey]int64{}, map[budgetKey]spending{}} }

func (c *claim) limits() []limit {
	return []limit{
		{capKey{c.Player, c.rule.name, c.rule.Shadow, time.Time{}}, c.rule.Total, "the player's total"},
		{capKey{c.Player, c.rule.name, c.rule.Shadow, c.day}, c.rule.PerDay, "the player's cap for the day"},
	}
}

// readTally reads what bears on these claims. It needs the backlog's lock.
func readTally(ctx context.Context, q *db.Queries, claims []*claim) (tally, error) {
	var (
		caps []capKey
		days []time.Time
	)
	for _, c := range claims {
		for _, l := range c.limits() {
			if l.most > 0 {
				caps = append(caps, l.capKey)
			}
		}
		if len(c.rule.Budgets) > 0 {
			days = append(days, c.day)
		}
	}
	t := newTally()
	if err := t.readCaps(ctx, q, batch.Distinct(caps)); err != nil || days == nil {
		return t, err
	}
	rows, err := q.UsageOfDays(ctx, batch.Distinct(days))
	if err != nil {
		return t, fmt.Errorf("read the use of budgets: %w", err)
	}
	for _, row := range rows {
		t.spent[budgetKey{row.Rule, row.Resource, row.Shadow, row.Day}] = spending{row.Amount, row.Fallback}
	}
	return t, nil
}

func (t tally) readCaps(ctx context.Context, q *db.Queries, caps []capKey) error {
	if len(caps) == 0 {
		return nil
	}
	counts, err := q.GrantCounts(ctx, db.GrantCountsParams{
		Players: batch.Column(caps, func(k capKey) id.ID { return k.player }), Rules: batch.Column(caps, func(k capKey) string { return k.rule }),
		Shadows: batch.Column(caps, func(k capKey) bool { return k.shadow }), Days: batch.Column(caps, func(k capKey) time.Time { return k.day }),
	})
	if err != nil {
		return fmt.Errorf("count grants: %w", err)
	}
	for i, count := range counts {
		t.grants[caps[i]] = count
	}
	return nil
}

// settle applies caps and budgets to the next claim, and counts what is left of it.
func (t tally) settle(c *claim) {
	limits, due := c.limits(), c.rewards
	c.rewards = nil
	for _, l := range limits {
		if l.most > 0 && t.grants[l.capKey] >= l.most {
			c.capped = l.name
			return
		}
	}
	for _, amount := range due {
		taken := t.take(c, amount)
		if c.uses = append(c.uses, taken); taken.Amount.Amount > 0 {
			c.rewards = append(c.rewards, taken.Amount)
		}
	}
	if c.rewards == nil {
		c.capped = "the budget"
		return
	}
	for _, l := range limits {
		t.grants[l.capKey]++
	}
}

func (t tally) take(c *claim, due wallet.Amount) use {
	key, b := budgetKey{c.rule.name, due.Resource, c.rule.Shadow, c.day}, c.rule.budget(due.Resource)
	spent, taken := t.spent[key], use{Amount: due}
	if b == nil || due.Amount <= b.allowed(hourOf(c.Subject))-spent.amount {
		spent.amount = min(spent.amount+due.Amount, 1<<62)
	} else {
		if taken.degraded, taken.Amount.Amount = true, min(b.Fallback, due.Amount); taken.Amount.Amount > b.FallbackPerDay-spent.fallback {
			taken.Amount.Amount = 0
		}
		spent.fallback += taken.Amount.Amount
	}
	t.spent[key] = spent
	return taken
}

func (c *claim) degraded() bool {
	return slices.ContainsFunc(c.uses, func(u use) bool { return u.degraded })
}

func storeUsage(ctx context.Context, q *db.Queries, claims []*claim) error {
	var rows db.UsageAddParams
	for _, c := range claims {
		hour := hourOf(c.Subject)
		for _, u := range c.uses {
			allowed, b := int64(-1), c.rule.budget(u.Resource)
			if b != nil {
				allowed = b.allowed(hour)
			} else {
				b = new(Budget)
			}
			rows.Days, rows.Hours = append(rows.Days, c.day), append(rows.Hours, hour)
			rows.Rules, rows.Shadows = append(rows.Rules, c.rule.name), append(rows.Shadows, c.rule.Shadow)
			rows.Resources, rows.Amounts = append(rows.Resources, u.Resource), append(rows.Amounts, u.Amount.Amount)
			rows.Degraded, rows.Allowed = append(rows.Degraded, u.degraded), append(rows.Allowed, allowed)
			rows.FallbackAllowed, rows.Budgets = append(rows.FallbackAllowed, b.FallbackPerDay), append(rows.Budgets, b.PerDay)
		}
	}
	if rows.Days == nil {
		return nil
	}
	if err := q.UsageAdd(ctx, rows); err != nil {
		return fmt.Errorf("count the use of budgets: %w", err)
	}
	return nil
}
