package blob

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand"
	"mime"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"testing"
	"testing/iotest"
	"testing/quick"

	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/guildhall/guildhall/internal/platform/config"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
)

func newStore(t *testing.T, c config.Files) *Store {
	t.Helper()
	s, err := Open(c, promauto.With(nil))
	require.NoError(t, err)
	return s
}

func put(t *testing.T, s *Store, filename string, public bool, content string) Ref {
	t.Helper()
	ref, err := s.Put(t.Context(), filename, public, strings.NewReader(content), int64(len(content)))
	require.NoError(t, err)
	return ref
}

func has(t *testing.T, s *Store, ref Ref) bool {
	t.Helper()
	found, err := s.Has(t.Context(), ref)
	require.NoError(t, err)
	return found
}

func serve(t *testing.T, s *Store, method string, ref Ref, downloadAs string, header ...string) *httptest.ResponseRecorder {
	t.Helper()
	r, w := httptest.NewRequestWithContext(t.Context(), method, "/", nil), httptest.NewRecorder()
	for i := 0; i < len(header); i += 2 {
		r.Header.Set(header[i], header[i+1])
	}
	require.NoError(t, s.Serve(w, r, ref, downloadAs))
	return w
}

func seeded(count int) *quick.Config {
	return &quick.Config{MaxCount: count, Rand: rand.New(rand.NewSource(1))}
}

// TestContract also runs against a real store if TEST_S3_URL is set, as in http://KEY:SECRET@127.0.0.1:8333/BUCKET.
// The bucket must exist, and is left with files under a new prefix.
func TestContract(t *testing.T) {
	stores := map[string]config.Files{"folder": {Dir: t.TempDir()}, "fake": {S3: fakeS3(t, nil)}}
	if address := os.Getenv("TEST_S3_URL"); address != "" {
		u, err := url.Parse(address)
		require.NoError(t, err)
		secret, _ := u.User.Password()
		stores["real"] = config.Files{S3: &config.S3{
			Endpoint: u.Scheme + "://" + u.Host, Bucket: strings.Trim(u.Path, "/"), Prefix: id.New().String(),
			AccessKey: cmp.Or(u.User.Username(), "test"), SecretKey: cmp.Or(secret, "test"),
		}}
	}
	for name, c := range stores {
		s := newStore(t, c)
		for topic, test := range map[string]func(*testing.T, *Store){
			"life": testLife, "names": testNames, "absent": testAbsent, "content": testContent, "concurrent": testConcurrent,
			"headers": testHeaders, "ranges": testRanges,
		} {
			t.Run(name+"/"+topic, func(t *testing.T) { test(t, s) })
		}
		if c.S3 != nil {
			t.Run(name+"/stored headers", func(t *testing.T) { testStoredHeaders(t, s) })
		}
	}
}

func testLife(t *testing.T, s *Store) {
	ref := put(t, s, "a.txt", false, "life")
	assert.Equal(t, Ref{Name: fmt.Sprintf("%x.txt", sha256.Sum256([]byte("life")))}, ref)
	assert.Equal(t, ref, put(t, s, "b.txt", false, "life"))
	assert.True(t, has(t, s, ref))
	assert.False(t, has(t, s, Ref{ref.Name, true}))
	public := put(t, s, "a.txt", true, "life")
	require.NoError(t, s.Delete(t.Context(), ref))
	require.NoError(t, s.Delete(t.Context(), ref))
	assert.False(t, has(t, s, ref))
	assert.True(t, has(t, s, public))

	_, err := s.Put(t.Context(), "short.txt", false, strings.NewReader("life"), 5)
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)
	assert.False(t, has(t, s, ref))
}

func testNames(t *testing.T, s *Store) {
	for filename, want := range map[string]string{
		"A.PNG": ".png", `C:\pics\a.JPEG`: ".jpg", "a.html.txt": ".txt", "a.png.html": "", "a.svg": "", "a.pdf": "", "a.png/..": "", "": "",
	} {
		ref := put(t, s, filename, true, "names")
		assert.Equal(t, want, ref.Name[64:], filename)
		assert.True(t, has(t, s, ref))
	}
}

func testAbsent(t *testing.T, s *Store) {
	private := put(t, s, "a.png", false, "secret")
	hash := private.Name[:64]
	for _, name := range []string{private.Name, "../private/" + private.Name, "", ".", hash + ".html", hash + ".jpeg", hash + ".", strings.ToUpper(hash)} {
		ref := Ref{name, true}
		_, err := s.Open(t.Context(), ref)
		assert.True(t, fault.Is(err, "file_not_found"), "%q: %v", name, err)
		assert.False(t, has(t, s, ref))
		require.NoError(t, s.Delete(t.Context(), ref))
		w := httptest.NewRecorder()
		assert.True(t, fault.Is(s.Serve(w, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil), ref, ""), "file_not_found"))
		assert.Empty(t, w.Header())
	}
	assert.True(t, has(t, s, private))
}

