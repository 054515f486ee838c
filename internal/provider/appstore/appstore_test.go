package appstore_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strings"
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

type (
	object = map[string]any
	bought = fake.Transaction
)

const day = 24 * time.Hour

var (
	_     provider.Store = (*appstore.Store)(nil)
	today                = time.Date(2025, 11, 1, 12, 0, 0, 0, time.UTC)
)

func now() time.Time { return today }

func setUp(t *testing.T, flaws ...fake.Flaw) (*fake.Store, *appstore.Store) {
	apple := fake.New(t, flaws...)
	apple.Now = now
	return apple, appstore.New(apple.Config(), now)
}

func prove(t *testing.T, store *appstore.Store, proof string) provider.Payment {
	t.Helper()
	payments, err := store.Prove(t.Context(), proof)
	require.NoError(t, err)
	require.Len(t, payments, 1)
	return payments[0]
}

func rejected(t *testing.T, err error, code, cause string) {
	t.Helper()
	require.ErrorContains(t, err, cause)
	assert.True(t, fault.Is(err, code), "expected %s: %v", code, err)
}

func unproven(t *testing.T, store *appstore.Store, proof, code, cause string) {
	t.Helper()
	payments, err := store.Prove(t.Context(), proof)
	rejected(t, err, code, cause)
	assert.Empty(t, payments)
}

func TestApplesRootsArePinnedUnlessReplaced(t *testing.T) {
	t.Parallel()
	jws, receipts := appstore.New(config.AppStore{}, now).Roots()
	require.Len(t, jws, 1)
	require.Len(t, receipts, 1)
	assert.Equal(t, "63343abfb89a6a03ebb57e9b3f5fa7be7c4f5c756f3017b3a8c488c3653e9179", fmt.Sprintf("%x", sha256.Sum256(jws[0].Raw)))
	assert.Equal(t, "b0b1730ecbc7ff4505142c49f1295e6eda6bcaed7e2c68c5be91b5a11001f024", fmt.Sprintf("%x", sha256.Sum256(receipts[0].Raw)))

	apple, store := setUp(t)
	jws, receipts = store.Roots()
	assert.Equal(t, apple.Config().Roots, jws)
	assert.Equal(t, apple.Config().Roots, receipts)
}

func TestASignedTransactionIsAPayment(t *testing.T) {
	t.Parallel()
	apple, store := setUp(t)
	assert.Equal(t, provider.Payment{
		Environment: "production", ID: "7", Product: "gems", Account: "7e3fb20b-4cdb-47cc-936d-99d65f608138", Quantity: 3,
		Price: money.Money{5970, "USD"}, PurchasedAt: today.Add(-day), AsOf: today,
	}, prove(t, store, apple.Sign(bought{
		ID: "7", Product: "gems", Account: "7E3FB20B-4CDB-47CC-936D-99D65F608138", Quantity: 3, Milliunits: 59_700, PurchasedAt: today.Add(-day),
	})+"\n"))
	assert.Equal(t, provider.Payment{
		Environment: "sandbox", ID: "8", Renewal: true, Test: true, Product: "pass", Quantity: 1, Price: money.Money{0, "USD"},
		PurchasedAt: today, AsOf: today, Subscription: "7", AccessUntil: today.Add(day),
	}, prove(t, store, apple.Sign(bought{ID: "8", OriginalID: "7", Product: "pass", Environment: fake.Sandbox, ExpiresAt: today.Add(day)})))
	assert.Equal(t, provider.Payment{Environment: "production", ID: "9", Product: "gems", Quantity: 1, AsOf: today},
		prove(t, store, apple.SignPayload(object{
			"transactionId": "9", "productId": "gems", "bundleId": fake.BundleID, "environment": "Production", "currency": "USD",
		})))
}

func TestPricesAndRefunds(t *testing.T) {
	t.Parallel()
	apple, store := setUp(t)
	for purchase, price := range map[bought]money.Money{
		{Milliunits: 300_000, Currency: "JPY"}: {300, "JPY"},
		{Milliunits: 1995, Currency: "KWD"}:    {1995, "KWD"},
		{Milliunits: 1990, FamilyShared: true}: {0, "USD"},
		{Milliunits: 1990, Currency: "ZZZ"}:    {},
		{Milliunits: -1990}:                    {},
	} {
		purchase.Product = "gems"
		assert.Equal(t, price, prove(t, store, apple.Sign(purchase)).Price)
	}
	for share, refunded := range map[int32]int32{0: provider.Whole, 25_000: 25_000, 200_000: provider.Whole} {
		assert.Equal(t, refunded, prove(t, store, apple.Sign(bought{Product: "gems", RevokedAt: today, RevokedShare: share})).Refunded)
	}
}

