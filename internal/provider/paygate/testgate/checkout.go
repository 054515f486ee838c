package testgate

import (
	"context"
	_ "embed"
	"fmt"
	"html/template"
	"net/http"
	"slices"

	"github.com/guildhall/guildhall/internal/platform/egress"
	"github.com/guildhall/guildhall/internal/provider/paygate"
)

//go:embed checkout.html
var pageSource string

var page = template.Must(template.New("").Parse(pageSource))

func (s *Server) checkout(w http.ResponseWriter, r *http.Request) {
	status := r.PostFormValue("status")
	o, found := s.advance(r.PathValue("trade"), status)
	if !found {
		http.Error(w, "The test checkout does not know this order. Create a new one.", http.StatusNotFound)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'")
	w.Header().Set("Cache-Control", "no-store")
	var answer string
	switch status {
	case "":
	case o.Status:
		answer = s.notify(r.Context(), o)
	default:
		w.WriteHeader(http.StatusConflict)
	}
	_ = page.Execute(w, struct {
		Order  order
		Answer string
	}{o, answer})
}

// advance gives an order the status, if that is its next one.
func (s *Server) advance(trade, status string) (_ order, found bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.orders, func(o order) bool { return o.Trade == trade })
	if i < 0 {
		return order{}, false
	}
	o := &s.orders[i]
	if o.Status == "" && status == paygate.Paid || o.Status == paygate.Paid && status == paygate.Refunded {
		o.Status = status
	}
	return *o, true
}

// notify posts the order's callback, and says how the game took it.
func (s *Server) notify(ctx context.Context, o order) string {
	body := s.Callback(Callback{Status: o.Status, Order: o.ID, Trade: o.Trade, Price: o.Money})
	request, err := egress.NewRequest(ctx, http.MethodPost, o.NotifyURL, []byte(body))
	if err != nil {
		return err.Error()
	}
	reply, err := egress.Do(s.http, request)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(reply.Status, " ", egress.Excerpt(string(reply.Body)))
}
