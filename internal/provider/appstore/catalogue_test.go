package appstore_test

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/platform/config"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/money"
	"github.com/guildhall/guildhall/internal/provider"
	"github.com/guildhall/guildhall/internal/provider/appstore"
	fake "github.com/guildhall/guildhall/internal/provider/appstore/appstoretest"
)

const (
	purchases          = "/v1/apps/1/inAppPurchasesV2"
	manualPrices       = "/v1/inAppPurchasePriceSchedules/s/manualPrices"
	automaticPrices    = "/v1/inAppPurchasePriceSchedules/s/automaticPrices"
	subscriptionPrices = "/v1/subscriptions/b/prices"
)

func price(territory string, amount int64, currency string) provider.TerritoryPrice {
	return provider.TerritoryPrice{territory, money.Money{amount, currency}}
}

func list(t *testing.T, c config.AppStore, at time.Time) ([]provider.Listing, error) {
	return appstore.NewCatalogue(c, &http.Client{}, func() time.Time { return at }).List(t.Context())
}

// canned serves a subscription and an in-app purchase, with the given answers by path.
func canned(t *testing.T, answers map[string]string) config.AppStore {
	all := map[string]string{
		purchases:                                `{"data":[{"id":"a","attributes":{"productId":"season","inAppPurchaseType":"NON_RENEWING_SUBSCRIPTION"}}]}`,
		"/v2/inAppPurchases/a/iapPriceSchedule":  `{"data":{"id":"s"}}`,
		"/v1/apps/1/subscriptionGroups":          `{"data":[{"id":"g"}]}`,
		"/v1/subscriptionGroups/g/subscriptions": `{"data":[{"id":"b","attributes":{"productId":"pass"}}]}`,
	}
	maps.Copy(all, answers)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, strings.ReplaceAll(cmp.Or(all[r.URL.Path], `{"data":[]}`), "SELF", "http://"+r.Host))
	}))
	t.Cleanup(server.Close)
	c := fake.New(t).Config()
	c.AppID, c.ConnectURL = 1, server.URL
	return c
}

// rows makes a page of prices, each from a territory, a currency, an amount and the row's attributes.
func rows(point string, prices ...[4]string) string {
	var data, included []string
	for i, p := range prices {
		territory, amount := fmt.Sprintf(`"type":"territories","id":%q`, p[0]), fmt.Sprintf(`"type":"points","id":"%d"`, i)
		data = append(data, fmt.Sprintf(`{"attributes":{%s},"relationships":{"territory":{"data":{%s}},%q:{"data":{%s}}}}`, p[3], territory, point, amount))
		included = append(included, fmt.Sprintf(`{%s,"attributes":{"currency":%q}},{%s,"attributes":{"customerPrice":%q}}`, territory, p[1], amount, p[2]))
	}
	slices.Reverse(included)
	return `{"data":[` + strings.Join(data, ",") + `],"included":[` + strings.Join(included, ",") + `]}`
}

// gauge notes whether more calls than the limit were ever under way.
type gauge struct {
	open     atomic.Int32
	exceeded atomic.Bool
}

func (g *gauge) RoundTrip(r *http.Request) (*http.Response, error) {
	defer g.open.Add(-1)
	if g.open.Add(1) > 4 {
		g.exceeded.Store(true)
	}
	return http.DefaultTransport.RoundTrip(r)
}

func TestTheCatalogueIsReadPageByPageWithOneToken(t *testing.T) {
	t.Parallel()
	apple, at := fake.New(t), today
	prices := []provider.TerritoryPrice{price("DEU", 229, "EUR"), price("JPN", 300, "JPY"), price("KWT", 650, "KWD"), price("USA", 199, "USD")}
	expected := []provider.Listing{{ID: "draft", Name: "Draft", Type: "consumable"}}
	for i := range 12 {
		kind := []string{"consumable", "non-consumable", "subscription"}[i%3]
		expected = append(expected, provider.Listing{ID: fmt.Sprintf("p%02d", i), Name: "Product", Type: kind, Prices: prices[i%4:]})
	}
	apple.SetCatalogue(expected...)
	var calls gauge
	catalogue := appstore.NewCatalogue(apple.Config(), &http.Client{Transport: &calls}, func() time.Time { return at })
	for _, tokens := range []int{1, 1, 2} {
		listings, err := catalogue.List(t.Context())
		require.NoError(t, err)
		assert.Equal(t, expected, listings)
		assert.Equal(t, tokens, apple.Tokens())
		at = at.Add(10 * time.Minute)
	}
	assert.False(t, calls.exceeded.Load())
}

