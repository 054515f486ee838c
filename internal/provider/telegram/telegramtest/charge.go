package telegramtest

import (
	"fmt"
	"time"
)

// Charge is a user's payment of an invoice. Its methods return the bodies of the updates about it.
type Charge struct {
	ID, User, Order string
	Stars           int64
	At              time.Time
}

// Checkout asks whether the user may pay. The query has the charge's id.
func (c Charge) Checkout(updateID int64) string {
	return fmt.Sprintf(`{"update_id":%d,"pre_checkout_query":{"id":%q,"from":{"id":%s},%s}}`, updateID, c.ID, c.User, c.invoice())
}

// Paid tells of the payment.
func (c Charge) Paid(updateID int64) string { return c.message(updateID, "successful_payment") }

// Refunded tells of its refund.
func (c Charge) Refunded(updateID int64) string { return c.message(updateID, "refunded_payment") }

func (c Charge) message(updateID int64, kind string) string {
	if c.At.IsZero() {
		c.At = time.Now()
	}
	return fmt.Sprintf(`{"update_id":%d,"message":{"date":%d,"from":{"id":%s},"chat":{"id":%s,"type":"private"},%q:{"telegram_payment_charge_id":%q,%s}}}`,
		updateID, c.At.Unix(), c.User, c.User, kind, c.ID, c.invoice())
}

func (c Charge) invoice() string {
	return fmt.Sprintf(`"currency":"XTR","total_amount":%d,"invoice_payload":%q`, c.Stars, c.Order)
}
