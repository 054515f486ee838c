// Package testgate is a payment gateway that moves no money, for development and tests.
package testgate

import (
	"cmp"
	"crypto/rand"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/guildhall/guildhall/internal/platform/money"
	"github.com/guildhall/guildhall/internal/provider/paygate"
)

const (
	maxOrders = 1000
	maxBody   = 8 << 10
)

// Server is the gateway of one merchant. It remembers the latest 1000 orders, and works under http.StripPrefix.
type Server struct {
	merchant, key string
	mux           *http.ServeMux
	http          *http.Client

	mu     sync.Mutex
	orders []order
}

type order struct {
	money.Money
	Merchant  string `json:"merchantId"`
	ID        string `json:"outTradeNo"`
	NotifyURL string `json:"notifyUrl"`

	// Trade is the gateway's id, and the secret part of the page's address.
	Trade  string `json:"-"`
	Status string `json:"-"`
}

// New returns a gateway with no orders.
func New(merchant, key string) *Server {
	s := &Server{merchant: merchant, key: key, mux: http.NewServeMux(), http: &http.Client{
		Timeout: 10 * time.Second, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	s.mux.HandleFunc("POST /orders", s.createOrder)
	s.mux.HandleFunc("GET /pay/{trade}", s.checkout)
	s.mux.HandleFunc("POST /pay/{trade}", s.checkout)
	return s
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxBody)
	s.mux.ServeHTTP(w, r)
}

func (s *Server) createOrder(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err = cmp.Or(err, paygate.Verify(body, s.key)); err != nil {
		http.Error(w, err.Error(), http.StatusUnauthorized)
		return
	}
	var o order
	if json.Unmarshal(body, &o) != nil || o.Merchant != s.merchant || o.ID == "" || o.Amount < 1 ||
		money.CheckCurrency(o.Currency) != nil || !paygate.IsWebURL(o.NotifyURL) {
		http.Error(w, "expected this gateway's merchantId, and an outTradeNo, amount, currency and notifyUrl", http.StatusBadRequest)
		return
	}
	scheme := "http://"
	if r.TLS != nil {
		scheme = "https://"
	}
	// Unlike the path, it still has a prefix that was stripped.
	prefix, _, _ := strings.Cut(r.RequestURI, "?")
	w.Header().Set("Content-Type", "application/json")
	_ = json.MarshalWrite(w, map[string]string{"payUrl": scheme + r.Host + strings.TrimSuffix(prefix, "/orders") + "/pay/" + s.keep(o)})
}

// keep gives an order that is sent again the same trade.
func (s *Server) keep(o order) (trade string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.orders, func(kept order) bool { return kept.ID == o.ID }); i >= 0 {
		return s.orders[i].Trade
	}
	o.Trade = rand.Text()
	s.orders = append(s.orders[max(0, len(s.orders)+1-maxOrders):], o)
	return o.Trade
}

// Callback is what the gateway tells a game.
type Callback struct {
	// Merchant is the server's unless set, and Status is paid.
	Merchant, Status string
	// Order is the game's id, and Trade the gateway's.
	Order, Trade string
	Price        money.Money
	// Extra adds fields, or replaces those above.
	Extra map[string]any
}

// Callback returns a signed body. It panics if the fields cannot be written as JSON.
func (s *Server) Callback(fields Callback) string {
	all := map[string]any{
		"merchantId": cmp.Or(fields.Merchant, s.merchant), "status": cmp.Or(fields.Status, paygate.Paid),
		"outTradeNo": fields.Order, "tradeNo": fields.Trade, "amount": fields.Price.Amount, "currency": fields.Price.Currency,
	}
	maps.Copy(all, fields.Extra)
	body, err := paygate.Signed(all, s.key)
	if err != nil {
		panic(err)
	}
	return string(body)
}