func TestOnlyANonConsumableTakesItsOriginalID(t *testing.T) {
	t.Parallel()
	apple, store := setUp(t)
	for kind, id := range map[string]string{fake.NonConsumable: "1", fake.Consumable: "2", fake.NonRenewing: "2", fake.AutoRenewable: "2"} {
		assert.Equal(t, id, prove(t, store, apple.Sign(bought{ID: "2", OriginalID: "1", Product: "p", Type: kind})).ID, kind)
	}
}

func TestEveryKindOfDataIsRefusedForTheSameFaults(t *testing.T) {
	t.Parallel()
	refused := func(apple *fake.Store, store *appstore.Store, purchase bought, code, cause string) {
		purchase.Product = "gems"
		unproven(t, store, apple.Sign(purchase), code, cause)
		unproven(t, store, apple.Receipt(purchase), code, cause)
		unnoticed(t, store, apple.Notification("ONE_TIME_CHARGE", "", purchase), code, cause)
		unnoticed(t, store, apple.Notification("TEST", "", purchase), code, cause)
	}
	for flaw, cause := range map[fake.Flaw]string{
		fake.UnmarkedLeaf: "signing certificate is not the App Store's", fake.UnmarkedIntermediate: "not the App Store's authority",
		fake.NoAuthority: "not the App Store's authority", fake.StrayLeaf: "not issued by", fake.ShortChain: "certificates",
	} {
		apple, store := setUp(t, flaw)
		refused(apple, store, bought{}, provider.CodeForged, cause)
	}
	apple, store := setUp(t)
	refused(fake.New(t), store, bought{}, provider.CodeForged, "no trusted root")
	refused(apple, appstore.New(config.AppStore{BundleID: fake.BundleID}, now), bought{}, provider.CodeForged, "no trusted root")
	refused(apple, store, bought{SignedAt: today.AddDate(20, 0, 0)}, provider.CodeForged, "not valid at 2045")
	refused(apple, store, bought{SignedAt: today.AddDate(-10, 0, 0)}, provider.CodeForged, "not valid at 2015")
	refused(apple, store, bought{Environment: "Xcode"}, provider.CodeForged, "Xcode")
	refused(apple, store, bought{Environment: "LocalTesting"}, provider.CodeForged, "LocalTesting")
	refused(apple, store, bought{BundleID: "com.example.other"}, provider.CodeWrongMerchant, "com.example.other")
}

func TestAProofOutlivesItsCertificates(t *testing.T) {
	t.Parallel()
	apple, _ := setUp(t)
	late := appstore.New(apple.Config(), func() time.Time { return today.AddDate(20, 0, 0) })
	prove(t, late, apple.Sign(bought{Product: "gems"}))
	prove(t, late, apple.Receipt(bought{Product: "gems"}))
	unproven(t, late, apple.SignPayload(object{}), provider.CodeForged, "not valid at")
}

func TestAlteredAndMalformedProofsAreRefused(t *testing.T) {
	t.Parallel()
	apple, store := setUp(t)
	good, other := strings.Split(apple.Sign(bought{Product: "gems"}), "."), strings.Split(apple.Sign(bought{Product: "gold"}), ".")
	headed := func(header string) string {
		return base64.RawURLEncoding.EncodeToString([]byte(header)) + "." + good[1] + "." + good[2]
	}
	receipt, err := base64.StdEncoding.DecodeString(apple.Receipt(bought{Product: "gems"}))
	require.NoError(t, err)
	encode := base64.StdEncoding.EncodeToString
	for proof, cause := range map[string]string{
		good[0] + "." + other[1] + "." + good[2]:                          "signature",
		good[0] + "." + good[1] + ".":                                     "signature",
		headed(`{"alg":"none"}`):                                          "ES256",
		headed(`{"alg":"HS256"}`):                                         "ES256",
		headed(`{"alg":"ES256"}`):                                         "three certificates",
		headed(`{"alg":"ES256","x5c":[1,"*",""]}`):                        "other than certificates",
		encode(bytes.Replace(receipt, []byte("gems"), []byte("gold"), 1)): "signature",
		encode([]byte{0x30, 0x80, 5, 0, 0, 0}):                            "Xcode",
	} {
		unproven(t, store, proof, provider.CodeForged, cause)
	}
	for proof, cause := range map[string]string{
		"a.b.c": "JWS", "a.b.c.d": "JWS", "*": "base64", "": "PKCS#7", "AAAA": "PKCS#7",
		apple.Sign(bought{}):             "no product",
		apple.Receipt(bought{}):          "no product",
		encode(receipt[:len(receipt)/2]): "PKCS#7",
		encode(bytes.Replace(receipt, []byte("2025-11"), []byte("2025-13"), 1)): "malformed",
		encode([]byte{0x30, 4, 0x30, 2, 0x30, 2, 5, 0}):                         "PKCS#7",
	} {
		unproven(t, store, proof, provider.CodeUnreadable, cause)
	}
}
