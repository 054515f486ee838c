package payment

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/game/wallet"
	"github.com/guildhall/guildhall/internal/ops/idempotency"
	"github.com/guildhall/guildhall/internal/ops/settings"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/money"
	"github.com/guildhall/guildhall/internal/platform/page"
	"github.com/guildhall/guildhall/internal/platform/pg"
	"github.com/guildhall/guildhall/internal/provider"
)

// The states of an order.
const (
	pending, cancelled, paid   = "pending", "cancelled", "paid"
	delivered, completed       = "delivered", "completed"
	refunding, refundedInWhole = "refunding", "refunded"
)

// Wish is what a player orders.
type Wish struct {
	Product  string `json:"product" maxLength:"64"`
	Channel  string `json:"channel" enum:"paygate,telegram-stars"`
	Currency string `json:"currency,omitzero" maxLength:"3" doc:"XTR for Stars, unless given."`
}

// Order is one purchase of a player's. One through a store begins as paid.
type Order struct {
	ID        id.ID           `json:"id"`
	Status    string          `json:"status" enum:"pending,cancelled,paid,delivered,completed,refunding,refunded"`
	Product   string          `json:"product"`
	Channel   string          `json:"channel"`
	Price     money.Money     `json:"price,omitzero" doc:"Left out where a store has not told it."`
	Rewards   []wallet.Amount `json:"rewards" doc:"For a quantity of one."`
	CreatedAt time.Time       `json:"createdAt"`
	PayURL    string          `json:"payUrl,omitzero"`
}

func orderOf(row db.Order) Order {
	return Order{row.ID, row.State, row.Product, row.Channel, money.Money{Amount: row.Amount, Currency: row.Currency}, amounts(row.Rewards), row.CreatedAt.UTC(), row.PayURL}
}

func amounts(encoded []byte) (all []wallet.Amount) {
	_ = json.Unmarshal(encoded, &all) // This package wrote it.
	return all
}

func newOrder(player id.ID, channel string, p *Product, price money.Money) db.Order {
	rewards, _ := json.Marshal(p.Rewards)
	return db.Order{ID: id.New(), PlayerID: player, Amount: price.Amount, Currency: price.Currency, Channel: channel, Product: p.name, Type: p.Type, Rewards: rewards, State: pending}
}

func (s *Service) insertOrders(ctx context.Context, q *db.Queries, orders []db.Order) error {
	if len(orders) == 0 {
		return nil
	}
	rows := db.OrdersInsertParams{Now: s.frame.Clock.Now()}
	for _, o := range orders {
		rows.IDs, rows.Players, rows.Channels, rows.States = append(rows.IDs, o.ID), append(rows.Players, o.PlayerID), append(rows.Channels, o.Channel), append(rows.States, o.State)
		rows.Amounts, rows.Currencies = append(rows.Amounts, o.Amount), append(rows.Currencies, o.Currency)
		rows.Products, rows.Types, rows.Rewards = append(rows.Products, o.Product), append(rows.Types, o.Type), append(rows.Rewards, o.Rewards)
	}
	return q.OrdersInsert(ctx, rows)
}

// steps collects the states that orders are to move to. One that cannot, stays.
type steps db.OrdersMoveParams

func (m *steps) add(order id.ID, state string) {
	m.IDs, m.States = append(m.IDs, order), append(m.States, state)
}

func (m *steps) take(ctx context.Context, q *db.Queries) error {
	if m.IDs == nil {
		return nil
	}
	return q.OrdersMove(ctx, db.OrdersMoveParams(*m))
}

// Place opens an order, once for each key, and asks its channel where to pay. A retry asks again if that had failed.
func (s *Service) Place(ctx context.Context, player id.ID, keyName string, wish Wish) (Order, error) {
	checkout := s.Channels[wish.Channel].Checkout
	if checkout == nil {
		return Order{}, noChannel(wish.Channel)
	}
	key, err := idempotency.NewKey(player, keyName, "order.place", wish)
	if err != nil {
		return Order{}, err
	}
	row, err := pg.InTxValue(ctx, s.frame.DB.Batch, func(tx *pg.Tx) (db.Order, error) {
		results, err := idempotency.Batch(ctx, tx, []Wish{wish}, func(Wish) idempotency.Key { return key }, func([]Wish) ([]batch.Result[id.ID], error) {
			order, err := s.open(ctx, db.New(tx), player, wish)
			return []batch.Result[id.ID]{{Value: order}}, err
		})
		if err != nil {
			return db.Order{}, err
		} else if results[0].Err != nil {
			return db.Order{}, results[0].Err
		}
		return db.New(tx).OrderGet(ctx, results[0].Value)
	})
	if err != nil || row.PayURL != "" || row.State != pending {
		return orderOf(row), err
	}
	bill := provider.Bill{Order: row.ID.String(), Title: cmp.Or(cmp.Or(s.products.Get(row.Product), &Product{}).Title, row.Product), Price: orderOf(row).Price}
	payURL, err := checkout.Bill(ctx, bill)
	if err != nil {
		return Order{}, channelFailed(err)
	}
	row, err = db.New(s.frame.DB.Batch).OrderBilled(ctx, db.OrderBilledParams{ID: row.ID, PayURL: payURL})
	return orderOf(row), err
}

