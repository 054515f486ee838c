package googleplay

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/guildhall/guildhall/internal/platform/egress"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/provider"
)

// The values of a voided notice's productType and refundType.
const (
	voidedSubscription = 1
	voidedProduct      = 2
	partialRefund      = 2
)

type notification struct {
	Package      string      `json:"packageName"`
	Product      *change     `json:"oneTimeProductNotification"`
	Subscription *change     `json:"subscriptionNotification"`
	Voided       *voidNotice `json:"voidedPurchaseNotification"`
	Test         *struct{}   `json:"testNotification"`
}

type change struct {
	Type  number `json:"notificationType"`
	Token string `json:"purchaseToken"`
}

type voidNotice struct {
	void
	ProductType number `json:"productType"`
	RefundType  number `json:"refundType"`
}

// Notice implements provider.Notifier for a Pub/Sub push. Its type is product.N or subscription.N with
// Google's number, voided, test or unknown. Only a push that is not authentic is refused as forged.
func (s *Store) Notice(ctx context.Context, header http.Header, body []byte) (notice provider.Notice, err error) {
	if err := s.authenticate(ctx, header); err != nil {
		return notice, err
	}
	var push struct {
		Message struct {
			Data []byte `json:"data"`
		} `json:"message"`
	}
	var n notification
	if json.Unmarshal(body, &push) != nil || json.Unmarshal(push.Message.Data, &n) != nil || n.Package == "" {
		return notice, provider.Rejected(provider.CodeUnreadable, "the push holds no developer notification")
	}
	switch {
	case n.Package != s.packageName:
		return notice, provider.Rejected(provider.CodeWrongMerchant, "the notification is for package %q", egress.Excerpt(n.Package))
	case n.Product != nil:
		notice.Type = fmt.Sprint("product.", n.Product.Type)
		notice.Payments, err = s.api.productPayments(ctx, n.Product.Token, s.now())
	case n.Subscription != nil:
		notice.Type = fmt.Sprint("subscription.", n.Subscription.Type)
		notice.Payments, err = s.api.subscriptionPayments(ctx, n.Subscription.Token, s.now())
	case n.Voided != nil:
		notice.Type = "voided"
		notice.Payments, err = s.noticedRefund(ctx, *n.Voided)
	case n.Test != nil:
		notice.Type = "test"
	default:
		notice.Type = "unknown"
	}
	if fault.Permanent(err) {
		err = provider.Rejected(provider.CodeUnreadable, "the %s notification cannot be followed up: %v", notice.Type, err)
	}
	return notice, err
}

// authenticate needs the account too, since any customer of Google's can get a token for any audience.
func (s *Store) authenticate(ctx context.Context, header http.Header) error {
	scheme, token, _ := strings.Cut(header.Get("Authorization"), " ")
	switch {
	case s.pushAccount == "":
		return provider.Rejected(provider.CodeForged, "no push is trusted until payments.googlePlay.pushAccount is set")
	case !strings.EqualFold(scheme, "Bearer"):
		return provider.Rejected(provider.CodeForged, "the push has no ID token")
	}
	switch email, err := s.pushes.Email(ctx, token); {
	case fault.Permanent(err):
		return provider.Rejected(provider.CodeForged, "the push's ID token is refused: %v", err)
	case err != nil:
		return unavailable(err)
	case !strings.EqualFold(email, s.pushAccount):
		return provider.Rejected(provider.CodeForged, "the push is from another account, %s", egress.Excerpt(email))
	}
	return nil
}

// noticedRefund calls Google only for a partial refund, whose notice has no quantity.
func (s *Store) noticedRefund(ctx context.Context, v voidNotice) ([]provider.Payment, error) {
	switch {
	case v.ProductType == voidedSubscription && provider.ValidSubject(v.Order):
		return []provider.Payment{v.periodRefund(s.now())}, nil
	case v.ProductType != voidedProduct || checkToken(v.Token) != nil:
		return nil, provider.Rejected(provider.CodeUnreadable, "it names no purchase of a known type")
	case v.RefundType != partialRefund:
		return []provider.Payment{v.productRefund(provider.Whole, s.now())}, nil
	}
	p, err := s.api.product(ctx, v.Token)
	if err != nil {
		return nil, err
	}
	if p.refunded() == 0 {
		return nil, unavailable(errors.New("the purchase does not show its partial refund yet"))
	}
	return []provider.Payment{v.productRefund(p.refunded(), s.now())}, nil
}
