// Package privacy is the registry of what a game holds about a player. Each table has a rule, from
// which its part of the player's export and of their deletion follow.
//
// As with operators' tables, SQL is put together here from declarations alone.
package privacy

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

// Rule says what becomes of the rows of one table that are about a player.
type Rule struct {
	Table string
	// Match is the condition that finds them, with the player as $1: player_id = $1 unless set.
	Match string

	// Section names them in the export. Without one they are left out, as copies or as secrets.
	Section string
	// Columns are the fields of an exported row, each a column or "EXPRESSION AS name".
	Columns []string
	// Order must tell rows apart, since the export has pages.
	Order string
	// Large rows can take a megabyte each.
	Large bool

	// Before runs ahead of the deletion, while the rows are still there.
	Before func(ctx context.Context, tx *pg.Tx, player id.ID) error
	// Kept says why the rows outlive the player. Without it they are deleted.
	Kept string
}

// Registry holds one game's rules.
type Registry struct{ rules []Rule }

// Declare adds rules. Deletion takes the last first, so a table goes before those that it builds on.
func (r *Registry) Declare(rules ...Rule) {
	for _, rule := range rules {
		rule.Match = cmp.Or(rule.Match, "player_id = $1")
		r.rules = append(r.rules, rule)
	}
}

// Rules returns every rule.
func (r *Registry) Rules() []Rule { return r.rules }

// Erase removes a player from every table that does not keep them.
func (r *Registry) Erase(ctx context.Context, tx *pg.Tx, player id.ID) error {
	for _, rule := range slices.Backward(r.rules) {
		var err error
		if rule.Before != nil {
			err = rule.Before(ctx, tx, player)
		}
		if err == nil && rule.Kept == "" {
			_, err = tx.Exec(ctx, "DELETE FROM "+rule.Table+" WHERE "+rule.Match, player)
		}
		if err != nil {
			return fmt.Errorf("erase %s: %w", rule.Table, err)
		}
	}
	return nil
}
