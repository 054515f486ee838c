package testgate_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/platform/config"
	"github.com/guildhall/guildhall/internal/platform/egress"
	"github.com/guildhall/guildhall/internal/platform/money"
	"github.com/guildhall/guildhall/internal/provider"
	"github.com/guildhall/guildhall/internal/provider/paygate"
	"github.com/guildhall/guildhall/internal/provider/paygate/testgate"
)

var price = money.Money{Amount: 199, Currency: "USD"}

// connect serves the gateway under a prefix, beside a game that answers with what it has read.
func connect(t *testing.T, merchant, key string) *paygate.Gateway {
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	gateway := paygate.New(config.Paygate{URL: server.URL + "/gate/", Merchant: merchant, Key: key}, func() string { return server.URL + "/hook" }, server.Client(), time.Now)
	mux.Handle("/gate/", http.StripPrefix("/gate", testgate.New("m1", "KEY")))
	mux.HandleFunc("/hook", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if notice, err := gateway.Notice(r.Context(), r.Header, body); assert.NoError(t, err) {
			fmt.Fprint(w, notice.Type, " ", notice.Payments[0].Order, " ", notice.Payments[0].Price)
		}
	})
	return gateway
}

func visit(t *testing.T, method, address, form string) string {
	t.Helper()
	request, err := egress.NewRequest(t.Context(), method, address, []byte(form))
	require.NoError(t, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	reply, err := egress.Do(http.DefaultClient, request)
	require.NoError(t, err)
	return fmt.Sprint(reply.Status, " ", string(reply.Body))
}

func TestAnOrderIsPaidAndThenRefunded(t *testing.T) {
	gateway, bill := connect(t, "m1", "KEY"), provider.Bill{Order: "<o1>", Price: price}
	address, err := gateway.Bill(t.Context(), bill)
	require.NoError(t, err)
	again, err := gateway.Bill(t.Context(), bill)
	require.NoError(t, err)
	assert.Equal(t, address, again)

	unpaid := visit(t, http.MethodGet, address, "")
	assert.Regexp(t, `(?s)^200 .*<h1>Test checkout – no real money.*&lt;o1&gt;.*1\.99 USD.*>Pay<`, unpaid)
	assert.NotContains(t, unpaid, "Refund")
	assert.Regexp(t, `^409 `, visit(t, http.MethodPost, address, "status=refunded"))
	for range 2 {
		assert.Regexp(t, `(?s)200 paid &lt;o1&gt; 1\.99 USD.*>Refund<`, visit(t, http.MethodPost, address, "status=paid"))
	}
	assert.Contains(t, visit(t, http.MethodPost, address, "status=refunded"), "200 refunded")
	assert.Regexp(t, `^409 `, visit(t, http.MethodPost, address, "status=paid"))
}

func TestAnOrderNeedsTheMerchantAndItsKey(t *testing.T) {
	_, err := connect(t, "m1", "other").Bill(t.Context(), provider.Bill{Order: "o1", Price: price})
	require.ErrorContains(t, err, "signature")
	_, err = connect(t, "m2", "KEY").Bill(t.Context(), provider.Bill{Order: "o1", Price: price})
	require.ErrorContains(t, err, "merchantId")
}

func TestTheOldestOrderIsForgotten(t *testing.T) {
	gateway, addresses := connect(t, "m1", "KEY"), make([]string, 1001)
	for i := range addresses {
		var err error
		addresses[i], err = gateway.Bill(t.Context(), provider.Bill{Order: strconv.Itoa(i), Price: price})
		require.NoError(t, err)
	}
	assert.Regexp(t, `^404 `, visit(t, http.MethodGet, addresses[0], ""))
	assert.Regexp(t, `^200 `, visit(t, http.MethodGet, addresses[1], ""))
}
