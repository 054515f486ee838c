package googleplay

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/provider"
)

// voidedReach is Google's 30 days, less a margin for clocks and paging.
const voidedReach = 30*24*time.Hour - 10*time.Minute

// The values of the list's parameter type.
const (
	onlyProducts      = "0"
	withSubscriptions = "1"
)

// void names an order that was refunded.
type void struct {
	Token string `json:"purchaseToken"`
	Order string `json:"orderId"`
}

func (v void) productRefund(share int32, now time.Time) provider.Payment {
	return provider.Payment{Environment: environment, ID: v.Token, Reference: v.Order, Refunded: share, AsOf: now}
}

func (v void) periodRefund(now time.Time) provider.Payment {
	return provider.Payment{Environment: environment, ID: v.Order, Refunded: provider.Whole, AsOf: now}
}

// voids are rows of the list, joined by order.
type voids struct {
	inOrder []void
	whole   map[void]bool
	units   map[void]int64
}

func (l voids) has(v void) bool { return l.whole[v] || l.units[v] > 0 }

// Voided returns one refund for each order that Google recorded a void of between the two times, as
// far back as it keeps them.
func (s *Store) Voided(ctx context.Context, from, to time.Time) ([]provider.Payment, error) {
	now := s.now()
	start, end := max(from.UnixMilli(), now.Add(-voidedReach).UnixMilli()), min(to.UnixMilli(), now.UnixMilli())
	if start > end {
		return nil, nil
	}
	all, err := s.api.voids(ctx, start, end, withSubscriptions)
	if err != nil || len(all.inOrder) == 0 {
		return nil, err
	}
	// A row does not say what kind it is, and its purchase may be too old to ask about. This list comes
	// second, so that a product that is voided in between is not taken for a subscription.
	oneTime, err := s.api.voids(ctx, start, end, onlyProducts)
	if err != nil {
		return nil, err
	}
	var refunds []provider.Payment
	for _, v := range all.inOrder {
		switch {
		case !oneTime.has(v):
			refunds = append(refunds, v.periodRefund(now))
		case all.whole[v]:
			refunds = append(refunds, v.productRefund(provider.Whole, now))
		default:
			p, err := s.api.product(ctx, v.Token)
			if fault.Permanent(err) {
				continue // Without the quantity there is no share.
			}
			if err != nil {
				return nil, err
			}
			refunds = append(refunds, v.productRefund(max(p.refunded(), p.share(all.units[v])), now))
		}
	}
	return refunds, nil
}

func (a api) voids(ctx context.Context, start, end int64, kinds string) (voids, error) {
	query := url.Values{
		"startTime": {strconv.FormatInt(start, 10)}, "endTime": {strconv.FormatInt(end, 10)},
		"type": {kinds}, "includeQuantityBasedPartialRefund": {"true"}, "maxResults": {"1000"},
	}
	list, visited := voids{whole: map[void]bool{}, units: map[void]int64{}}, map[string]bool{}
	for {
		reply, err := a.send(ctx, http.MethodGet, "/purchases/voidedpurchases?"+query.Encode())
		if err != nil {
			return list, err
		}
		var page struct {
			Rows []struct {
				void
				// Quantity is absent from the refund that completes an order.
				Quantity number `json:"voidedQuantity"`
			} `json:"voidedPurchases"`
			Paging struct {
				Next string `json:"nextPageToken"`
			} `json:"tokenPagination"`
		}
		if err := decode(reply, &page); err != nil {
			return list, err
		}
		for _, row := range page.Rows {
			if !list.has(row.void) {
				list.inOrder = append(list.inOrder, row.void)
			}
			list.units[row.void] += int64(row.Quantity)
			list.whole[row.void] = list.whole[row.void] || row.Quantity <= 0
		}
		switch next := page.Paging.Next; {
		case next == "":
			return list, nil
		case visited[next]:
			return list, unavailable(errors.New("the pages of voided purchases run in a circle"))
		default:
			visited[next] = true
			query.Set("token", next)
		}
	}
}
