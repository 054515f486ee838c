// Package audit keeps the record of what operators changed.
package audit

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/input"
	"github.com/guildhall/guildhall/internal/platform/page"
)

// Change is what an action did to one thing. Before and After are stored as JSON.
type Change struct {
	Target        string
	Before, After any
}

// Deed is one run of an action.
type Deed struct {
	At      time.Time
	Actor   staff.Actor
	Action  string
	Reason  string
	Changes []Change
}

// Record writes a row for each change. Pass the transaction that made them.
func Record(ctx context.Context, conn db.DBTX, deed Deed) error {
	rows := db.AuditInsertParams{Now: deed.At, Actor: deed.Actor.Name, TokenID: deed.Actor.Token, Action: deed.Action, Reason: deed.Reason}
	for _, change := range deed.Changes {
		before, err := json.Marshal(change.Before)
		if err != nil {
			return fmt.Errorf("encode the former %s: %w", change.Target, err)
		}
		after, err := json.Marshal(change.After)
		if err != nil {
			return fmt.Errorf("encode the new %s: %w", change.Target, err)
		}
		rows.Targets = append(rows.Targets, change.Target)
		rows.Befores = append(rows.Befores, before)
		rows.Afters = append(rows.Afters, after)
	}
	if err := db.New(conn).AuditInsert(ctx, rows); err != nil {
		return fmt.Errorf("write the audit trail: %w", err)
	}
	return nil
}

// Entry is one stored change.
type Entry struct {
	ID        int64     `json:"id,string"`
	CreatedAt time.Time `json:"createdAt"`
	Actor     string    `json:"actor"`
	Action    string    `json:"action"`
	Target    string    `json:"target"`
	Reason    string    `json:"reason"`
	Before    input.Raw `json:"before"`
	After     input.Raw `json:"after"`
}

// Trail is a page of the record, newest first.
type Trail struct {
	Rows []Entry `json:"rows"`
	Next string  `json:"next,omitzero"`
}

// List returns a page of the record.
func List(ctx context.Context, conn db.DBTX, request page.Request) (Trail, error) {
	before, err := page.Position(request, int64(math.MaxInt64))
	if err != nil {
		return Trail{}, err
	}
	rows, err := db.New(conn).AuditList(ctx, db.AuditListParams{BeforeID: before, Most: request.Fetch()})
	if err != nil {
		return Trail{}, fmt.Errorf("read the audit trail: %w", err)
	}
	rows, next := page.Cut(rows, request.Limit, func(row db.AuditListRow) int64 { return row.ID })
	return Trail{Next: next, Rows: batch.Column(rows, func(row db.AuditListRow) Entry {
		return Entry{row.ID, row.CreatedAt, row.Actor, row.Action, row.Target, row.Reason, row.Before, row.After}
	})}, nil
}
