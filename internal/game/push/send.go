package push

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/ops/settings"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg"
	"github.com/guildhall/guildhall/internal/provider"
)

const (
	sendChunk   = 500
	callsAtOnce = 100
	// A batch's calls and their recording end well inside its lease, so only a crash lets a lease run out.
	callsTimeout  = time.Minute
	recordTimeout = 30 * time.Second
	lease         = 2 * time.Minute

	firstRetry   = 30 * time.Second
	longestRetry = 15 * time.Minute
)

// SendDue gives players' own pushes and those of broadcasts a batch in turn.
func (s *Service) SendDue(ctx context.Context) error {
	for busy := true; busy; {
		busy = false
		for _, bulk := range []bool{false, true} {
			if err := s.limits.Running(settings.OnlyName); err != nil {
				return err
			}
			var leased []*notice
			if err := s.frame.DB.Main.InTx(ctx, func(tx *pg.Tx) error {
				due, err := db.New(tx).PushesDue(ctx, db.PushesDueParams{Bulk: bulk, Now: s.frame.Clock.Now(), Most: sendChunk})
				if leased = nil; err != nil || len(due) == 0 {
					return err
				}
				busy = true
				leased, err = s.claim(ctx, tx, due)
				return err
			}); err != nil {
				return fmt.Errorf("decide on pushes: %w", err)
			}
			if err := s.deliver(ctx, leased); err != nil {
				return err
			}
		}
	}
	return nil
}

// claim records the pushes that need no call, and leases the others.
func (s *Service) claim(ctx context.Context, tx *pg.Tx, due []db.PushesDueRow) (leased []*notice, _ error) {
	if err := s.knowRules(ctx, tx, batch.Column(due, func(row db.PushesDueRow) string { return row.Rule })...); err != nil {
		return nil, err
	}
	j, err := s.newJudge(ctx, tx, batch.Column(due, func(row db.PushesDueRow) id.ID { return row.PlayerID }))
	if err != nil {
		return nil, err
	}
	var settled []*notice
	for _, row := range due {
		n := &notice{PushesDueRow: row, state: pending}
		if j.weigh(n); len(n.calls) == 0 {
			settled = append(settled, n)
			continue
		}
		n.Attempts++
		leased = append(leased, n)
	}
	if err := db.New(tx).PushesLease(ctx, db.PushesLeaseParams{
		IDs: batch.Column(leased, func(n *notice) id.ID { return n.ID }), Now: j.now, LeaseSeconds: lease.Seconds(),
		LimitPushes: j.limit.Pushes, LimitSeconds: time.Duration(j.limit.Per).Seconds(),
	}); err != nil {
		return nil, fmt.Errorf("lease pushes: %w", err)
	}
	return leased, s.record(ctx, tx, settled, j.now)
}

func (s *Service) deliver(ctx context.Context, notices []*notice) error {
	if len(notices) == 0 {
		return nil
	}
	s.callAll(ctx, notices)
	now, dead := s.frame.Clock.Now(), retirements{reason: "dead"}
	for _, n := range notices {
		s.conclude(n, now, &dead)
	}
	// What devices took must be stored even as the process stops, or they would get it again.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), recordTimeout)
	defer cancel()
	return s.frame.DB.Main.InTx(ctx, func(tx *pg.Tx) error {
		if err := s.record(ctx, tx, notices, now); err != nil {
			return err
		}
		return s.retire(ctx, tx, dead)
	})
}

func (s *Service) callAll(ctx context.Context, notices []*notice) {
	ctx, cancel := context.WithTimeout(ctx, callsTimeout)
	defer cancel()
	var calls errgroup.Group
	calls.SetLimit(callsAtOnce)
	for _, n := range notices {
		for _, c := range n.calls {
			calls.Go(func() error {
				if c.err = ctx.Err(); c.err == nil {
					c.err = s.pushers[c.token.Provider].Push(ctx, c.push)
				}
				return nil
			})
		}
	}
	_ = calls.Wait()
}

// conclude reads the providers' answers, and decides on the push or sets its next attempt.
func (s *Service) conclude(n *notice, now time.Time, dead *retirements) {
	var reasons []string
	var wait time.Duration
	for _, c := range n.calls {
		outcome := "refused"
		switch gone, isDead := errors.AsType[*provider.DeadToken](c.err); {
		case c.err == nil:
			outcome = "taken"
			n.Devices++
			s.lag.Observe(now.Sub(n.DueAt).Seconds())
		case isDead:
			outcome = "dead"
			dead.add(c.token.ID, cmp.Or(gone.Since, c.token.RegisteredAt))
		case !fault.Permanent(c.err):
			outcome, wait = "failed", max(wait, retryAfter(c.err, n.Attempts))
		}
		s.attempts.WithLabelValues(c.token.Provider, outcome).Inc()
		if outcome != "failed" {
			n.Answered = append(n.Answered, c.token.ID)
		}
		if c.err != nil {
			reasons = append(reasons, fmt.Sprintf("%s …%s: %v", c.token.Provider, c.token.Token[len(c.token.Token)-shownOfToken:], c.err))
		}
	}
	switch detail := oneLine(strings.Join(reasons, "; ")); {
	case wait == 0:
		n.decide(refused, detail)
	case now.Add(wait).Before(n.ExpiresAt):
		n.DueAt, n.Detail = now.Add(wait), detail
	default:
		n.decide(expired, detail)
	}
}

// retryAfter is what the provider asks for, or else a wait that doubles. Jitter only lengthens it.
func retryAfter(err error, attempts int32) time.Duration {
	wait := min(firstRetry<<min(attempts-1, 8), longestRetry)
	if asked, ok := errors.AsType[*fault.Error](err); ok {
		wait = max(wait, asked.RetryAfter)
	}
	return wait + rand.N(wait/10)
}
