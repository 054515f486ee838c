package paygate_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/platform/config"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/money"
	"github.com/guildhall/guildhall/internal/provider"
	"github.com/guildhall/guildhall/internal/provider/paygate"
	"github.com/guildhall/guildhall/internal/provider/paygate/testgate"
)

var (
	now   = time.Unix(1_800_000_000, 0)
	price = money.Money{Amount: 199, Currency: "USD"}
	gate  = testgate.New("m1", "KEY")
)

func connect(c config.Paygate) *paygate.Gateway {
	c.Merchant, c.Key = "m1", "KEY"
	return paygate.New(c, func() string { return "https://game.example/hook" }, new(http.Client), func() time.Time { return now })
}

func callback(extra map[string]any) string {
	return gate.Callback(testgate.Callback{Order: "o1", Trade: "t1", Price: price, Extra: extra})
}

func TestTheSignatureOfAKnownText(t *testing.T) {
	// The sum is sha256sum's, of: Zone=a"é&amount=199&big=12345678901234567890&extra={a=1.50,b={c=1e3},sign=x}&list=[2,b]&off=false&zero=0&key=KEY
	signature, err := paygate.Sign([]byte(`{"zero":0, "sign":"old", "off":false, "amount":199, "none":null, "empty":"", "bare":{}, "no":[], "list":[2,"b"],
		"extra":{"sign":"x", "b":{"c":1e3}, "gone":null, "a":1.50}, "big":12345678901234567890, "Zone":"a\"\u00e9"}`), "KEY")
	require.NoError(t, err)
	assert.Equal(t, "B9E825CAB59FE6F8C9C85CAD93E1DE57289D22A80C16150FDD564C24C57E5994", signature)
}

func TestACallbackTellsOfAPaymentARefundOrNothing(t *testing.T) {
	read := func(sandbox bool, extra map[string]any) provider.Notice {
		notice, err := connect(config.Paygate{Sandbox: sandbox}).Notice(t.Context(), nil, []byte(callback(extra)))
		require.NoError(t, err)
		return notice
	}
	assert.Equal(t, provider.Notice{Type: "paid", Payments: []provider.Payment{
		{Environment: "production", ID: "t1", Order: "o1", Quantity: 1, Price: price, PurchasedAt: now, AsOf: now},
	}}, read(false, map[string]any{"novel": map[string]any{"a": 1}}))
	assert.Equal(t, provider.Notice{Type: "refunded", Payments: []provider.Payment{
		{Environment: "sandbox", Test: true, ID: "t1", Order: "o1", Quantity: 1, Price: price, Refunded: provider.Whole, AsOf: now},
	}}, read(true, map[string]any{"status": "refunded"}))
	assert.Equal(t, provider.Notice{Type: "disputed"}, read(false, map[string]any{"status": "disputed", "amount": nil}))
}

func TestABadCallbackIsRefusedWithItsCause(t *testing.T) {
	good := callback(nil)
	for _, c := range []struct{ body, code, cause string }{
		{strings.Replace(good, `:199`, `:1`, 1), provider.CodeForged, "signature"},
		{`{"added":1,` + good[1:], provider.CodeForged, "signature"},
		{`{}`, provider.CodeForged, "signature"},
		{testgate.New("m2", "other").Callback(testgate.Callback{}), provider.CodeForged, "signature"},
		{callback(map[string]any{"merchantId": "m2"}), provider.CodeWrongMerchant, "m2"},
		{`{"\u0061mount":null,` + good[1:], provider.CodeUnreadable, "twice"},
		{`{"a":` + strings.Repeat("[", 1000), provider.CodeUnreadable, "nested"},
		{`{"a":[1,`, provider.CodeUnreadable, "not valid JSON"},
		{good + `{}`, provider.CodeUnreadable, "goes on"},
		{`[]`, provider.CodeUnreadable, "not a JSON object"},
		{callback(map[string]any{"status": ""}), provider.CodeUnreadable, "status"},
		{callback(map[string]any{"amount": 1.99}), provider.CodeUnreadable, "amount"},
		{callback(map[string]any{"amount": -199}), provider.CodeUnreadable, "amount"},
		{callback(map[string]any{"currency": "usd"}), provider.CodeUnreadable, "currency"},
		{callback(map[string]any{"outTradeNo": "o\x00"}), provider.CodeUnreadable, "outTradeNo"},
		{strings.Replace(callback(map[string]any{"zone": "eu"}), `t1","zone":"eu`, `t1&zone=eu`, 1), provider.CodeUnreadable, "tradeNo"},
	} {
		_, err := connect(config.Paygate{}).Notice(t.Context(), nil, []byte(c.body))
		require.ErrorContains(t, err, c.cause, c.body)
		assert.True(t, fault.Is(err, c.code), c.body)
	}
}

func TestABillNeedsAWebAddressInAnswer(t *testing.T) {
	for answer, status := range map[string]int{
		`{"payUrl":"javascript:pay()"}`: 200, `{"payUrl":"//pay.example"}`: 200, `<html>`: 200, `wrong key KEY`: 401, `{"payUrl":"https://pay.example"}`: 503,
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(status)
			fmt.Fprint(w, answer)
		}))
		_, err := connect(config.Paygate{URL: server.URL}).Bill(t.Context(), provider.Bill{Order: "o1", Price: price})
		server.Close()
		require.Error(t, err, answer)
		assert.False(t, fault.Permanent(err))
		assert.NotContains(t, err.Error(), "KEY")
	}
}
