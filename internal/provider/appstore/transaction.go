package appstore

import (
	"cmp"
	"math/big"

	"github.com/google/uuid"

	"github.com/guildhall/guildhall/internal/platform/money"
	"github.com/guildhall/guildhall/internal/provider"
)

type transaction struct {
	signed
	ID                   string `json:"transactionId"`
	OriginalID           string `json:"originalTransactionId"`
	Line                 string `json:"webOrderLineItemId"`
	Reason               string `json:"transactionReason"`
	BundleID             string `json:"bundleId"`
	Environment          string `json:"environment"`
	Product              string `json:"productId"`
	Type                 string `json:"type"`
	Account              string `json:"appAccountToken"`
	Ownership            string `json:"inAppOwnershipType"`
	Quantity             int64  `json:"quantity"`
	Milliunits           *int64 `json:"price"`
	Currency             string `json:"currency"`
	PurchaseDate         millis `json:"purchaseDate"`
	OriginalPurchaseDate millis `json:"originalPurchaseDate"`
	ExpiresDate          millis `json:"expiresDate"`
	RevocationDate       millis `json:"revocationDate"`
	RevokedShare         *int32 `json:"revocationPercentage"`
}

func (s *Store) transaction(jws string) (transaction, error) {
	var t transaction
	if err := s.verify("transaction", jws, &t); err != nil {
		return transaction{}, err
	}
	return t, s.checkBundle("transaction", t.BundleID)
}

func (t transaction) payment() (provider.Payment, error) {
	env, err := environment("transaction", t.Environment)
	if err != nil {
		return provider.Payment{}, err
	}
	if t.ID == "" || t.Product == "" {
		return provider.Payment{}, unreadable("the transaction has no id or no product")
	}
	p := provider.Payment{
		Environment: env, ID: t.ID, Test: env == sandbox, Product: t.Product, Account: t.Account,
		Quantity: max(t.Quantity, 1), Price: t.price(), PurchasedAt: t.PurchaseDate.time(), AsOf: t.SignedDate.time(),
	}
	if account, err := uuid.Parse(t.Account); err == nil {
		p.Account = account.String()
	}
	if t.RevocationDate != 0 {
		p.Refunded, p.Revised = t.refundedShare(), true
	}
	switch original := cmp.Or(t.OriginalID, t.ID); {
	case t.Type == "Auto-Renewable Subscription":
		p.Subscription, p.AccessUntil, p.Renewal = original, t.ExpiresDate.time(), t.Reason != "PURCHASE"
		keyByPeriod(&p, t.Line)
	case t.Type == "Non-Consumable" && original != t.ID: // A restore.
		p.ID, p.Reference, p.PurchasedAt = original, t.ID, cmp.Or(t.OriginalPurchaseDate, t.PurchaseDate).time()
	}
	return p, nil
}

// keyByPeriod is needed since a restore gives a period a new transaction id, but keeps its line.
func keyByPeriod(p *provider.Payment, line string) {
	if line != "" && line != "0" {
		p.ID, p.Reference = p.Subscription+"/"+line+"/"+p.Product, p.ID
	}
}

// price is unknown where it cannot be read: that is no reason to withhold what was paid for.
func (t transaction) price() money.Money {
	milliunits := t.Milliunits
	if t.Ownership == "FAMILY_SHARED" {
		milliunits = new(int64)
	}
	if milliunits == nil {
		return money.Money{}
	}
	price, _ := money.Of(big.NewRat(*milliunits, 1000), t.Currency)
	return price
}

// refundedShare is never zero, which would read as no refund at all.
func (t transaction) refundedShare() int32 {
	if t.RevokedShare == nil {
		return provider.Whole
	}
	return min(max(*t.RevokedShare, 1), provider.Whole)
}
