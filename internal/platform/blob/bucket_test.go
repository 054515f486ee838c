package blob

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
	"github.com/minio/minio-go/v7"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/guildhall/guildhall/internal/platform/config"
	"github.com/guildhall/guildhall/internal/platform/fault"
)

// fakeS3 starts a store. intercept, if not nil, sees each request first and reports whether it has answered.
func fakeS3(t *testing.T, intercept func(http.ResponseWriter, *http.Request) bool) *config.S3 {
	t.Helper()
	memory := s3mem.New()
	require.NoError(t, memory.CreateBucket("files"))
	fake := gofakes3.New(memory).Server()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if intercept == nil || !intercept(w, r) {
			fake.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return &config.S3{Endpoint: server.URL, Region: "us-east-1", Bucket: "files", Prefix: "/game/", AccessKey: "test", SecretKey: "test"}
}

func bucketOf(t *testing.T, s *Store) *bucket {
	t.Helper()
	b, ok := s.backend.(*bucket)
	require.True(t, ok)
	return b
}

func assertUnavailable(t *testing.T, err error) {
	t.Helper()
	var refusal *fault.Error
	require.ErrorAs(t, err, &refusal)
	assert.Equal(t, fault.Unavailable, refusal.Kind)
}

func testStoredHeaders(t *testing.T, s *Store) {
	b := bucketOf(t, s)
	for key, want := range map[string][]string{
		"/public/" + put(t, s, "a.png", true, "stored").Name:   {"image/png", "inline"},
		"/private/" + put(t, s, "a.svg", false, "stored").Name: {"application/octet-stream", "attachment"},
	} {
		info, err := b.client.StatObject(t.Context(), b.name, b.prefix+key, minio.StatObjectOptions{})
		require.NoError(t, err)
		assert.Equal(t, want, []string{info.ContentType, info.Metadata.Get("Content-Disposition")})
	}
}

func TestBucketIsSentEachFileOnce(t *testing.T) {
	uploads := make(chan *http.Request, 10)
	s := newStore(t, config.Files{S3: fakeS3(t, func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodPut {
			uploads <- r.Clone(t.Context())
		}
		return false
	})})
	var group errgroup.Group
	for range 8 {
		group.Go(func() error {
			_, err := s.Put(t.Context(), "a.png", true, strings.NewReader("once"), 4)
			return err
		})
	}
	require.NoError(t, group.Wait())
	ref := put(t, s, "b.png", true, "once")
	require.Len(t, uploads, 1)
	upload := <-uploads
	assert.Equal(t, "/files/game/public/"+ref.Name, upload.URL.Path)
	assert.Equal(t, "public, max-age=31536000, immutable", upload.Header.Get("Cache-Control"))
}

func TestBucketThatRefusesTripsTheBreaker(t *testing.T) {
	var requests atomic.Int32
	s := newStore(t, config.Files{S3: fakeS3(t, func(w http.ResponseWriter, _ *http.Request) bool {
		requests.Add(1)
		w.WriteHeader(http.StatusForbidden)
		return true
	})})
	assert.Zero(t, requests.Load())
	ref := Ref{Name: strings.Repeat("a", 64)}
	for range 3 {
		_, err := s.Put(t.Context(), "a", false, strings.NewReader("a"), 1)
		assertUnavailable(t, err)
		_, err = s.Has(t.Context(), ref)
		assertUnavailable(t, err)
		_, err = s.Open(t.Context(), ref)
		assertUnavailable(t, err)
		assertUnavailable(t, s.Delete(t.Context(), ref))
	}
	assert.EqualValues(t, failuresToTrip, requests.Load())
}

func TestAbsentFilesAndCallersWhoLeaveDoNotTripTheBreaker(t *testing.T) {
	s := newStore(t, config.Files{S3: fakeS3(t, nil)})
	ref := Ref{Name: strings.Repeat("a", 64)}
	gone, cancel := context.WithCancel(t.Context())
	cancel()
	for range 2 * failuresToTrip {
		_, err := s.Has(gone, ref)
		require.ErrorIs(t, err, context.Canceled)
	}
	for range 2 * failuresToTrip {
		assert.False(t, has(t, s, ref))
	}
}

func TestMissingBucketIsNotAMissingFile(t *testing.T) {
	c := fakeS3(t, nil)
	c.Bucket = "other"
	_, err := newStore(t, config.Files{S3: c}).Put(t.Context(), "a", false, strings.NewReader("a"), 1)
	assertUnavailable(t, err)
}

func TestServeWritesNothingIfTheDownloadFails(t *testing.T) {
	s := newStore(t, config.Files{S3: fakeS3(t, func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodGet {
			w.WriteHeader(http.StatusForbidden)
		}
		return r.Method == http.MethodGet
	})})
	w := httptest.NewRecorder()
	assertUnavailable(t, s.Serve(w, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil), put(t, s, "a", true, "a"), ""))
	assert.Empty(t, w.Header())
	assert.Zero(t, w.Body.Len())
}

func TestBucketThatFallsSilent(t *testing.T) {
	for _, midway := range []bool{false, true} {
		var silent atomic.Bool
		s := newStore(t, config.Files{S3: fakeS3(t, func(w http.ResponseWriter, r *http.Request) bool {
			if !silent.Load() {
				return false
			}
			if midway && r.Method == http.MethodGet {
				w.Header().Set("Last-Modified", time.Unix(0, 0).UTC().Format(http.TimeFormat))
				w.Header().Set("Content-Length", "2")
				_, _ = io.WriteString(w, "a")
				_ = http.NewResponseController(w).Flush()
			}
			<-r.Context().Done()
			return true
		})})
		ref := put(t, s, "a", true, "ab")
		content, err := s.Open(t.Context(), ref)
		require.NoError(t, err)
		silent.Store(true)
		bucketOf(t, s).timeout = 50 * time.Millisecond
		_, err = io.ReadAll(content)
		assertUnavailable(t, err)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		require.NoError(t, content.Close())
		_, err = s.Has(t.Context(), ref)
		assertUnavailable(t, err)
	}
}
