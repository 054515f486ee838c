package appstore

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/url"
	"slices"

	"github.com/guildhall/guildhall/internal/platform/egress"
	"github.com/guildhall/guildhall/internal/platform/money"
	"github.com/guildhall/guildhall/internal/provider"
)

// prices are by territory.
type prices map[string]money.Money

func (r *reading) purchasePrices(ctx context.Context, id string) (prices, error) {
	var schedule relationship
	err := r.get(ctx, r.base+"/v2/inAppPurchases/"+id+"/iapPriceSchedule", &schedule)
	if err != nil && !errors.Is(err, errNotFound) {
		return nil, err
	}
	found := prices{}
	if schedule.Data.ID == "" { // Nobody has set a price yet.
		return found, nil
	}
	for _, kind := range []string{"manualPrices", "automaticPrices"} {
		path := "/v1/inAppPurchasePriceSchedules/" + url.PathEscape(schedule.Data.ID) + "/" + kind
		if err := r.addPrices(ctx, found, path, "inAppPurchasePricePoint"); err != nil {
			return nil, err
		}
	}
	return found, nil
}

func (r *reading) subscriptionPrices(ctx context.Context, id string) (prices, error) {
	found := prices{}
	return found, r.addPrices(ctx, found, "/v1/subscriptions/"+id+"/prices", "subscriptionPricePoint")
}

// addPrices gives each territory that has no price yet the one that has started last.
func (r *reading) addPrices(ctx context.Context, found prices, path, point string) error {
	all, err := r.list(ctx, path, point+",territory")
	if err != nil {
		return err
	}
	slices.SortStableFunc(all.rows, func(a, b resource) int { return cmp.Compare(b.Attributes.StartDate, a.Attributes.StartDate) })
	for _, row := range all.rows {
		links := row.Relationships
		territory := links.Territory.Data
		if _, priced := found[territory.ID]; priced || !row.applies(r.today) {
			continue
		}
		currency := all.included[territory].Attributes.Currency
		amount, err := money.Decimal(all.included[cmp.Or(links.PurchasePoint, links.SubscriptionPoint).Data].Attributes.CustomerPrice)
		if err != nil || currency == "" {
			return egress.Refused("App Store Connect gave no amount or no currency for %q in %s", egress.Excerpt(territory.ID), path)
		}
		// A currency that is unknown here costs its territories, and not the whole catalogue.
		if price, err := money.Of(amount, currency); err == nil {
			found[territory.ID] = price
		}
	}
	return nil
}

// applies leaves out instalment plans. A row's end is the next one's start, and ISO dates sort as text.
func (r resource) applies(day string) bool {
	a := r.Attributes
	return a.StartDate <= day && (a.EndDate == "" || day < a.EndDate) && (a.PlanType == "" || a.PlanType == "UPFRONT")
}

func (p prices) sorted() []provider.TerritoryPrice {
	var list []provider.TerritoryPrice
	for _, territory := range slices.Sorted(maps.Keys(p)) {
		list = append(list, provider.TerritoryPrice{Territory: territory, Money: p[territory]})
	}
	return list
}
