package googleplaytest

import (
	"cmp"
	"math/big"
	"net/http"
	"strconv"
	"time"

	"github.com/guildhall/guildhall/internal/platform/money"
)

// Purchase is a product's, or with ExpiresAt a subscription's.
type Purchase struct {
	// A promotion has no OrderID.
	Token, OrderID, Product, Account string
	// Quantity is 1 unless set.
	Quantity int64
	// Price is for the whole quantity. Without one, the orders API refuses.
	Price         money.Money
	Test, Pending bool
	ExpiresAt     time.Time
	// State is PURCHASED or ACTIVE unless set. A subscription's is given without SUBSCRIPTION_STATE_.
	State       string
	LinkedToken string
	// At is the present unless set.
	At time.Time
}

type record struct {
	Purchase
	startedAt                    time.Time
	refundedUnits                int64
	acknowledged, consumed, gone bool
}

func (p Purchase) subscribes() bool { return !p.ExpiresAt.IsZero() }

// Buy makes a purchase. For a known token it replaces every field, which renews a subscription or
// changes its state; what was acknowledged stays so.
func (s *Server) Buy(p Purchase) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p.Quantity, p.At = max(p.Quantity, 1), cmp.Or(p.At, s.orders[p.OrderID].At, time.Now()).UTC()
	if s.purchases[p.Token] == nil {
		s.purchases[p.Token] = &record{startedAt: p.At}
	}
	s.purchases[p.Token].Purchase = p
	if p.OrderID != "" {
		s.orders[p.OrderID] = p
	}
}

// Forget makes a purchase too old to be read.
func (s *Server) Forget(token string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.purchases[token].gone = true
}

// find returns the purchase, or else Google's refusal.
func (s *Server) find(token string, subscription bool) (*record, answer) {
	switch p := s.purchases[token]; {
	case p == nil || p.subscribes() != subscription:
		return nil, refusal(http.StatusBadRequest, "invalid")
	case p.gone:
		return nil, refusal(http.StatusGone, "purchaseTokenNoLongerValid")
	default:
		return p, answer{}
	}
}

func (p *record) acknowledgement() string {
	if p.acknowledged {
		return "ACKNOWLEDGEMENT_STATE_ACKNOWLEDGED"
	}
	return "ACKNOWLEDGEMENT_STATE_PENDING"
}

func (s *Server) readProduct(r *http.Request) answer {
	p, refused := s.find(r.PathValue("token"), false)
	if p == nil {
		return refused
	}
	offer := object{"quantity": p.Quantity, "refundableQuantity": p.Quantity - p.refundedUnits, "consumptionState": "CONSUMPTION_STATE_YET_TO_BE_CONSUMED"}
	if p.consumed {
		offer["consumptionState"] = "CONSUMPTION_STATE_CONSUMED"
	}
	body := object{
		"productLineItem": []object{{"productId": p.Product, "productOfferDetails": offer}},
		"orderId":         p.OrderID, "obfuscatedExternalAccountId": p.Account, "acknowledgementState": p.acknowledgement(),
	}
	state := "PENDING"
	if !p.Pending {
		state, body["purchaseCompletionTime"] = "PURCHASED", p.At
	}
	body["purchaseStateContext"] = object{"purchaseState": cmp.Or(p.State, state)}
	if p.Test {
		body["testPurchaseContext"] = object{"fopType": "TEST"}
	}
	return answer{http.StatusOK, body}
}

func (s *Server) readSubscription(r *http.Request) answer {
	p, refused := s.find(r.PathValue("token"), true)
	if p == nil {
		return refused
	}
	item := object{"productId": p.Product}
	body := object{
		"lineItems": []object{item}, "linkedPurchaseToken": p.LinkedToken, "acknowledgementState": p.acknowledgement(),
		"externalAccountIdentifiers": object{"obfuscatedExternalAccountId": p.Account},
	}
	state := "PENDING"
	if !p.Pending {
		state, body["startTime"], item["expiryTime"], item["latestSuccessfulOrderId"] = "ACTIVE", p.startedAt, p.ExpiresAt.UTC(), p.OrderID
	}
	body["subscriptionState"] = "SUBSCRIPTION_STATE_" + cmp.Or(p.State, state)
	if p.Test {
		body["testPurchase"] = object{}
	}
	return answer{http.StatusOK, body}
}

func (s *Server) readOrder(r *http.Request) answer {
	p := s.orders[r.PathValue("order")]
	if p.Price == (money.Money{}) {
		return refusal(http.StatusForbidden, "permissionDenied")
	}
	nanos := new(big.Rat).Mul(p.Price.Major(), big.NewRat(1e9, 1)).Num().Int64()
	total := object{"currencyCode": p.Price.Currency, "units": strconv.FormatInt(nanos/1e9, 10), "nanos": nanos % 1e9}
	return answer{http.StatusOK, object{"orderId": p.OrderID, "createTime": p.At, "total": total}}
}