func testContent(t *testing.T, s *Store) {
	// The largest is sent to a bucket in parts.
	for _, size := range []int{0, 1, 300, 17 << 20} {
		want := make([]byte, size)
		rand.New(rand.NewSource(1)).Read(want)
		content, err := s.Open(t.Context(), put(t, s, "a", false, string(want)))
		require.NoError(t, err)
		if size < 1000 {
			require.NoError(t, iotest.TestReader(content, want))
		} else {
			got, err := io.ReadAll(content)
			require.NoError(t, err)
			assert.True(t, bytes.Equal(want, got))
		}
		require.NoError(t, content.Close())
	}
}

func testConcurrent(t *testing.T, s *Store) {
	want := strings.Repeat("same", 50_000)
	var group errgroup.Group
	for range 8 {
		group.Go(func() error {
			_, err := s.Put(t.Context(), "a", true, strings.NewReader(want), int64(len(want)))
			return err
		})
	}
	require.NoError(t, group.Wait())
	ref := Ref{fmt.Sprintf("%x", sha256.Sum256([]byte(want))), true}
	assert.Equal(t, want, serve(t, s, http.MethodGet, ref, "").Body.String())
}

func testHeaders(t *testing.T, s *Store) {
	const page = "<html><script>alert(1)</script>"
	image := put(t, s, "a.png", true, page)
	for method, body := range map[string]string{http.MethodGet: page, http.MethodHead: ""} {
		w := serve(t, s, method, image, "")
		assert.Equal(t, http.StatusOK, w.Code)
		assert.Equal(t, body, w.Body.String())
		assert.Equal(t, http.Header{
			"Accept-Ranges": {"bytes"}, "Access-Control-Allow-Origin": {"*"}, "Cache-Control": {"public, max-age=31536000, immutable"},
			"Content-Disposition": {"inline"}, "Content-Length": {"31"}, "Content-Security-Policy": {"default-src 'none'; sandbox"},
			"Content-Type": {"image/png"}, "Etag": {`"` + image.Name + `"`}, "X-Content-Type-Options": {"nosniff"},
		}, w.Header())
	}
	header := serve(t, s, http.MethodGet, put(t, s, "a.html", false, page), "").Header()
	assert.Equal(t, "application/octet-stream", header.Get("Content-Type"))
	assert.Equal(t, "attachment", header.Get("Content-Disposition"))
	assert.Equal(t, "private, no-store", header.Get("Cache-Control"))
	assert.Empty(t, header.Get("Access-Control-Allow-Origin"))

	as, parameters, err := mime.ParseMediaType(serve(t, s, http.MethodGet, image, "../名单\r\n\u202e\".png").Header().Get("Content-Disposition"))
	require.NoError(t, err)
	assert.Equal(t, "attachment", as)
	assert.Equal(t, ".._名单____.png", parameters["filename"])
	assert.Equal(t, "0", serve(t, s, http.MethodGet, put(t, s, "a", true, ""), "").Header().Get("Content-Length"))

	err = s.Serve(httptest.NewRecorder(), httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", nil), image, "")
	assert.True(t, fault.Is(err, "method_not_allowed"))
}

func testRanges(t *testing.T, s *Store) {
	ref := put(t, s, "a.txt", true, "0123456789")
	for _, c := range []struct {
		header, value string
		status        int
		body, length  string
	}{
		{"Range", "bytes=2-4", http.StatusPartialContent, "234", "3"},
		{"Range", "bytes=-2", http.StatusPartialContent, "89", "2"},
		{"Range", "bytes=0-1,4-5", http.StatusOK, "0123456789", "10"},
		{"Range", "bytes=10-", http.StatusRequestedRangeNotSatisfiable, "", "0"},
		{"If-Match", `"other"`, http.StatusPreconditionFailed, "", "0"},
		{"If-None-Match", `"other"`, http.StatusOK, "0123456789", "10"},
		{"If-None-Match", `"` + ref.Name + `"`, http.StatusNotModified, "", ""},
	} {
		w := serve(t, s, http.MethodGet, ref, "", c.header, c.value)
		assert.Equal(t, []any{c.status, c.body, c.length}, []any{w.Code, w.Body.String(), w.Header().Get("Content-Length")}, c.value)
		assert.Equal(t, c.status >= http.StatusBadRequest, w.Header().Get("Cache-Control") == "no-store", c.value)
	}
}
