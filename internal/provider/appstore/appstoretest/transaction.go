package appstoretest

import (
	"cmp"
	"encoding/base64"
	"strconv"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/google/uuid"
	"github.com/stretchr/testify/require"
)

// The types of a Transaction.
const (
	Consumable    = "Consumable"
	NonConsumable = "Non-Consumable"
	AutoRenewable = "Auto-Renewable Subscription"
	NonRenewing   = "Non-Renewing Subscription"
)

// The environments of a Transaction that Apple signs for.
const (
	Production = "Production"
	Sandbox    = "Sandbox"
)

// Transaction is a purchase. Unless it says otherwise, it has a new id, and is one consumable
// bought now in Production for USD. One that expires is AutoRenewable.
type Transaction struct {
	ID, OriginalID, Product, Type, Account string
	Environment, BundleID                  string
	Quantity                               int64
	// Milliunits is the price of the whole quantity: 1990 is 1.99.
	Milliunits   int64
	Currency     string
	FamilyShared bool
	// Resubscribed marks a later period that the payer has begun, and not a renewal.
	Resubscribed bool
	// LineID is the web order line id, which a restored period shares with the first.
	LineID                                      int64
	PurchasedAt, ExpiresAt, RevokedAt, SignedAt time.Time
	// RevokedShare prorates a refund, in thousandths of a percent.
	RevokedShare int32
	// GraceUntil goes into a notification's renewal info.
	GraceUntil time.Time
}

type object = map[string]any

func (s *Store) complete(t Transaction) Transaction {
	if t.ID == "" {
		t.ID = strconv.FormatInt(2_000_000_000_000_000+s.lastID.Add(1), 10)
	}
	if !t.ExpiresAt.IsZero() {
		t.Type = cmp.Or(t.Type, AutoRenewable)
	}
	t.OriginalID, t.Type, t.Quantity = cmp.Or(t.OriginalID, t.ID), cmp.Or(t.Type, Consumable), cmp.Or(t.Quantity, 1)
	t.Environment, t.BundleID, t.Currency = cmp.Or(t.Environment, Production), cmp.Or(t.BundleID, BundleID), cmp.Or(t.Currency, "USD")
	t.SignedAt = cmp.Or(t.SignedAt, s.Now())
	t.PurchasedAt = cmp.Or(t.PurchasedAt, t.SignedAt)
	return t
}

// Sign returns the signed transaction that StoreKit gives a client.
func (s *Store) Sign(t Transaction) string {
	t = s.complete(t)
	payload := object{
		"transactionId": t.ID, "originalTransactionId": t.OriginalID, "productId": t.Product, "type": t.Type,
		"environment": t.Environment, "bundleId": t.BundleID, "quantity": t.Quantity, "price": t.Milliunits, "currency": t.Currency,
		"inAppOwnershipType": "PURCHASED", "purchaseDate": t.PurchasedAt.UnixMilli(), "signedDate": t.SignedAt.UnixMilli(),
	}
	if t.Account != "" {
		payload["appAccountToken"] = t.Account
	}
	if t.FamilyShared {
		payload["inAppOwnershipType"] = "FAMILY_SHARED"
	}
	if !t.ExpiresAt.IsZero() {
		payload["expiresDate"], payload["transactionReason"] = t.ExpiresAt.UnixMilli(), "RENEWAL"
		if t.Resubscribed || t.ID == t.OriginalID {
			payload["transactionReason"] = "PURCHASE"
		}
	}
	if t.LineID != 0 {
		payload["webOrderLineItemId"] = strconv.FormatInt(t.LineID, 10)
	}
	if !t.RevokedAt.IsZero() {
		payload["revocationDate"], payload["revocationType"] = t.RevokedAt.UnixMilli(), "REFUND_FULL"
	}
	if t.RevokedShare != 0 {
		payload["revocationPercentage"], payload["revocationType"] = t.RevokedShare, "REFUND_PRORATED"
	}
	return s.SignPayload(payload)
}

// Notification returns the body that Apple posts. One of the type TEST holds no transaction.
func (s *Store) Notification(kind, subtype string, t Transaction) string {
	t = s.complete(t)
	data := object{"bundleId": t.BundleID, "appAppleId": AppID, "environment": t.Environment}
	if kind != "TEST" {
		data["signedTransactionInfo"] = s.Sign(t)
	}
	if t.Type == AutoRenewable {
		renewal := object{"originalTransactionId": t.OriginalID, "productId": t.Product, "environment": t.Environment, "signedDate": t.SignedAt.UnixMilli()}
		if !t.GraceUntil.IsZero() {
			renewal["isInBillingRetryPeriod"], renewal["gracePeriodExpiresDate"] = true, t.GraceUntil.UnixMilli()
		}
		data["signedRenewalInfo"] = s.SignPayload(renewal)
	}
	payload := object{"notificationType": kind, "notificationUUID": uuid.NewString(), "version": "2.0", "signedDate": t.SignedAt.UnixMilli(), "data": data}
	if subtype != "" {
		payload["subtype"] = subtype
	}
	return Posted(s.SignPayload(payload))
}

// Posted returns the body that carries a signed notification.
func Posted(jws string) string { return `{"signedPayload":"` + jws + `"}` }

// SignPayload returns any fields as the store's JWS.
func (s *Store) SignPayload(payload map[string]any) string {
	var x5c []string
	for _, c := range s.sent() {
		x5c = append(x5c, base64.StdEncoding.EncodeToString(c.Raw))
	}
	token := jwt.NewWithClaims(jwt.SigningMethodES256, jwt.MapClaims(payload))
	token.Header["x5c"] = x5c
	jws, err := token.SignedString(s.key)
	require.NoError(s.t, err)
	return jws
}
