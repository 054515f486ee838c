package action

import (
	"context"

	"github.com/guildhall/guildhall/internal/platform/pg"
)

// Payout is an amount of one resource that each of some players would get.
type Payout struct {
	Resource string
	Each     int64
	Players  int64
}

// Held is a request that waits for a second person.
type Held struct {
	Request
	Action, Reason string
	// Excess says how it goes past its author's cap.
	Excess string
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

type overCap string

func (o overCap) Error() string { return string(o) }

// Pays must be called by an action before it gives anything away. If it fails, the action returns
// that error, and is run again once a second person has approved.
func (c *Call) Pays(ctx context.Context, payouts []Payout) error {
	if c.brake == nil || len(payouts) == 0 {
		return nil
	}
	excess, err := c.brake.Excess(ctx, c, payouts)
	if err == nil && excess != "" {
		return overCap(excess)
	}
	return err
}

// RunApproved runs a held request without its cap, in the transaction that approves it.
func (e Entry) RunApproved(ctx context.Context, tx *pg.Tx, request Request) error {
	return e.runApproved(ctx, tx, request)
}
