package simulate

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/guildhall/guildhall/internal/game/payment"
	"github.com/guildhall/guildhall/internal/game/wallet"
)

// playShop has new players buy at the test checkout of the development server, and every fourth get a refund.
func playShop(ctx context.Context, r *run) error {
	shoppers := make([]*visitor, r.Players)
	for i := range shoppers {
		shoppers[i] = &visitor{client: r.guest, owns: wallet.Balances{}}
	}
	var served atomic.Int64
	err := each(ctx, r, "shop", shoppers, func(ctx context.Context, v *visitor) error {
		if err := v.arrive(ctx, r.operator); err != nil {
			return err
		}
		order, err := send[payment.Order](ctx, v.withKey(rand.Text()), http.MethodPost, "/orders", payment.Wish{Product: "gem-pouch", Channel: payment.Paygate, Currency: "USD"})
		if err != nil {
			return fmt.Errorf("order at the test checkout, which only `guildhall dev` has: %w", err)
		}
		presses, want := []string{"paid", "paid"}, "delivered"
		if served.Add(1)%4 == 0 {
			presses, want = append(presses, "refunded", "refunded"), "refunded"
		} else {
			v.book(nil, order.Rewards)
		}
		for _, status := range presses {
			if err := v.press(ctx, order.PayURL, status); err != nil {
				return err
			}
		}
		order, err = get[payment.Order](ctx, v.client, "/orders/"+order.ID.String())
		return cmp.Or(err, expect("the order", order.Status, want), v.audit(ctx))
	})
	return cmp.Or(err, r.checkInvariants(ctx))
}

func (v *visitor) press(ctx context.Context, page, status string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, page, strings.NewReader(url.Values{"status": {status}}.Encode()))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := v.HTTP.Do(request)
	if err != nil {
		return err
	}
	return cmp.Or(response.Body.Close(), expect("the checkout's answer", response.StatusCode, http.StatusOK))
}
