package coupon

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/game/wallet"
	"github.com/guildhall/guildhall/internal/jobs"
	"github.com/guildhall/guildhall/internal/ops/idempotency"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

// Receipt is what a code has paid.
type Receipt struct {
	Title   string          `json:"title,omitzero"`
	Rewards []wallet.Amount `json:"rewards"`
}

type claim struct {
	guess
	id   id.ID
	name string
	// coupon is nil for a wrong code, which may still be the retry of one that has gone since.
	coupon *Coupon
	at     time.Time
	key    idempotency.Key
}

func (c claim) move() wallet.Move {
	return wallet.Move{Player: c.player, Source: kind + ":" + c.id.String(), Reason: kind + "/" + c.name, Grant: c.coupon.Rewards, Fresh: true}
}

// Redeem pays a code's rewards, once for each key.
func (s *Service) Redeem(ctx context.Context, player id.ID, from netip.Addr, typed, keyName string) (Receipt, error) {
	g := guess{player, normalise(typed)}
	key, err := idempotency.NewKey(player, keyName, "coupon.redeem", g.code)
	if err != nil {
		return Receipt{}, err
	}
	found, c, err := s.look(ctx, g, from)
	if err != nil {
		return Receipt{}, err
	}
	return s.claims.Do(ctx, claim{g, id.New(), found.Coupon, c, s.frame.Clock.Now(), key})
}

func (s *Service) take(ctx context.Context, tx *pg.Tx, claims []claim) ([]batch.Result[Receipt], error) {
	return idempotency.Batch(ctx, tx, claims, func(c claim) idempotency.Key { return c.key }, func(fresh []claim) ([]batch.Result[Receipt], error) {
		// In the order of arrival, since a batch is sorted by player, and old accounts would win every tie.
		known := slices.DeleteFunc(slices.Clone(fresh), func(c claim) bool { return c.coupon == nil })
		slices.SortFunc(known, func(a, b claim) int { return id.Compare(a.id, b.id) })
		refusals, err := s.pay(ctx, tx, known)
		return batch.Column(fresh, func(c claim) batch.Result[Receipt] {
			if c.coupon == nil {
				return batch.Result[Receipt]{Err: errNotFound}
			}
			return batch.Result[Receipt]{Value: Receipt{c.coupon.Title, c.coupon.Rewards}, Err: refusals[c.id]}
		}), err
	})
}

// pay locks single-use codes, then wallets, which guard the players' limits too, and last the coupons.
func (s *Service) pay(ctx context.Context, tx *pg.Tx, claims []claim) (refusals map[id.ID]error, _ error) {
	if len(claims) == 0 {
		return nil, nil
	}
	q := db.New(tx)
	if err := q.CouponCodesLock(ctx, batch.Column(claims, func(c claim) string { return c.code })); err != nil {
		return nil, fmt.Errorf("lock codes: %w", err)
	}
	book, err := s.wallets.Open(ctx, tx, batch.Column(claims, claim.move))
	if err != nil {
		return nil, err
	}
	found, err := find(ctx, q, batch.Column(claims, func(c claim) guess { return c.guess }))
	if err != nil {
		return nil, err
	}
	rows, err := q.CouponsLock(ctx, batch.Distinct(batch.Column(claims, func(c claim) string { return c.name })))
	if err != nil {
		return nil, fmt.Errorf("lock coupons: %w", err)
	}
	counts, spent, paid := map[string]*db.Coupon{}, map[string]bool{}, db.CouponsRedeemParams{Now: s.frame.Clock.Now()}
	for i := range rows {
		counts[rows[i].Name] = &rows[i]
	}
	refusals = map[id.ID]error{}
	for i, c := range claims {
		count := counts[c.name]
		if found[i].Exhausted = count.Total != nil && count.Redeemed >= *count.Total; spent[c.code] {
			found[i].State = redeemed
		}
		if refusals[c.id] = s.settle(book, c, found[i]); refusals[c.id] == nil {
			count.Redeemed++
			spent[c.code] = found[i].State != shared
			paid.IDs, paid.Players, paid.Coupons = append(paid.IDs, c.id), append(paid.Players, c.player), append(paid.Coupons, c.name)
			paid.Codes, paid.Shared = append(paid.Codes, c.code), append(paid.Shared, found[i].State == shared)
		}
	}
	if err := book.Write(ctx); err != nil {
		return nil, err
	}
	return refusals, s.record(ctx, tx, paid, len(claims))
}

func (s *Service) settle(book *wallet.Book, c claim, found db.CouponsFindRow) error {
	if found.Coupon != c.name {
		return errNotFound
	} else if refusal := c.coupon.refusal(found, c.at); refusal != nil {
		return refusal
	} else if err := s.coupons.Running(c.name); err != nil {
		return err
	}
	_, err := book.Make(c.move())
	return err
}

func (s *Service) record(ctx context.Context, tx *pg.Tx, paid db.CouponsRedeemParams, claims int) error {
	tx.OnCommit(func() {
		s.outcomes.WithLabelValues(redeemed).Add(float64(len(paid.IDs)))
		s.outcomes.WithLabelValues(refused).Add(float64(claims - len(paid.IDs)))
	})
	if paid.IDs == nil {
		return nil
	}
	if err := db.New(tx).CouponsRedeem(ctx, paid); err != nil {
		return fmt.Errorf("record redemptions: %w", err)
	}
	if !s.redeemed.Wanted() {
		return nil
	}
	events := make([]jobs.Event[Redeemed], len(paid.IDs))
	for i, redemption := range paid.IDs {
		events[i] = jobs.Event[Redeemed]{ID: redemption, Player: paid.Players[i], Payload: Redeemed{paid.Coupons[i]}}
	}
	return s.redeemed.Publish(ctx, tx, events)
}
