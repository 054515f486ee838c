package fraud

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/game/profile"
	"github.com/guildhall/guildhall/internal/ops/notify"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/input"
	"github.com/guildhall/guildhall/internal/platform/pg"
	"github.com/guildhall/guildhall/internal/provider"
)

// alertsAnHour keeps a mistaken rule, which every player breaks, from burying the channels.
const alertsAnHour = 20

func (s *Service) alert(ctx context.Context, tx *pg.Tx, rule string, now time.Time, opened []*suspect, banned []id.ID) error {
	q, hour := db.New(tx), now.Truncate(time.Hour)
	cases, err := q.FraudCasesSince(ctx, db.FraudCasesSinceParams{Rule: rule, Since: hour, Most: int32(alertsAnHour + len(opened))})
	if err != nil {
		return fmt.Errorf("count recent cases: %w", err)
	}
	left := min(alertsAnHour-(int(cases)-len(opened)), len(opened))
	for _, found := range opened[:left] {
		summary, err := profile.Summarise(ctx, q, found.player)
		if err != nil {
			return err
		}
		card := provider.Card{Level: provider.Warning, Title: "Fraud rule " + rule + " was broken", Fields: describe(summary)}
		if slices.Contains(banned, found.player) {
			card.Title += ", and the player banned"
		}
		for _, finding := range found.first.Findings {
			card.Text += "Expected " + shorten(finding.Expected, maxEquationBytes) + "; found " + shorten(finding.Found, maxEquationBytes) + ".\n"
		}
		page := "/tables/fraud-cases/row?id=" + found.caseID.String()
		if err := s.frame.Channels.Send(ctx, tx, notify.Message{Key: "fraud:" + found.caseID.String(), Page: page, Player: found.player, Card: card}); err != nil {
			return err
		}
	}
	if left == len(opened) {
		return nil
	}
	return s.frame.Channels.Send(ctx, tx, notify.Message{
		Key: fmt.Sprintf("fraud-rule:%s@%d", rule, hour.Unix()), Page: "/tables/fraud-cases?filter=" + url.QueryEscape("rule:eq:"+rule),
		Card: provider.Card{
			Level: provider.Alert, Title: fmt.Sprintf("Fraud rule %s has opened over %d cases this hour", rule, alertsAnHour),
			Text: "The rest are not announced. If honest players break it, pause the rule.",
		},
	})
}

func describe(summary *profile.Summary) []provider.Field {
	const longestValue = 40
	amounts := func(all map[string]int64) string {
		return list(all, func(amount int64) string { return strconv.FormatInt(amount, 10) })
	}
	fields := []provider.Field{
		{Name: "Player", Value: summary.Nickname + " (" + summary.ID.String() + ")"},
		{Name: "Joined", Value: summary.CreatedAt.UTC().Format(time.DateOnly)},
		{Name: "Profile", Value: list(summary.Fields, func(value input.Raw) string { return shorten(string(value), longestValue) })},
		{Name: "Balances", Value: amounts(summary.Balances)},
		{Name: "Spent", Value: amounts(summary.Spent)},
	}
	if summary.Paid.Amount > 0 {
		fields = append(fields, provider.Field{Name: "Paid", Value: summary.Paid.String()})
	}
	if summary.VIPSerial != 0 {
		fields = append(fields, provider.Field{Name: "VIP", Value: "no. " + strconv.FormatInt(summary.VIPSerial, 10)})
	}
	return fields
}

func shorten(text string, characters int) string {
	return provider.Fit(text, characters, func(rune) int { return 1 })
}

func list[Value any](all map[string]Value, write func(Value) string) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(all)) {
		parts = append(parts, name+" "+write(all[name]))
	}
	return cmp.Or(strings.Join(parts, ", "), "none")
}
