package googleplaytest

import (
	"net/http"
	"strconv"
	"time"
)

// pageSize is small, so that few voids need paging.
const pageSize = 2

type void struct {
	Purchase
	// units is zero for the refund that completes an order.
	units int64
}

// Void refunds what is left of a purchase, or the latest period of a subscription, and ends it.
func (s *Server) Void(token string) { s.VoidUnits(token, 0) }

// VoidUnits refunds so many units of a product.
func (s *Server) VoidUnits(token string, units int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.purchases[token]
	switch p.refundedUnits += units; {
	case p.subscribes():
		units, p.State = 0, "EXPIRED"
	case units == 0 || p.refundedUnits >= p.Quantity:
		units, p.refundedUnits, p.State = 0, p.Quantity, "CANCELLED"
	}
	s.voids = append(s.voids, void{p.Purchase, units})
}

// VoidedWindow returns the times last asked for. Every void is listed whatever they are, since a test has its own clock.
func (s *Server) VoidedWindow() (from, to time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return time.UnixMilli(s.listedFrom).UTC(), time.UnixMilli(s.listedTo).UTC()
}

func (s *Server) listVoids(r *http.Request) answer {
	query := r.URL.Query()
	s.listedFrom, _ = strconv.ParseInt(query.Get("startTime"), 10, 64)
	s.listedTo, _ = strconv.ParseInt(query.Get("endTime"), 10, 64)
	var rows []object
	for _, v := range s.voids {
		if v.subscribes() && query.Get("type") != "1" || v.units > 0 && query.Get("includeQuantityBasedPartialRefund") != "true" {
			continue
		}
		row := object{"purchaseToken": v.Token, "orderId": v.OrderID, "voidedSource": "0", "voidedReason": 1}
		if v.units > 0 {
			row["voidedQuantity"] = v.units
		}
		rows = append(rows, row)
	}
	first, _ := strconv.Atoi(query.Get("token"))
	next := min(first+pageSize, len(rows))
	body := object{"voidedPurchases": rows[first:next]}
	if next < len(rows) {
		body["tokenPagination"] = object{"nextPageToken": strconv.Itoa(next)}
	}
	return answer{http.StatusOK, body}
}
