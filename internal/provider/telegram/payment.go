package telegram

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"github.com/guildhall/guildhall/internal/platform/money"
	"github.com/guildhall/guildhall/internal/provider"
)

type sender struct {
	ID int64 `json:"id"`
}

type invoice struct {
	Payload  string `json:"invoice_payload"`
	Amount   int64  `json:"total_amount"`
	Currency string `json:"currency"`
}

func (i invoice) price() money.Money { return money.Money{Amount: i.Amount, Currency: i.Currency} }

type checkoutQuery struct {
	invoice
	ID   string `json:"id"`
	From sender `json:"from"`
}

type charge struct {
	invoice
	ID string `json:"telegram_payment_charge_id"`
}

// Checkout asks whether a user may pay an order. No money has moved yet.
type Checkout struct {
	ID, User, Order string
	Price           money.Money
}

// Checkout returns the question that the update asks, if any.
func (u Update) Checkout() (Checkout, bool) {
	q := u.PreCheckout
	if q == nil || q.ID == "" {
		return Checkout{}, false
	}
	return Checkout{q.ID, strconv.FormatInt(q.From.ID, 10), q.Payload, q.price()}, true
}

// Payment returns the payment or refund that the update tells of, if any. Its handle is USER:CHARGE.
func (u Update) Payment() (provider.Payment, bool) {
	m := u.Message
	if m == nil {
		return provider.Payment{}, false
	}
	c := cmp.Or(m.Refunded, m.Paid)
	if c == nil || c.ID == "" {
		return provider.Payment{}, false
	}
	// A refund's sender may be the bot.
	user := m.From.ID
	if m.Chat.Type == "private" {
		user = m.Chat.ID
	}
	payment := provider.Payment{
		Environment: "production", ID: c.ID, Order: c.Payload, Quantity: 1, Price: c.price(),
		AsOf: time.Unix(m.Date, 0).UTC(), Handle: fmt.Sprintf("%d:%s", user, c.ID),
	}
	if m.Refunded != nil {
		payment.Refunded = provider.Whole
	} else {
		payment.PurchasedAt = payment.AsOf
	}
	return payment, true
}