func TestPricesAreTodaysAndManualFirst(t *testing.T) {
	t.Parallel()
	listings, err := list(t, canned(t, map[string]string{
		manualPrices: rows("inAppPurchasePricePoint",
			[4]string{"USA", "USD", "1.99", `"startDate":"2025-11-01","endDate":"2025-11-02"`},
			[4]string{"USA", "USD", "2.99", `"startDate":"2025-11-02"`},
			[4]string{"JPN", "JPY", "100", `"startDate":null,"endDate":"2025-11-01"`},
			[4]string{"DEU", "EUR", "5.0", ``}),
		automaticPrices: rows("inAppPurchasePricePoint",
			[4]string{"DEU", "EUR", "2.29", `"startDate":"2025-01-01"`}, [4]string{"JPN", "JPY", "300", ``}, [4]string{"ATL", "ZZZ", "1", ``}),
		subscriptionPrices: rows("subscriptionPricePoint",
			[4]string{"USA", "USD", "0.99", `"startDate":null`},
			[4]string{"USA", "USD", "2.99", `"startDate":"2025-03-03"`},
			[4]string{"USA", "USD", "0.29", `"startDate":"2025-04-04","planType":"MONTHLY"`},
			[4]string{"USA", "USD", "3.99", `"startDate":"2026-01-01"`}),
	}), today)
	require.NoError(t, err)
	assert.Equal(t, []provider.Listing{
		{ID: "pass", Type: "subscription", Prices: []provider.TerritoryPrice{price("USA", 299, "USD")}},
		{ID: "season", Type: "consumable", Prices: []provider.TerritoryPrice{price("DEU", 500, "EUR"), price("JPN", 300, "JPY"), price("USA", 199, "USD")}},
	}, listings)
}

func TestARefusedKeyGivesWayToTheNext(t *testing.T) {
	t.Parallel()
	for status, permanent := range map[int]bool{401: true, 403: true, 429: false} {
		apple := fake.New(t)
		c := apple.Config()
		catalogue := appstore.NewCatalogue(c, &http.Client{}, now)
		apple.RefuseKey(c.ConnectKeys[0].KeyID, status)
		_, err := catalogue.List(t.Context())
		require.NoError(t, err)

		apple.RefuseKey(c.ConnectKeys[1].KeyID, status)
		_, err = catalogue.List(t.Context())
		require.ErrorContains(t, err, fmt.Sprint("answered ", status))
		assert.Equal(t, permanent, fault.Permanent(err))

		apple.RefuseKey(c.ConnectKeys[0].KeyID, 0)
		_, err = catalogue.List(t.Context())
		require.NoError(t, err)
	}
}

func TestAFailedReadingSaysWhyAndListsNothing(t *testing.T) {
	t.Parallel()
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the token went to another host") }))
	defer elsewhere.Close()
	down := fake.New(t)
	keyless, unknownApp := down.Config(), fake.New(t).Config()
	keyless.ConnectKeys, unknownApp.AppID = nil, 5
	down.RefuseKey(down.Config().ConnectKeys[0].KeyID, http.StatusServiceUnavailable)
	for cause, c := range map[string]config.AppStore{
		"no connectKeys":      keyless,
		"404 for /v1/apps/5":  unknownApp,
		"SERVICE_UNAVAILABLE": down.Config(),
		"another host":        canned(t, map[string]string{purchases: `{"data":[],"links":{"next":"` + elsewhere.URL + `/more"}}`}),
		"over 200 pages":      canned(t, map[string]string{purchases: `{"data":[],"links":{"next":"SELF` + purchases + `"}}`}),
		"no list":             canned(t, map[string]string{purchases: `{}`}),
		"expected JSON":       canned(t, map[string]string{automaticPrices: `<html>`}),
		"no amount":           canned(t, map[string]string{manualPrices: rows("inAppPurchasePricePoint", [4]string{"USA", "USD", "", ``})}),
	} {
		listings, err := list(t, c, today)
		require.ErrorContains(t, err, cause)
		assert.Nil(t, listings)
	}
}
