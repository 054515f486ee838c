package push

import (
	"context"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/game/target"
	"github.com/guildhall/guildhall/internal/ops/settings"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

// Segment is the audience of the players who have a token and are in the segment that a rule names.
type Segment struct{ Targets *target.Service }

// Check implements Audience.
func (Segment) Check(all *settings.Snapshot, value string) error {
	return target.CheckSegment(all, value)
}

// Members implements Audience.
func (a Segment) Members(ctx context.Context, tx *pg.Tx, page Page) (members []id.ID, _ error) {
	for len(members) < int(page.Most) {
		owners, err := everyone{}.Members(ctx, tx, page)
		if err != nil || len(owners) == 0 {
			return members, err
		}
		found, err := a.Targets.Among(ctx, db.New(tx), page.Value, owners)
		if err != nil {
			return nil, err
		}
		members, page.After = append(members, found...), owners[len(owners)-1]
	}
	return members[:page.Most], nil
}
