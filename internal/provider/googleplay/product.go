package googleplay

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/guildhall/guildhall/internal/provider"
)

const acknowledged = "ACKNOWLEDGEMENT_STATE_ACKNOWLEDGED"

// product is a one-time purchase.
type product struct {
	Context struct {
		State string `json:"purchaseState"`
	} `json:"purchaseStateContext"`
	Items []struct {
		Product string `json:"productId"`
		Offer   struct {
			Quantity    int64  `json:"quantity"`
			Refundable  *int64 `json:"refundableQuantity"`
			Consumption string `json:"consumptionState"`
		} `json:"productOfferDetails"`
	} `json:"productLineItem"`
	Order           string    `json:"orderId"`
	Account         string    `json:"obfuscatedExternalAccountId"`
	CompletedAt     time.Time `json:"purchaseCompletionTime"`
	Acknowledgement string    `json:"acknowledgementState"`
	Test            *struct{} `json:"testPurchaseContext"`
}

// product returns a purchase that has exactly one item.
func (a api) product(ctx context.Context, token string) (p product, _ error) {
	if err := a.readPurchase(ctx, "productsv2", token, &p); err != nil {
		return p, err
	}
	switch state := p.Context.State; {
	case len(p.Items) == 0 || state != "PURCHASED" && state != "PENDING" && !p.cancelled():
		return p, unavailable(fmt.Errorf("the purchase has %d products and the state %.40q", len(p.Items), state))
	case len(p.Items) > 1:
		return p, provider.Rejected(provider.CodeUnreadable, "a purchase of several different products is not supported")
	}
	return p, nil
}

func (p product) cancelled() bool { return p.Context.State == "CANCELLED" }

// unpaid includes a purchase that was cancelled while it was pending.
func (p product) unpaid() bool {
	return p.Context.State == "PENDING" || p.cancelled() && p.CompletedAt.IsZero()
}

func (p product) quantity() int64 { return max(p.Items[0].Offer.Quantity, 1) }

// share rounds up, so that the share of a quantity, rounded down, is the units again.
func (p product) share(units int64) int32 {
	units = min(max(units, 0), p.quantity())
	return int32((units*provider.Whole + p.quantity() - 1) / p.quantity())
}

func (p product) refunded() int32 {
	if p.cancelled() {
		return provider.Whole
	}
	if left := p.Items[0].Offer.Refundable; left != nil {
		return p.share(p.quantity() - *left)
	}
	return 0
}

// settled reports whether Google waits for nothing more.
func (p product) settled(consume bool) bool {
	return p.cancelled() || p.Items[0].Offer.Consumption == "CONSUMPTION_STATE_CONSUMED" || !consume && p.Acknowledgement == acknowledged
}

func (a api) productPayments(ctx context.Context, token string, now time.Time) ([]provider.Payment, error) {
	p, err := a.product(ctx, token)
	if err != nil || p.unpaid() {
		return nil, err
	}
	price, _, err := a.order(ctx, p.Order)
	if err != nil {
		return nil, err
	}
	item := p.Items[0].Product
	return []provider.Payment{{
		Environment: environment, ID: token, Reference: p.Order, Test: p.Test != nil,
		Product: item, Account: p.Account, Quantity: p.quantity(), Price: price,
		PurchasedAt: cmp.Or(p.CompletedAt, now), Refunded: p.refunded(), AsOf: now,
		Handle: handle{products, item, token}.String(), Unacknowledged: !p.settled(false),
	}}, nil
}
