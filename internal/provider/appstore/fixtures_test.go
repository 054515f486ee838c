package appstore_test

import (
	"crypto/x509"
	"encoding/base64"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/platform/config"
	"github.com/guildhall/guildhall/internal/platform/money"
	"github.com/guildhall/guildhall/internal/provider"
	"github.com/guildhall/guildhall/internal/provider/appstore"
	fake "github.com/guildhall/guildhall/internal/provider/appstore/appstoretest"
)

const (
	signedData = "apple-signed-data/"
	testCA     = signedData + "certs/testCA.der"
)

// The fixtures come from Apple's app-store-server-library-python and from TPInAppReceipt, and are
// not part of this repository.
func fixture(t *testing.T, name string) string {
	const folder = "../../../../shared/testdata/"
	set, _, _ := strings.Cut(name, "/")
	if _, err := os.Stat(folder + set); errors.Is(err, fs.ErrNotExist) {
		t.Skip("the fixtures are not beside this checkout")
	}
	content, err := os.ReadFile(folder + name)
	require.NoError(t, err)
	return string(content)
}

func trusting(t *testing.T, root, bundleID string, appID int64) *appstore.Store {
	certificate, err := x509.ParseCertificate([]byte(fixture(t, root)))
	require.NoError(t, err)
	return appstore.New(config.AppStore{BundleID: bundleID, AppID: appID, Roots: []*x509.Certificate{certificate}}, now)
}

func TestApplesSignedFixtures(t *testing.T) {
	t.Parallel()
	mock := func(name string) string { return strings.TrimSpace(fixture(t, signedData+"mock_signed_data/"+name)) }
	store := trusting(t, testCA, "com.example", 1234)
	assert.Equal(t, provider.Notice{Type: "TEST"}, notice(t, store, fake.Posted(mock("testNotification"))))
	// The app's id counts in Production only.
	notice(t, trusting(t, testCA, "com.example", 1235), fake.Posted(mock("testNotification")))
	unnoticed(t, trusting(t, testCA, "com.examplex", 1234), fake.Posted(mock("wrongBundleId")), provider.CodeWrongMerchant, "com.example.wrong")
	unnoticed(t, store, fake.Posted(mock("missingX5CHeaderClaim")), provider.CodeForged, "x5c")
	for _, name := range []string{"transactionInfo", "renewalInfo"} {
		environment, err := store.VerifiedEnvironment(mock(name))
		require.NoError(t, err, name)
		assert.Equal(t, "Sandbox", environment)
	}
	unproven(t, store, mock("transactionInfo"), provider.CodeUnreadable, "no id")
	unproven(t, store, mock("legacyTransaction"), provider.CodeUnreadable, "PKCS#7")
}

func TestApplesChains(t *testing.T) {
	t.Parallel()
	x5c := func(names ...string) (entries []any) {
		for _, name := range names {
			entries = append(entries, base64.StdEncoding.EncodeToString([]byte(fixture(t, signedData+"chains/"+name+".der"))))
		}
		return entries
	}
	const root = "real-apple-root"
	test, live, at := trusting(t, testCA, "", 0), appstore.New(config.AppStore{}, now), time.Unix(1761962975, 0)
	good := x5c("leaf-cert", "intermediate-ca", root)
	require.NoError(t, test.VerifyChain(good, at))
	require.ErrorContains(t, test.VerifyChain(good, time.Unix(2280946846, 0)), "not valid at")
	require.ErrorContains(t, live.VerifyChain(good, at), "no trusted root")
	require.ErrorContains(t, test.VerifyChain(x5c("leaf-cert-invalid-oid", "intermediate-ca", root), at), "signing certificate is not")
	require.ErrorContains(t, test.VerifyChain(x5c("leaf-cert-for-intermediate-ca-invalid-oid", "intermediate-ca-invalid-oid", root), at), "authority")
	require.ErrorContains(t, test.VerifyChain(good[:2], at), "three certificates")
	require.NoError(t, live.VerifyChain(x5c("real-apple-signing-certificate", "real-apple-intermediate", root), at))
}

func TestXcodesDataIsRefusedWhateverTheRoots(t *testing.T) {
	t.Parallel()
	const bundleID = "com.example.naturelab.backyardbirds.example"
	for _, store := range []*appstore.Store{
		appstore.New(config.AppStore{BundleID: bundleID}, now), trusting(t, "apple-receipts/StoreKitTestCertificate.cer", bundleID, 0),
	} {
		for _, name := range []string{"app-receipt-empty", "app-receipt-with-transaction", "signed-transaction", "signed-renewal-info", "signed-app-transaction"} {
			unproven(t, store, fixture(t, signedData+"xcode/xcode-"+name), provider.CodeForged, "not Apple's")
		}
	}
}

