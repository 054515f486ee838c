package googleplay

import (
	"context"
	"math/big"
	"net/http"
	"net/url"
	"time"

	"github.com/guildhall/guildhall/internal/platform/money"
)

// order returns what the buyer paid, tax included, and when. Both are zero for a promotion, which has
// no order, and if Google will not tell: goods do not wait for a permission to see orders.
func (a api) order(ctx context.Context, id string) (price money.Money, at time.Time, _ error) {
	if id == "" {
		return price, at, nil
	}
	reply, err := a.send(ctx, http.MethodGet, "/orders/"+url.PathEscape(id))
	if err != nil || !reply.OK() && !reply.Transient() {
		return price, at, err
	}
	var order struct {
		CreatedAt time.Time `json:"createTime"`
		Total     struct {
			Currency string `json:"currencyCode"`
			Units    number `json:"units"`
			Nanos    number `json:"nanos"`
		} `json:"total"`
	}
	if err := decode(reply, &order); err != nil {
		return price, at, err
	}
	major := new(big.Rat).Add(big.NewRat(int64(order.Total.Units), 1), big.NewRat(int64(order.Total.Nanos), 1e9))
	price, _ = money.Of(major, order.Total.Currency) // An unknown currency leaves the price unknown.
	return price, order.CreatedAt, nil
}
