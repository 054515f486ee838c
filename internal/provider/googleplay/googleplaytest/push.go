package googleplaytest

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"

	"github.com/guildhall/guildhall/internal/provider/idtoken/idtokentest"
)

// Kind is the name of a notification's object.
type Kind string

// The kinds of notification.
const (
	PurchaseNotice     Kind = "oneTimeProductNotification"
	SubscriptionNotice Kind = "subscriptionNotification"
	VoidedNotice       Kind = "voidedPurchaseNotification"
	TestNotice         Kind = "testNotification"
	UnknownNotice      Kind = "novelNotification"
)

// WrongAccount makes a push come from another customer of Google's.
func WrongAccount(d *idtokentest.Draft) { d.Claims["email"] = "push@stranger.iam.gserviceaccount.com" }

// Push returns a push about the token, whose ID token is good unless changed. A voided notice tells of
// the token's last void; before any, of a full refund, and of a product's if the token is unknown.
func (s *Server) Push(kind Kind, token string, changes ...idtokentest.Change) (header http.Header, body string) {
	var fields string
	switch kind {
	case PurchaseNotice:
		fields = `,"notificationType":1`
	case SubscriptionNotice:
		fields = `,"notificationType":4`
	case VoidedNotice:
		fields = s.voidFields(token)
	default:
	}
	data := fmt.Sprintf(`{"version":"1.0","packageName":%q,"eventTimeMillis":"1800000000000",%q:{"purchaseToken":%q%s}}`, Package, kind, token, fields)
	good := []idtokentest.Change{idtokentest.Claim("aud", PushAudience), idtokentest.Claim("email", PushAccount), idtokentest.Claim("email_verified", true)}
	header = http.Header{"Content-Type": {"application/json"}, "Authorization": {"Bearer " + s.Keys.Token("1", append(good, changes...)...)}}
	return header, fmt.Sprintf(`{"message":{"data":%q,"messageId":%q},"subscription":"projects/example-game/subscriptions/play"}`,
		base64.StdEncoding.EncodeToString([]byte(data)), rand.Text())
}

func (s *Server) voidFields(token string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var last void
	if p := s.purchases[token]; p != nil {
		last.Purchase = p.Purchase
	}
	for _, v := range slices.Backward(s.voids) {
		if v.Token == token {
			last = v
			break
		}
	}
	productType, refundType := 2, 1
	if last.subscribes() {
		productType = 1
	}
	if last.units > 0 {
		refundType = 2
	}
	return fmt.Sprintf(`,"orderId":%q,"productType":%d,"refundType":%d`, last.OrderID, productType, refundType)
}
