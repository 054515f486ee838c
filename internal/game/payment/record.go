package payment

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/guildhall/guildhall/internal/game/value"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/ops/notify"
	"github.com/guildhall/guildhall/internal/ops/settings"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/money"
	"github.com/guildhall/guildhall/internal/platform/pg"
	"github.com/guildhall/guildhall/internal/provider"
)

// Why a transaction is parked.
const unknownProduct, unknownPlayer, wrongType, testRefused = "unknown_product", "unknown_player", "wrong_product_type", "test_refused"

// recording is one batch of claims, with what they need locked.
type recording struct {
	*Service
	q            *db.Queries
	all          *settings.Snapshot
	transactions map[id.ID]db.Transaction
	orders       map[id.ID]*db.Order
	players      []id.ID

	opened []db.Order
	// settled has the orders that move on at once, since there is nothing to deliver.
	moved, settled steps
	changed        []db.Transaction
	callbacks      []callback
	alerts         []notify.Message
	restores       []db.SubscriptionMoveParams
	// priced has the players whose delivered payments have only now been told a price.
	priced []id.ID
}

// record takes claims that are sorted by their keys, which differ.
func (s *Service) record(ctx context.Context, tx *pg.Tx, claims []claim) ([]batch.Result[verdict], error) {
	r := &recording{Service: s, q: db.New(tx), all: s.frame.Settings.Snapshot(), transactions: map[id.ID]db.Transaction{}, orders: map[id.ID]*db.Order{}}
	if err := r.lock(ctx, claims); err != nil {
		return nil, fmt.Errorf("lock payments: %w", err)
	}
	results := make([]batch.Result[verdict], len(claims))
	for i, c := range claims {
		v, err := r.judge(ctx, c)
		if err != nil {
			return nil, err
		}
		results[i].Value = v
		outcome, cause := duplicate, ""
		if v.mismatch != nil {
			outcome, cause = mismatched, v.mismatch.Error()+"; the payment is "+c.ID
		} else if !reflect.DeepEqual(v.Transaction, r.transactions[v.ID]) {
			outcome, r.changed = recorded, append(r.changed, v.Transaction)
		}
		if c.callback != nil {
			order, _ := id.Parse(c.Order)
			r.callbacks = append(r.callbacks, callback{c.channel, c.callback.kind, outcome, cause, c.callback.body, c.key(), cmp.Or(v.OrderID, order)})
		}
		tx.OnCommit(func() { s.callbacks.WithLabelValues(c.channel, outcome).Inc() })
	}
	err := cmp.Or(s.insertOrders(ctx, r.q, r.opened), r.moved.take(ctx, r.q), r.settled.take(ctx, r.q), r.put(ctx), s.keep(ctx, r.q, r.callbacks))
	for _, restore := range r.restores {
		err = cmp.Or(err, r.q.SubscriptionMove(ctx, restore))
	}
	err = cmp.Or(err, s.Values.Note(ctx, tx, r.priced, value.Amendment))
	for _, alert := range r.alerts {
		err = cmp.Or(err, s.frame.Channels.Send(ctx, tx, alert))
	}
	return results, err
}

func (r *recording) lock(ctx context.Context, claims []claim) error {
	keys := batch.Column(claims, claim.key)
	if err := r.q.TransactionKeysLock(ctx, keys); err != nil {
		return err
	}
	known, err := r.q.TransactionsLock(ctx, keys)
	if err != nil {
		return err
	}
	var orders, players []id.ID
	note := func(list *[]id.ID, text string) {
		if parsed, err := id.Parse(text); err == nil {
			*list = append(*list, parsed)
		}
	}
	for _, t := range known {
		r.transactions[t.ID], orders = t, append(orders, t.OrderID)
		if t.OrderID.IsZero() {
			players = append(players, t.PlayerID)
			note(&players, t.Account)
		}
	}
	for _, c := range claims {
		note(&orders, c.Order)
		note(&players, c.Account)
	}
	rows, err := r.q.OrdersLock(ctx, orders)
	for i := range rows {
		r.orders[rows[i].ID] = &rows[i]
	}
	if err == nil && players != nil {
		r.players, err = r.q.PlayersExisting(ctx, players)
	}
	return err
}

