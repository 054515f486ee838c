package provider

import (
	"context"
	"net/http"
	"time"

	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/money"
)

// Whole is all of a payment, in thousandths of a percent.
const Whole = 100_000

// The codes with which a payment channel's proof or notice is refused. Any other error may pass with time.
const (
	CodeForged        = "forged"
	CodeUnreadable    = "unreadable"
	CodeWrongMerchant = "wrong_merchant"
)

// Rejected returns the error for a proof or notice that will never be taken, with one of those codes.
func Rejected(code, format string, args ...any) *fault.Error {
	return fault.New(fault.Invalid, code, format, args...)
}

// Payment is what a channel vouches for. One that only tells of a refund may lack all but its key, Refunded and AsOf.
type Payment struct {
	// Environment, production or sandbox, and ID are its key in the channel. Each period of a subscription has its own.
	Environment, ID string
	// Reference is another id that the payer may quote.
	Reference string
	// Test is set if no real money has moved.
	Test bool

	// Order is the game's own, in a channel that sells by order.
	Order string
	// Product is the store's id, and Account what the game's client has attached to the purchase.
	Product, Account string
	Quantity         int64
	// Price is for the whole quantity. It is zero if the channel does not tell.
	Price       money.Money
	PurchasedAt time.Time
	// Refunded is the share of Whole that has been given back so far.
	Refunded int32
	// Revised says that Refunded replaces what the channel said before AsOf. Without it, a refund never shrinks.
	Revised bool
	// Roughly marks a refund whose share the channel does not tell. It yields to any that is known.
	Roughly bool
	// AsOf is when the channel said all this.
	AsOf time.Time

	// Subscription is the same for all periods of one, and Replaces names another that it ends.
	Subscription, Replaces string
	// Renewal is set if the channel has charged by itself, so that Account may be out of date.
	Renewal bool
	// AccessUntil is the end of the period, or of its grace.
	AccessUntil time.Time

	// Handle is what the channel needs for a later call about it, such as to acknowledge or refund it.
	Handle string
	// Unacknowledged is set while the channel waits for that call.
	Unacknowledged bool
}

// Notice is an authentic callback. One of a type that means nothing to the game has no payments.
type Notice struct {
	Type     string
	Payments []Payment
}

// Notifier is a channel that calls back.
type Notifier interface {
	// Notice verifies a callback and its merchant, and reads it.
	Notice(ctx context.Context, header http.Header, body []byte) (Notice, error)
}

// Store is a channel whose purchases a game's client brings a proof of.
type Store interface {
	Notifier
	// Prove returns the payments that a proof stands for, which are none while the money is still awaited.
	Prove(ctx context.Context, proof string) ([]Payment, error)
}

// Bill asks for one order's money.
type Bill struct {
	Order, Title string
	Price        money.Money
}

// Checkout is a channel that sells by order.
type Checkout interface {
	// Bill returns where the player pays.
	Bill(ctx context.Context, bill Bill) (payURL string, _ error)
}

// Listing is a product in a store's catalogue.
type Listing struct {
	ID, Name string
	// Type is consumable, non-consumable or subscription.
	Type string
	// Prices are today's, sorted by territory.
	Prices []TerritoryPrice
}

// TerritoryPrice is what a product costs in one country.
type TerritoryPrice struct {
	Territory string `json:"territory" maxLength:"3"`
	money.Money
}
