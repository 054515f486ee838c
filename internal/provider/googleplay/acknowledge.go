package googleplay

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/guildhall/guildhall/internal/platform/egress"
	"github.com/guildhall/guildhall/internal/platform/fault"
)

// The collections under which purchases are acknowledged.
const (
	products      = "products"
	subscriptions = "subscriptions"
)

type handle struct{ collection, product, token string }

func (h handle) String() string { return h.collection + "/" + h.product + "/" + h.token }

func parseHandle(text string) (handle, error) {
	parts := strings.Split(text, "/")
	if len(parts) != 3 || parts[0] != products && parts[0] != subscriptions {
		return handle{}, egress.Refused("the handle is not that of a Google Play purchase")
	}
	return handle{parts[0], parts[1], parts[2]}, checkToken(parts[2])
}

// Acknowledge keeps Google from refunding a purchase after three days. Consuming a product also lets
// the player buy it again. It succeeds if that has been done already, or the purchase has ended.
func (s *Store) Acknowledge(ctx context.Context, handle string, consume bool) error {
	h, err := parseHandle(handle)
	if err != nil {
		return err
	}
	verb := ":acknowledge"
	if consume && h.collection == products {
		verb = ":consume"
	}
	reply, err := s.api.send(ctx, http.MethodPost, "/purchases/"+h.collection+"/"+url.PathEscape(h.product)+"/tokens/"+url.PathEscape(h.token)+verb)
	if err == nil && reply.OK() {
		return nil
	}
	if err == nil {
		err = failure(reply)
	}
	// The call may have worked all the same, or an earlier one.
	if settled, unread := s.settled(ctx, h, consume); settled || fault.Permanent(unread) {
		return unread
	}
	return err
}

func (s *Store) settled(ctx context.Context, h handle, consume bool) (bool, error) {
	if h.collection == subscriptions {
		state, err := s.api.subscription(ctx, h.token)
		return err == nil && state.settled(), err
	}
	state, err := s.api.product(ctx, h.token)
	return err == nil && state.settled(consume), err
}