func TestApplesModels(t *testing.T) {
	t.Parallel()
	apple, _ := setUp(t)
	model := func(name string, replacements ...string) string {
		var payload object
		text := strings.NewReplacer(append(replacements, "LocalTesting", "Sandbox")...).Replace(fixture(t, signedData+"models/signed"+name+".json"))
		require.NoError(t, json.Unmarshal([]byte(text), &payload))
		return apple.SignPayload(payload)
	}
	c := apple.Config()
	c.BundleID, c.AppID = "com.example", 55555
	store, at := appstore.New(c, now), time.UnixMilli(1698148900000).UTC()
	expected := provider.Payment{
		Environment: "sandbox", ID: "12345/34343/com.example.product", Reference: "23456", Revised: true, Test: true, Product: "com.example.product", Account: "7e3fb20b-4cdb-47cc-936d-99d65f608138",
		Quantity: 1, Price: money.Money{1099, "USD"}, PurchasedAt: at, Refunded: provider.Whole, AsOf: at,
		Subscription: "12345", AccessUntil: at.Add(100 * time.Second),
	}
	assert.Equal(t, provider.Notice{"SUBSCRIBED/INITIAL_BUY", []provider.Payment{expected}}, notice(t, store, fake.Posted(
		model("Notification", "signed_transaction_info_value", model("Transaction"), "signed_renewal_info_value", model("RenewalInfo")))))
	expected.Refunded = 50_000
	assert.Equal(t, expected, prove(t, store, model("TransactionWithRevocation")))
	for name, kind := range map[string]string{
		"ConsumptionRequest": "CONSUMPTION_REQUEST", "RescindConsent": "RESCIND_CONSENT", "Summary": "RENEWAL_EXTENSION/SUMMARY",
		"ExternalPurchaseToken": "EXTERNAL_PURCHASE_TOKEN/UNREPORTED", "ExternalPurchaseTokenSandbox": "EXTERNAL_PURCHASE_TOKEN/UNREPORTED",
	} {
		assert.Equal(t, provider.Notice{Type: kind}, notice(t, store, fake.Posted(model(name+"Notification"))))
	}
}

func TestReceiptsThatAppleSigned(t *testing.T) {
	t.Parallel()
	late := time.Date(2026, 8, 24, 0, 0, 0, 0, time.UTC)
	read := func(name, bundleID, created string, entries int, id string) provider.Payment {
		text := fixture(t, "apple-receipts/receipt-sandbox-"+name)
		store := appstore.New(config.AppStore{BundleID: bundleID}, func() time.Time { return late })
		payments, err := store.Prove(t.Context(), text)
		require.NoError(t, err)
		assert.Len(t, payments, entries)
		rejected(t, store.VerifyReceiptAt(text, late), provider.CodeForged, "not valid at")
		unproven(t, appstore.New(config.AppStore{BundleID: "other"}, now), text, provider.CodeWrongMerchant, bundleID)
		unproven(t, trusting(t, signedData+"chains/real-apple-root.der", bundleID, 0), text, provider.CodeForged, "no trusted root")

		i := slices.IndexFunc(payments, func(p provider.Payment) bool { return p.Reference == id })
		require.NotEqual(t, -1, i)
		assert.Equal(t, "sandbox", payments[i].Environment)
		assert.Equal(t, created, payments[i].AsOf.Format(time.RFC3339))
		assert.Zero(t, payments[i].Refunded)
		return payments[i]
	}
	p := read("g5", "dev.bonzer.weeka.app", "2025-12-26T18:39:47Z", 2, "2000001092134138")
	assert.Equal(t, "dev.bonzer.weeka.app.subscription.pro.annual", p.Product)
	assert.Equal(t, "2025-12-26T18:19:07Z", p.AccessUntil.Format(time.RFC3339))
	p = read("legacy", "com.nutcall.alert", "2020-05-06T18:28:49Z", 187, "1000000637840752")
	assert.Equal(t, "com.nutcallalert.inapp.pro", p.Product)
	assert.Equal(t, "1000000603177571", p.Subscription)
}

func TestTheSubscriptionPricesSample(t *testing.T) {
	t.Parallel()
	c := canned(t, map[string]string{subscriptionPrices: fixture(t, "app-store-connect/subscription-prices.json")})
	change := time.Date(2025, 3, 3, 0, 0, 0, 0, time.UTC)
	for at, cents := range map[time.Time]int64{change.Add(-time.Second): 99, change: 299} {
		listings, err := list(t, c, at)
		require.NoError(t, err)
		assert.Equal(t, []provider.TerritoryPrice{price("USA", cents, "USD")}, listings[0].Prices)
	}
}
