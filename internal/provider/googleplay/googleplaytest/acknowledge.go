package googleplaytest

import (
	"net/http"
	"strings"
)

// FailAcknowledgements answers the next n with 503.
func (s *Server) FailAcknowledgements(n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failing = n
}

// LoseAcknowledgements lets the next n have their effect, and answers them with 503.
func (s *Server) LoseAcknowledgements(n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lost = n
}

// Acknowledged says what has been done to a purchase.
func (s *Server) Acknowledged(token string) (acknowledged, consumed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.purchases[token]
	return p != nil && p.acknowledged, p != nil && p.consumed
}

func (s *Server) acknowledge(r *http.Request) answer {
	token, verb, _ := strings.Cut(r.PathValue("call"), ":")
	p, refused := s.find(token, r.PathValue("collection") == "subscriptions")
	switch {
	case s.failing > 0:
		s.failing--
		return refusal(http.StatusServiceUnavailable, "backendError")
	case p == nil:
		return refused
	case p.Product != r.PathValue("product") || p.Pending || p.State == "CANCELLED" || p.State == "EXPIRED":
		return refusal(http.StatusBadRequest, "invalidPurchaseState")
	case verb == "acknowledge" && !p.acknowledged:
		p.acknowledged = true
	case verb == "consume" && !p.consumed && !p.subscribes():
		p.acknowledged, p.consumed = true, true
	default:
		return refusal(http.StatusBadRequest, "invalidPurchaseState")
	}
	if s.lost > 0 {
		s.lost--
		return refusal(http.StatusServiceUnavailable, "backendError")
	}
	return answer{status: http.StatusOK}
}
