package appstore

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/guildhall/guildhall/internal/platform/config"
	"github.com/guildhall/guildhall/internal/platform/egress"
	"github.com/guildhall/guildhall/internal/provider"
)

// maxCalls is how many products' prices are read at once.
const maxCalls = 4

// Apple keeps no state for a non-renewing subscription, which can be bought again at any time.
var purchaseTypes = map[string]string{
	"CONSUMABLE": "consumable", "NON_RENEWING_SUBSCRIPTION": "consumable", "NON_CONSUMABLE": "non-consumable",
}

// Catalogue reads an app's products from App Store Connect. It is safe for concurrent use.
type Catalogue struct {
	base    string
	appID   int64
	signers []*signer
	http    *http.Client
	now     func() time.Time
}

// product is a listing that lacks its prices, with the call that reads them.
type product struct {
	provider.Listing
	resourceID string
	prices     func(ctx context.Context, resourceID string) (prices, error)
}

// NewCatalogue returns an app's catalogue. Now dates its tokens, and says which day's prices count.
func NewCatalogue(c config.AppStore, client *http.Client, now func() time.Time) *Catalogue {
	base := strings.TrimRight(cmp.Or(c.ConnectURL, "https://api.appstoreconnect.apple.com"), "/")
	catalogue := &Catalogue{base: base, appID: c.AppID, http: client, now: now}
	for _, key := range c.ConnectKeys {
		catalogue.signers = append(catalogue.signers, &signer{key: key})
	}
	return catalogue
}

// List returns every product, whatever its state of review, sorted by id. Today is UTC's.
func (c *Catalogue) List(ctx context.Context) ([]provider.Listing, error) {
	if len(c.signers) == 0 {
		return nil, egress.Refused("the App Store's configuration has no connectKeys to read the catalogue with")
	}
	r := &reading{Catalogue: c, today: c.now().UTC().Format(time.DateOnly)}
	purchases, err := r.purchases(ctx)
	if err != nil {
		return nil, err
	}
	subscriptions, err := r.subscriptions(ctx)
	if err != nil {
		return nil, err
	}
	products := slices.Concat(purchases, subscriptions)
	listings := make([]provider.Listing, len(products))
	calls, ctx := errgroup.WithContext(ctx)
	calls.SetLimit(maxCalls)
	for i, p := range products {
		calls.Go(func() error {
			found, err := p.prices(ctx, url.PathEscape(p.resourceID))
			p.Prices = found.sorted()
			listings[i] = p.Listing
			return err
		})
	}
	if err := calls.Wait(); err != nil {
		return nil, err
	}
	slices.SortFunc(listings, func(a, b provider.Listing) int { return cmp.Compare(a.ID, b.ID) })
	return listings, nil
}

func (r *reading) purchases(ctx context.Context) ([]product, error) {
	all, err := r.list(ctx, fmt.Sprintf("/v1/apps/%d/inAppPurchasesV2", r.appID), "")
	var products []product
	for _, row := range all.rows {
		if kind, known := purchaseTypes[row.Attributes.PurchaseType]; known {
			products = append(products, product{row.listing(kind), row.ID, r.purchasePrices})
		}
	}
	return products, err
}

func (r *reading) subscriptions(ctx context.Context) ([]product, error) {
	groups, err := r.list(ctx, fmt.Sprintf("/v1/apps/%d/subscriptionGroups", r.appID), "")
	if err != nil {
		return nil, err
	}
	var products []product
	for _, group := range groups.rows {
		all, err := r.list(ctx, "/v1/subscriptionGroups/"+url.PathEscape(group.ID)+"/subscriptions", "")
		if err != nil {
			return nil, err
		}
		for _, row := range all.rows {
			products = append(products, product{row.listing("subscription"), row.ID, r.subscriptionPrices})
		}
	}
	return products, nil
}

func (r resource) listing(kind string) provider.Listing {
	return provider.Listing{ID: r.Attributes.ProductID, Name: r.Attributes.Name, Type: kind}
}
