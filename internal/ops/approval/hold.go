package approval

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/ops/action"
	"github.com/guildhall/guildhall/internal/ops/idempotency"
	"github.com/guildhall/guildhall/internal/ops/notify"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/input"
	"github.com/guildhall/guildhall/internal/platform/pg"
	"github.com/guildhall/guildhall/internal/provider"
)

// Earlier implements action.Brake. An approved request is answered from its stored reply, so one
// that gets here has a key that was forgotten since, and is new.
func (*desk) Earlier(ctx context.Context, call *action.Call, held action.Held) error {
	row, err := db.New(call.Tx).ApprovalLatest(ctx, fingerprint(held))
	switch {
	case pg.NoRows(err) || err == nil && row.State == approved:
		return nil
	case err != nil:
		return fmt.Errorf("look for an approval: %w", err)
	}
	row.State = stateAt(row, call.Now)
	return refusal(row, held)
}

// Hold implements action.Brake. A request that is pending already stays the only one.
func (d *desk) Hold(ctx context.Context, held action.Held) error {
	row, err := pg.InTxValue(ctx, d.base.DB.Main, func(tx *pg.Tx) (db.Approval, error) {
		q, now := db.New(tx), d.base.Clock.Now()
		if err := q.ApprovalsExpire(ctx, now); err != nil {
			return db.Approval{}, err
		}
		if err := d.open(ctx, &action.Call{Tx: tx, Actor: held.Actor, Now: now}, held); err != nil {
			return db.Approval{}, err
		}
		return q.ApprovalLatest(ctx, fingerprint(held))
	})
	if err != nil {
		return fmt.Errorf("ask for approval: %w", err)
	}
	return refusal(row, held)
}

// fingerprint names a request by its key whoever sends it, as the action itself does.
func fingerprint(held action.Held) []byte {
	name := fmt.Appendf(nil, "key %s", held.Key)
	if held.Key == "" {
		name = fmt.Appendf(nil, "request %s %s %s", held.Action, held.Actor.Person(), held.Input)
	}
	sum := sha256.Sum256(name)
	return sum[:]
}

func refusal(row db.Approval, held action.Held) error {
	switch {
	case row.Action != held.Action || !bytes.Equal(row.Input, held.Input):
		return idempotency.Reused()
	case row.State == pending:
		return fault.New(fault.Conflict, CodePending, "%s, so this waits for a second person as approval %s", row.Excess, row.ID)
	case row.State == approved:
		return fault.Retry(fmt.Errorf("approval %s was given just now", row.ID))
	}
	return fault.New(fault.Conflict, "approval_refused", "approval %s for this request is %s", row.ID, row.State)
}

func (d *desk) open(ctx context.Context, call *action.Call, held action.Held) error {
	approval := id.New()
	added, err := db.New(call.Tx).ApprovalInsert(ctx, db.ApprovalInsertParams{
		ID: approval, CreatedAt: call.Now, ExpiresAt: call.Now.Add(lifetime),
		Action: held.Action, Input: held.Input, Key: held.Key, Fingerprint: fingerprint(held), Reason: held.Reason,
		Gives: describe(held.Payouts), Excess: held.Excess, Basis: held.Basis,
		RequesterID: held.Actor.Person(), Requester: held.Actor.Name, RequesterRole: string(held.Actor.Role), TokenID: held.Actor.Token,
	})
	if err != nil || added == 0 {
		return err
	}
	call.Changed(target(approval), nil, struct {
		Action string    `json:"action"`
		Input  input.Raw `json:"input"`
	}{held.Action, held.Input})
	if err := call.Record(ctx, "approvals.request", held.Reason); err != nil {
		return err
	}
	call.Tx.OnCommit(d.counted.WithLabelValues(pending).Inc)
	return d.channels.Send(ctx, call.Tx, notify.Message{Key: target(approval), Page: "/tables/approvals/row?id=" + approval.String(), Card: provider.Card{
		Level: provider.Warning, Title: held.Actor.Name + " needs an approval", Text: held.Excess,
		Fields: []provider.Field{{Name: "Action", Value: held.Action}, {Name: "Gives", Value: describe(held.Payouts)}, {Name: "Reason", Value: held.Reason}},
	}})
}

// describe puts the largest first, so that a small reward cannot hide one where the text is cut.
func describe(payouts []action.Payout) string {
	total := func(p action.Payout) float64 { return float64(p.Each) * float64(p.Players) }
	largestFirst := slices.SortedStableFunc(slices.Values(payouts), func(a, b action.Payout) int { return cmp.Compare(total(b), total(a)) })
	return strings.Join(batch.Column(largestFirst, func(p action.Payout) string {
		if p.Players == action.Everyone {
			return fmt.Sprintf("%s %s × any number", humanize.Comma(p.Each), p.Resource)
		}
		return fmt.Sprintf("%s %s × %s", humanize.Comma(p.Each), p.Resource, humanize.Comma(p.Players))
	}), "; ")
}
