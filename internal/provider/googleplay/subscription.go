package googleplay

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/guildhall/guildhall/internal/provider"
)

type subscription struct {
	State string `json:"subscriptionState"`
	Items []struct {
		Product   string    `json:"productId"`
		ExpiresAt time.Time `json:"expiryTime"`
		// Order is empty until the item has been paid for.
		Order string `json:"latestSuccessfulOrderId"`
	} `json:"lineItems"`
	Identifiers struct {
		Account string `json:"obfuscatedExternalAccountId"`
	} `json:"externalAccountIdentifiers"`
	StartedAt       time.Time `json:"startTime"`
	Linked          string    `json:"linkedPurchaseToken"`
	Acknowledgement string    `json:"acknowledgementState"`
	Test            *struct{} `json:"testPurchase"`
}

func (a api) subscription(ctx context.Context, token string) (s subscription, _ error) {
	if err := a.readPurchase(ctx, "subscriptionsv2", token, &s); err != nil {
		return s, err
	}
	if s.State == "" {
		return s, unavailable(errors.New("the subscription has no state"))
	}
	return s, nil
}

func (s subscription) is(states ...string) bool {
	return slices.Contains(states, strings.TrimPrefix(s.State, "SUBSCRIPTION_STATE_"))
}

func (s subscription) settled() bool { return s.Acknowledgement == acknowledged || s.is("EXPIRED") }

func (s subscription) accessUntil(expiry, now time.Time) time.Time {
	if s.is("ACTIVE", "IN_GRACE_PERIOD", "CANCELED") || expiry.Before(now) {
		return expiry
	}
	return now
}

// began stands in for the date of an order that cannot be read. A renewal's id is the first order's, two dots and a number.
func (s subscription) began(order string, now time.Time) time.Time {
	if strings.Contains(order, "..") {
		return now
	}
	return cmp.Or(s.StartedAt, now)
}

// subscriptionPayments returns the latest period. Around a deferred change of plan there is one for each plan.
func (a api) subscriptionPayments(ctx context.Context, token string, now time.Time) (payments []provider.Payment, _ error) {
	s, err := a.subscription(ctx, token)
	if err != nil || s.is("PENDING", "PENDING_PURCHASE_CANCELED") {
		return nil, err
	}
	for _, item := range s.Items {
		if item.Order == "" || slices.ContainsFunc(payments, func(p provider.Payment) bool { return p.ID == item.Order }) {
			continue
		}
		price, orderedAt, err := a.order(ctx, item.Order)
		if err != nil {
			return nil, err
		}
		payments = append(payments, provider.Payment{
			Environment: environment, ID: item.Order, Test: s.Test != nil,
			Product: item.Product, Account: s.Identifiers.Account, Quantity: 1, Price: price,
			PurchasedAt: cmp.Or(orderedAt, s.began(item.Order, now)), AsOf: now, Renewal: true,
			Subscription: token, Replaces: s.Linked, AccessUntil: s.accessUntil(item.ExpiresAt, now),
			Handle: handle{subscriptions, item.Product, token}.String(), Unacknowledged: !s.settled(),
		})
	}
	return payments, nil
}
