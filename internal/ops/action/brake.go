package action

import (
	"context"
	"math"
	"slices"

	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

// Everyone is the Players of a payout that nothing bounds.
const Everyone = math.MaxInt64

// Payout is an amount of one resource that each of some players would get.
type Payout struct {
	Resource string
	Each     int64
	Players  int64
	// Terms says when a prize is paid. The same amount on other terms is a new promise.
	Terms string
}

// Beyond returns the payouts that are left when each known one has cancelled one of its equals.
func Beyond(payouts, known []Payout) []Payout {
	for _, payout := range known {
		if i := slices.Index(payouts, payout); i >= 0 {
			payouts = slices.Delete(payouts, i, i+1)
		}
	}
	return payouts
}

// Held is a request that waits for a second person.
type Held struct {
	Request
	Action, Reason string
	// Excess says how it goes past its author's cap.
	Excess  string
	Payouts []Payout
	// Basis is what the action passed to RestsOn.
	Basis string
}

// Brake keeps one person from giving away too much.
type Brake interface {
	// Excess says how the payouts go past the caller's cap, or returns "".
	Excess(ctx context.Context, call *Call, payouts []Payout) (string, error)
	// Hold keeps a request whose transaction has rolled back, and returns what to tell its author.
	Hold(ctx context.Context, held Held) error
	// Earlier refuses a request whose key was held before and not approved, though it may fit the cap by now.
	Earlier(ctx context.Context, call *Call, held Held) error
}

type overCap struct {
	excess, basis string
	payouts       []Payout
}

func (o overCap) Error() string { return o.excess }

// RestsOn comes before Pays, and names the state that the action would replace. If that has changed
// by the time of the approval, the request is refused instead of undoing another's work.
func (c *Call) RestsOn(basis string) error {
	if c.basis != "" && c.basis != basis {
		return fault.New(fault.Conflict, "version_conflict", "this was asked for at %s, which has changed since; reject it, and ask again", c.basis)
	}
	c.basis = basis
	return nil
}

// Pays must be called by an action before it gives anything away. If it fails, the action returns
// that error, and is run again once a second person has approved.
func (c *Call) Pays(ctx context.Context, payouts []Payout) error {
	if c.brake == nil || len(payouts) == 0 {
		return nil
	}
	excess, err := c.brake.Excess(ctx, c, payouts)
	if err == nil && excess != "" {
		return overCap{excess, c.basis, payouts}
	}
	return err
}

// RunApproved runs a held request without its cap, in the transaction that approves it.
func (e Entry) RunApproved(ctx context.Context, tx *pg.Tx, held Held) error {
	return e.runApproved(ctx, tx, held)
}
