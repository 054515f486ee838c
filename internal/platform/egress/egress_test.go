package egress_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/platform/egress"
	"github.com/guildhall/guildhall/internal/platform/fault"
)

func newClient() *http.Client { return egress.NewDialer(promauto.With(nil)).Client("test") }

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func get(ctx context.Context, client *http.Client, address string) (egress.Reply, error) {
	request, err := egress.NewRequest(ctx, http.MethodGet, address, nil)
	if err != nil {
		return egress.Reply{}, err
	}
	return egress.Do(client, request)
}

func TestEachClientsBreakerOpensOnFailuresInARow(t *testing.T) {
	t.Parallel()
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		status, err := strconv.Atoi(r.URL.Path[1:])
		if err != nil {
			panic(http.ErrAbortHandler)
		}
		// Otherwise net/http would repeat an aborted request on a new connection.
		w.Header().Set("Connection", "close")
		w.WriteHeader(status)
	})
	registry := prometheus.NewRegistry()
	dialer := egress.NewDialer(promauto.With(registry))
	client := dialer.Client("chat")
	for step := range strings.FieldsSeq("500 500 500 500 404 429 429 429 429 429 503 abort 503 abort 503") {
		_, err := get(t.Context(), client, address+"/"+step)
		require.Equal(t, step == "abort", err != nil, "%s: %v", step, err)
	}
	_, err := get(t.Context(), client, address+"/200")
	var failure *fault.Error
	require.ErrorAs(t, err, &failure)
	assert.Equal(t, fault.Unavailable, failure.Kind)
	assert.Equal(t, 30*time.Second, failure.RetryAfter)
	_, err = get(t.Context(), dialer.Client("chat"), address+"/200")
	require.NoError(t, err)

	metrics := httptest.NewRecorder()
	promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(metrics, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil))
	assert.Subset(t, strings.Split(metrics.Body.String(), "\n"), []string{
		`outbound_requests_total{outcome="circuit_open",service="chat"} 1`,
		`outbound_requests_total{outcome="network_error",service="chat"} 2`,
		`outbound_requests_total{outcome="ok",service="chat"} 1`,
		`outbound_requests_total{outcome="rate_limited",service="chat"} 5`,
		`outbound_requests_total{outcome="refused",service="chat"} 1`,
		`outbound_requests_total{outcome="server_error",service="chat"} 7`,
		`outbound_request_duration_seconds_count{service="chat"} 16`,
	})
}

func TestTimeoutsCountAgainstAServiceButCancellationsDoNot(t *testing.T) {
	t.Parallel()
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/stall" {
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		}
	})
	client := newClient()
	require.Equal(t, 10*time.Second, client.Timeout)
	canceled, cancel := context.WithCancel(t.Context())
	cancel()
	hasty := *client
	hasty.Timeout = time.Millisecond
	for range 5 {
		_, err := get(canceled, client, address+"/stall")
		require.Error(t, err)
	}
	_, err := get(t.Context(), client, address)
	require.NoError(t, err)
	for range 5 {
		_, err = get(t.Context(), &hasty, address+"/stall")
		require.Error(t, err)
	}
	_, err = get(t.Context(), client, address)
	assert.ErrorContains(t, err, "paused")
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	reply, err := get(t.Context(), newClient(), serve(t, func(w http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
	}))
	require.NoError(t, err)
	assert.Equal(t, http.StatusTemporaryRedirect, reply.Status)
	assert.EqualValues(t, 1, calls.Load())
}

func TestALongBodyIsCut(t *testing.T) {
	t.Parallel()
	reply, err := get(t.Context(), newClient(), serve(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write(make([]byte, 3<<20))
	}))
	require.NoError(t, err)
	assert.Len(t, reply.Body, 1<<20)
}

func TestErrorsHoldNeitherPathNorQuery(t *testing.T) {
	t.Parallel()
	for name, handler := range map[string]http.HandlerFunc{
		"hang-up": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"echo": func(w http.ResponseWriter, r *http.Request) {
			if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
				fmt.Fprintf(conn, "GET %s HTTP/1.1\r\n\r\n", r.RequestURI)
				conn.Close()
			}
		},
		"bad redirect": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Location", "http://[::1"+r.RequestURI)
			w.WriteHeader(http.StatusFound)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, err := get(t.Context(), newClient(), serve(t, handler)+"/hook/sesame?key=sesame")
			var failure *fault.Error
			require.ErrorAs(t, err, &failure)
			assert.Equal(t, fault.Unavailable, failure.Kind)
			assert.NotContains(t, err.Error(), "sesame")
		})
	}
}

func TestAnAddressThatIsNoURLFailsForGood(t *testing.T) {
	t.Parallel()
	for _, address := range []string{"", "chat.example/sesame", "ftp://chat.example/sesame", "https://chat.example/sesame%"} {
		_, err := egress.NewRequest(t.Context(), http.MethodGet, address, nil)
		require.True(t, fault.Permanent(err), address)
		assert.NotContains(t, err.Error(), "sesame")
	}
}

func TestAWaitIsSecondsOrADateAndAtMostAnHour(t *testing.T) {
	t.Parallel()
	for value, want := range map[string]time.Duration{
		"": 0, "soon": 0, "-5": 0, "90": 90 * time.Second, "99999999999999999": time.Hour,
		"Sat, 01 Jan 2000 00:00:00 GMT": 0, "Fri, 01 Jan 2100 00:00:00 GMT": time.Hour,
	} {
		assert.Equal(t, want, egress.Reply{Header: http.Header{"Retry-After": {value}}}.Wait("Retry-After"), value)
	}
}

func TestAnExcerptIsOneShortValidLine(t *testing.T) {
	t.Parallel()
	assert.Equal(t, "a b \ufffd [hidden]", egress.Excerpt(" a\x00\r\nb \xff sesame", "", "sesame"))
	assert.Equal(t, strings.Repeat("会", 200)+"…", egress.Excerpt(strings.Repeat("会", 201)))
	assert.NotContains(t, egress.Excerpt(strings.Repeat("a", 197)+"sesame", "sesame"), "ses", "secrets go before the cut")
}