func (r *recording) judge(ctx context.Context, c claim) (v verdict, err error) {
	before := r.transactions[c.key()]
	v.Transaction, v.hadGoods = c.merge(before), before.Applied > 0
	switch {
	case c.Order != "" || c.callback != nil && r.Channels[c.channel].Checkout != nil:
		if v.mismatch = r.attach(&v, c); v.mismatch != nil {
			r.alert("payment-mismatch/"+v.ID.String(), "An authentic payment does not fit its order", "payment-callbacks", v.mismatch.Error())
			return verdict{mismatch: v.mismatch}, nil
		}
	case v.OrderID.IsZero() && v.StoreProduct != "":
		if err := r.place(ctx, &v, c); err != nil {
			return v, err
		}
	case v.Problem == "player_not_found" && v.Applied == 0 && !c.bearer.IsZero(): // The account was deleted before the delivery.
		order := *r.orders[v.OrderID]
		order.PlayerID, err = c.bearer, r.q.OrderHandOver(ctx, db.OrderHandOverParams{ID: order.ID, PlayerID: c.bearer})
		v.own(order)
	}
	if c.restore && !v.HolderID.IsZero() && v.HolderID != c.bearer {
		if v.HolderID, v.restored = c.bearer, true; v.Subscription != "" {
			r.restores = append(r.restores, db.SubscriptionMoveParams{HolderID: c.bearer, Subscription: v.Subscription, Channel: v.Channel, Environment: v.Environment})
		}
	}
	if v.hadGoods && v.Currency != before.Currency {
		r.priced = append(r.priced, v.PlayerID)
	}
	if !v.OrderID.IsZero() && v.Applied == v.Kept {
		v.Problem = ""
	}
	switch {
	case v.OrderID.IsZero() || v.OrderID == before.OrderID && (v.Kept == 0) == (before.Kept == 0):
	case v.Kept > 0:
		if r.moved.add(v.OrderID, paid); v.Applied == v.Kept {
			r.settled.add(v.OrderID, delivered)
		}
	default:
		if r.moved.add(v.OrderID, refunding); v.Applied == 0 {
			r.settled.add(v.OrderID, refundedInWhole)
		}
	}
	return v, err
}

// attach gives a payment the order that it names. A second one for an order gets a copy of it, since that is money too.
func (r *recording) attach(v *verdict, c claim) error {
	wanted, _ := id.Parse(c.Order) // Zero finds none.
	order := r.orders[wanted]
	if err := compare(order, c.channel, c.Price); err != nil {
		return err
	}
	if own := r.orders[v.OrderID]; own != nil && (own.PlayerID != order.PlayerID || own.Product != order.Product) {
		return fault.New(fault.Invalid, "wrong_order", "this payment was for another order")
	} else if own != nil {
		return nil
	}
	taken := *order
	if order.State != pending && order.State != cancelled {
		taken.ID, taken.State = id.New(), pending
		r.opened = append(r.opened, taken)
	}
	order.State = paid
	v.own(taken)
	return nil
}

func (v *verdict) own(order db.Order) {
	if v.OrderID, v.PlayerID, v.Product, v.Problem = order.ID, order.PlayerID, order.Product, ""; order.Type != consumable {
		v.HolderID = order.PlayerID
	}
}

