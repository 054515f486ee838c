package profile

import (
	"context"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/jobs"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/input"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

const mostToldBytes = 1 << 10

// LevelChange is a player's new level, as their client saved it.
type LevelChange struct {
	From *int64 `json:"from,omitzero"`
	To   int64  `json:"to"`
}

// Change is the new value of an announced field. Null stands for none, or for one of over 1 KiB.
type Change struct {
	Field string    `json:"field"`
	From  input.Raw `json:"from"`
	To    input.Raw `json:"to"`
}

// VIP is a player's number among all who have ever been one.
type VIP struct {
	Serial int64 `json:"serial"`
}

// news is what follows from the changes of one transaction.
type news struct {
	now     time.Time
	levels  []jobs.Event[LevelChange]
	changes []jobs.Event[Change]
	vips    []id.ID
}

func (n *news) note(field *Field, w written, before, after string) {
	eventID := func(topic string) id.ID {
		return id.Derive(fmt.Sprintf("%s:%d:%s:%s", topic, w.batch, w.player, field.Name))
	}
	if field.Announce && !same(gjson.Parse(before), gjson.Parse(after)) {
		n.changes = append(n.changes, jobs.Event[Change]{ID: eventID("field"), Player: w.player, Payload: Change{field.Name, told(before), told(after)}})
	}
	switch field.Name {
	case LevelField:
		if from, to := wholeNumber(before), wholeNumber(after); to != nil && (from == nil || *from != *to) {
			n.levels = append(n.levels, jobs.Event[LevelChange]{ID: eventID("level"), Player: w.player, Payload: LevelChange{from, *to}})
		}
	case VIPField:
		var until time.Time
		if json.Unmarshal([]byte(after), &until) == nil && until.After(n.now) {
			n.vips = append(n.vips, w.player)
		}
	}
}

// told leaves a large value out of an event, since a client can change it with every write.
func told(value string) input.Raw {
	if value == "" || len(value) > mostToldBytes {
		return nil
	}
	return input.Raw(value)
}

func wholeNumber(value string) *int64 {
	if number, whole := input.WholeNumber(value); whole {
		return &number
	}
	return nil
}

func (s *Service) announce(ctx context.Context, tx *pg.Tx, n news) error {
	if err := s.LevelChanges.Publish(ctx, tx, n.levels); err != nil {
		return err
	}
	if err := s.Changes.Publish(ctx, tx, n.changes); err != nil {
		return err
	}
	return s.EnrolVIPs(ctx, tx, n.vips)
}

// EnrolVIPs gives the next serial number, in this order, to each of the players who has none.
func (s *Service) EnrolVIPs(ctx context.Context, tx *pg.Tx, players []id.ID) error {
	if len(players) == 0 {
		return nil
	}
	q := db.New(tx)
	issued, err := q.VIPCounterLock(ctx)
	if err != nil {
		return fmt.Errorf("lock the VIP counter: %w", err)
	}
	enrolled, err := q.VIPsEnrol(ctx, db.VIPsEnrolParams{Players: batch.Distinct(players), Issued: issued, Now: s.frame.Clock.Now()})
	if err != nil {
		return fmt.Errorf("enrol VIPs: %w", err)
	}
	return s.NewVIPs.Publish(ctx, tx, batch.Column(enrolled, func(row db.VIPsEnrolRow) jobs.Event[VIP] {
		return jobs.Event[VIP]{ID: id.Derive("vip:" + row.PlayerID.String()), Player: row.PlayerID, Payload: VIP{row.Serial}}
	}))
}