// channelFailed keeps what the channel said from the player.
func channelFailed(cause error) error {
	failure := fault.New(fault.Unavailable, "channel_unavailable", "the payment channel cannot be reached now; try again")
	failure.RetryAfter = 5 * time.Second
	return failure.Because(cause)
}

func (s *Service) open(ctx context.Context, q *db.Queries, player id.ID, wish Wish) (id.ID, error) {
	p := s.products.Get(wish.Product)
	if wish.Channel == Stars {
		wish.Currency = cmp.Or(wish.Currency, money.Stars)
	}
	if !p.ready() {
		return id.ID{}, fault.New(fault.NotFound, "product_not_found", "there is no such product").At("product")
	} else if p.prices[wish.Currency] == 0 || (wish.Channel == Stars) != (wish.Currency == money.Stars) {
		return id.ID{}, fault.Field("currency", "the product has no price in it for this channel")
	} else if err := cmp.Or(s.rules.Running(settings.OnlyName), s.products.Running(p.name)); err != nil {
		return id.ID{}, err
	}
	if p.Type != consumable {
		held, err := s.entitlements(ctx, q, player)
		if err != nil {
			return id.ID{}, err
		} else if slices.ContainsFunc(held, func(e Entitlement) bool { return e.Product == p.name }) {
			return id.ID{}, fault.New(fault.Conflict, "already_owned", "the player has this product")
		}
	}
	order := newOrder(player, wish.Channel, p, money.Money{Amount: p.prices[wish.Currency], Currency: wish.Currency})
	return order.ID, s.insertOrders(ctx, q, []db.Order{order})
}

// Order returns one of the player's.
func (s *Service) Order(ctx context.Context, player, order id.ID) (Order, error) {
	row, err := db.New(s.frame.DB.Batch).OrderGet(ctx, order)
	if pg.NoRows(err) || err == nil && row.PlayerID != player {
		return Order{}, fault.New(fault.NotFound, "order_not_found", "the player has no such order")
	}
	return orderOf(row), err
}

// Orders returns a page of a player's, newest first.
func (s *Service) Orders(ctx context.Context, player id.ID, request page.Request) (_ []Order, next string, _ error) {
	before, err := page.Position(request, id.ID{})
	if err != nil {
		return nil, "", err
	}
	rows, err := db.New(s.frame.DB.Batch).OrdersOfPlayer(ctx, db.OrdersOfPlayerParams{PlayerID: player, Before: before, Most: request.Fetch()})
	rows, next = page.Cut(rows, request.Limit, func(row db.Order) id.ID { return row.ID })
	return batch.Column(rows, orderOf), next, err
}

// Cancel gives up an order that is pending. Money that still comes for it is delivered.
func (s *Service) Cancel(ctx context.Context, player, order id.ID) (Order, error) {
	return s.move(ctx, player, order, cancelled)
}

// Complete is the client's word that it has shown the goods of a delivered order.
func (s *Service) Complete(ctx context.Context, player, order id.ID) (Order, error) {
	return s.move(ctx, player, order, completed)
}

func (s *Service) move(ctx context.Context, player, order id.ID, to string) (Order, error) {
	if _, err := s.Order(ctx, player, order); err != nil {
		return Order{}, err
	}
	if err := (&steps{IDs: []id.ID{order}, States: []string{to}}).take(ctx, db.New(s.frame.DB.Batch)); err != nil {
		return Order{}, fmt.Errorf("move an order: %w", err)
	}
	moved, err := s.Order(ctx, player, order)
	if err == nil && moved.Status != to {
		err = fault.New(fault.Conflict, "order_state", "the order is %s, and cannot be %s now", moved.Status, to)
	}
	return moved, err
}

// complete ends the orders whose last deliveries a save has just taken in.
func (s *Service) complete(ctx context.Context, tx *pg.Tx, sources []string) error {
	var done steps
	for _, source := range sources {
		if rest, ours := strings.CutPrefix(source, sourcePrefix); ours {
			text, _, _ := strings.Cut(rest, ":")
			order, _ := id.Parse(text) // deliver wrote it.
			done.add(order, completed)
		}
	}
	return done.take(ctx, db.New(tx))
}