// place opens the order of a store's payment, or parks it until its player and its product are known.
func (r *recording) place(ctx context.Context, v *verdict, c claim) error {
	var named id.ID
	if account, _ := id.Parse(v.Account); slices.Contains(r.players, account) {
		named = account
	}
	var sofar db.SubscriptionHolderRow
	if v.Subscription != "" {
		var err error
		sofar, err = r.q.SubscriptionHolder(ctx, db.SubscriptionHolderParams{Channel: v.Channel, Environment: v.Environment, Subscription: v.Subscription, Replaces: v.Replaces})
		if err != nil && !pg.NoRows(err) {
			return fmt.Errorf("read a subscription: %w", err)
		}
	}
	// A renewal still names the account that subscribed, although a restore may have moved it.
	if named.IsZero() || c.Renewal && sofar.Subscription == v.Subscription && sofar.Account == v.Account {
		named = cmp.Or(sofar.HolderID, named)
	}
	if !slices.Contains(r.players, v.PlayerID) {
		v.PlayerID = cmp.Or(named, c.bearer)
	}
	switch p := r.shelfOf(r.all)[storeKey{v.Channel, v.StoreProduct}]; {
	case v.Kept == 0:
		v.Problem = ""
	case !p.ready():
		v.Problem = unknownProduct
		r.alert("unknown-product/"+v.StoreProduct, "A player has paid for a product that the game does not have", "parked-payments", v.StoreProduct)
	case p.Type == subscription && v.Subscription == "":
		v.Problem = wrongType
		r.alert("product-type/"+v.StoreProduct, "A player has paid for a subscription that does not renew in its store", "parked-payments", v.StoreProduct)
	case v.PlayerID.IsZero():
		v.Problem = unknownPlayer
	case v.Test && r.rules.OnlyIn(r.all).TestPurchases == "testers" && !r.Builds.IsTester(r.all, v.PlayerID):
		v.Problem = testRefused
	default:
		order := newOrder(v.PlayerID, v.Channel, p, money.Money{Amount: v.Amount, Currency: v.Currency})
		if sofar.Product != "" && sofar.Product != p.name {
			// A store credits the unused time of a plan, so going back and forth would give the goods for nothing.
			since := v.PurchasedAt.Add(-v.AccessUntil.Sub(v.PurchasedAt) / 2)
			if again, err := r.q.ProductGivenSince(ctx, db.ProductGivenSinceParams{PlayerID: v.PlayerID, Product: p.name, Since: since}); err != nil {
				return fmt.Errorf("read a player's payments: %w", err)
			} else if again {
				order.Rewards = []byte("[]")
			}
		}
		r.opened = append(r.opened, order)
		v.own(order)
	}
	return nil
}

func (r *recording) alert(key, title, table, text string) {
	r.alerts = append(r.alerts, notify.Message{Key: key, Page: "/tables/" + table, Card: provider.Card{Level: provider.Warning, Title: title, Text: text}})
}

func (r *recording) put(ctx context.Context) error {
	if r.changed == nil {
		return nil
	}
	w := db.TransactionsPutParams{Now: r.frame.Clock.Now()}
	for _, t := range r.changed {
		w.IDs, w.Orders, w.Players, w.Holders = append(w.IDs, t.ID), append(w.Orders, t.OrderID), append(w.Players, t.PlayerID), append(w.Holders, t.HolderID)
		w.Channels, w.Environments, w.ExternalIDs = append(w.Channels, t.Channel), append(w.Environments, t.Environment), append(w.ExternalIDs, t.ExternalID)
		w.Refs, w.Accounts, w.Handles, w.Problems = append(w.Refs, t.Reference), append(w.Accounts, t.Account), append(w.Handles, t.Handle), append(w.Problems, t.Problem)
		w.StoreProducts, w.Products, w.Quantities = append(w.StoreProducts, t.StoreProduct), append(w.Products, t.Product), append(w.Quantities, t.Quantity)
		w.Amounts, w.Currencies, w.PurchasedAt = append(w.Amounts, t.Amount), append(w.Currencies, t.Currency), append(w.PurchasedAt, t.PurchasedAt)
		w.Kept, w.RefundAsOf, w.Tests, w.Unacknowledged = append(w.Kept, t.Kept), append(w.RefundAsOf, t.RefundAsOf), append(w.Tests, t.Test), append(w.Unacknowledged, t.Unacknowledged)
		w.Subscriptions, w.Replaces = append(w.Subscriptions, t.Subscription), append(w.Replaces, t.Replaces)
		w.AccessUntil, w.AccessAsOf = append(w.AccessUntil, t.AccessUntil), append(w.AccessAsOf, t.AccessAsOf)
	}
	return r.q.TransactionsPut(ctx, w)
}
