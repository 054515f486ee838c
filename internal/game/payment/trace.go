package payment

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/game/wallet"
	"github.com/guildhall/guildhall/internal/ops/action"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/money"
	"github.com/guildhall/guildhall/internal/provider"
)

const mostChains = 20

// Clue is any id of an order, a transaction, a subscription or a player.
type Clue struct {
	Query string `json:"query" minLength:"1" maxLength:"2000"`
}

// Chains is the latest 20 that a clue leads to.
type Chains struct {
	Chains []Chain `json:"chains"`
}

// Chain is one payment, from its order to the ledger.
type Chain struct {
	Order       id.ID       `json:"orderId,omitzero"`
	Transaction id.ID       `json:"transactionId,omitzero"`
	Player      id.ID       `json:"playerId,omitzero"`
	Product     string      `json:"product"`
	Channel     string      `json:"channel"`
	Price       money.Money `json:"price,omitzero"`
	State       string      `json:"state" doc:"The order's, or without one the transaction's."`
	Stopped     bool        `json:"stopped" doc:"A step has failed, and can be replayed."`
	Links       []ChainLink `json:"links"`
}

// ChainLink is one thing that has happened to a payment.
type ChainLink struct {
	At   time.Time `json:"at"`
	Kind string    `json:"kind" enum:"order,callback,transaction,delivery,ledger"`
	Text string    `json:"text"`
}

func trace(ctx context.Context, call *action.Call, in *Clue) (all Chains, _ error) {
	q, text := db.New(call.Tx), strings.TrimSpace(in.Query)
	parsed, _ := id.Parse(text) // A store's id is none.
	found, err := q.PaymentsFind(ctx, db.PaymentsFindParams{ID: parsed, Text: text, Most: mostChains})
	for _, row := range found {
		c := Chain{Order: row.OrderID, Transaction: row.TransactionID}
		for _, add := range []func(context.Context, *db.Queries) error{c.addOrder, c.addCallbacks, c.addTransaction, c.addMoves} {
			err = cmp.Or(err, add(ctx, q))
		}
		slices.SortStableFunc(c.Links, func(a, b ChainLink) int { return a.At.Compare(b.At) })
		all.Chains = append(all.Chains, c)
	}
	return all, err
}

func (c *Chain) link(at time.Time, kind string, parts ...string) {
	c.Links = append(c.Links, ChainLink{at.UTC(), kind, strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "; ")})
}

func when(holds bool, text string) string {
	if holds {
		return text
	}
	return ""
}

func (c *Chain) addOrder(ctx context.Context, q *db.Queries) error {
	if c.Order.IsZero() {
		return nil
	}
	o, err := q.OrderGet(ctx, c.Order)
	c.Player, c.Product, c.Channel, c.Price, c.State = o.PlayerID, o.Product, o.Channel, orderOf(o).Price, o.State
	c.link(o.CreatedAt, "order", o.ID.String())
	return err
}

func (c *Chain) addCallbacks(ctx context.Context, q *db.Queries) error {
	callbacks, err := q.CallbacksAbout(ctx, db.CallbacksAboutParams{TransactionID: c.Transaction, OrderID: c.Order})
	for _, callback := range callbacks {
		c.link(callback.ReceivedAt, "callback", callback.Type, callback.Outcome, callback.Cause)
	}
	return err
}

func (c *Chain) addTransaction(ctx context.Context, q *db.Queries) error {
	if c.Transaction.IsZero() {
		return nil
	}
	t, err := q.TransactionGet(ctx, c.Transaction)
	c.Player, c.Product, c.Channel, c.Price = t.PlayerID, cmp.Or(t.Product, t.StoreProduct), t.Channel, money.Money{Amount: t.Amount, Currency: t.Currency}
	c.State, c.Stopped = cmp.Or(c.State, stateOf(t).State), t.Applied != t.Kept || t.Unacknowledged && t.Kept > 0
	debt := batch.Column(amounts(t.Debt), func(owed wallet.Amount) string { return fmt.Sprint(owed.Amount, " ", owed.Resource) })
	c.link(t.RecordedAt, "transaction", cmp.Or(t.Reference, t.ExternalID), when(t.Test, "a test"), t.Problem, when(t.Unacknowledged, "not acknowledged"),
		when(t.Kept < provider.Whole, fmt.Sprintf("%d%% refunded", (provider.Whole-t.Kept)/1000)), when(len(debt) > 0, "owes "+strings.Join(debt, ", ")))
	return err
}

func (c *Chain) addMoves(ctx context.Context, q *db.Queries) error {
	source := sourcePrefix + c.Order.String()
	moves, err := q.OrderMoves(ctx, db.OrderMovesParams{PlayerID: c.Player, Low: source + ":", High: source + ";"})
	for _, move := range moves {
		c.link(move.CreatedAt, cmp.Or(when(move.Delivery, "delivery"), "ledger"), fmt.Sprintf("%+d %s", move.Amount, move.Resource), when(move.Waiting, "waits for the client"))
	}
	return err
}
