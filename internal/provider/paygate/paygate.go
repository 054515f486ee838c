// Package paygate speaks to the web payment gateway, which shares a key with its merchant.
package paygate

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/guildhall/guildhall/internal/platform/config"
	"github.com/guildhall/guildhall/internal/platform/egress"
	"github.com/guildhall/guildhall/internal/platform/money"
	"github.com/guildhall/guildhall/internal/provider"
)

// The statuses of a callback that tell of a payment.
const (
	Paid     = "paid"
	Refunded = "refunded"
)

// Gateway is a provider.Checkout and a provider.Notifier. It is safe for concurrent use.
type Gateway struct {
	config    config.Paygate
	notifyURL func() string
	http      *http.Client
	now       func() time.Time
}

// New returns a merchant's client. The address for callbacks is asked for with each bill, as it is not known until the game listens.
func New(c config.Paygate, notifyURL func() string, client *http.Client, now func() time.Time) *Gateway {
	return &Gateway{c, notifyURL, client, now}
}

// Bill implements provider.Checkout. A refusal is worth retrying, as its likely cause is the configuration.
func (g *Gateway) Bill(ctx context.Context, bill provider.Bill) (string, error) {
	body, err := Signed(map[string]any{
		"merchantId": g.config.Merchant, "outTradeNo": bill.Order, "amount": bill.Price.Amount, "currency": bill.Price.Currency, "notifyUrl": g.notifyURL(),
	}, g.config.Key)
	if err != nil {
		return "", err
	}
	request, err := egress.NewRequest(ctx, http.MethodPost, strings.TrimRight(g.config.URL, "/")+"/orders", body)
	if err != nil {
		return "", err
	}
	reply, err := egress.Do(g.http, request)
	if err != nil {
		return "", err
	}
	var answer struct {
		PayURL string `json:"payUrl"`
	}
	if reply.OK() && json.Unmarshal(reply.Body, &answer) == nil && IsWebURL(answer.PayURL) {
		return answer.PayURL, nil
	}
	words := errors.New(egress.Excerpt(string(reply.Body), g.config.Key))
	return "", reply.Retry("the payment gateway answered %d with no http or https payUrl", reply.Status).Because(words)
}

// IsWebURL reports whether an address is an absolute one of http or https.
func IsWebURL(address string) bool {
	u, err := url.Parse(address)
	return err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
}

// Notice implements provider.Notifier. It reads only what was signed, and calls nothing.
func (g *Gateway) Notice(_ context.Context, _ http.Header, body []byte) (provider.Notice, error) {
	m, err := open(body, g.config.Key)
	if err != nil {
		return provider.Notice{}, err
	}
	if merchant := m.get("merchantId"); merchant != g.config.Merchant {
		return provider.Notice{}, provider.Rejected(provider.CodeWrongMerchant, "the callback is for merchant %q", egress.Excerpt(merchant))
	}
	status := m.get("status")
	if !validID(status) {
		return provider.Notice{}, unreadable("status")
	}
	if status != Paid && status != Refunded {
		return provider.Notice{Type: status}, nil
	}
	payment, err := g.payment(m, status)
	if err != nil {
		return provider.Notice{}, err
	}
	return provider.Notice{Type: status, Payments: []provider.Payment{payment}}, nil
}

func (g *Gateway) payment(m message, status string) (provider.Payment, error) {
	amount, err := strconv.ParseInt(m.get("amount"), 10, 64)
	p := provider.Payment{
		Environment: "production", Test: g.config.Sandbox, ID: m.get("tradeNo"), Order: m.get("outTradeNo"),
		Quantity: 1, Price: money.Money{Amount: amount, Currency: m.get("currency")}, AsOf: g.now(),
	}
	switch {
	case !validID(p.ID):
		return p, unreadable("tradeNo")
	case !validID(p.Order):
		return p, unreadable("outTradeNo")
	case err != nil || amount < 1 || amount > money.Most:
		return p, unreadable("amount")
	case money.CheckCurrency(p.Price.Currency) != nil:
		return p, unreadable("currency")
	}
	if p.Test {
		p.Environment = "sandbox"
	}
	if status == Refunded {
		p.Refunded = provider.Whole
	} else {
		p.PurchasedAt = p.AsOf
	}
	return p, nil
}

// validID refuses an ampersand, since a value that swallows the next field keeps the signature:
// one payment could come again under a new id.
func validID(id string) bool { return provider.ValidSubject(id) && !strings.Contains(id, "&") }

func unreadable(field string) error {
	return provider.Rejected(provider.CodeUnreadable, "the callback has no usable %s", field)
}
