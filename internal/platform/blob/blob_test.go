package blob

import (
	"io/fs"
	"mime"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/quick"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/platform/config"
	"github.com/guildhall/guildhall/internal/platform/fault"
)

func TestWithoutAStore(t *testing.T) {
	s := newStore(t, config.Files{})
	_, putErr := s.Put(t.Context(), "a", true, strings.NewReader("a"), 1)
	_, hasErr := s.Has(t.Context(), Ref{})
	_, openErr := s.Open(t.Context(), Ref{})
	for _, err := range []error{putErr, hasErr, openErr, s.Delete(t.Context(), Ref{})} {
		assert.True(t, fault.Is(err, "no_file_store"), err)
		assert.ErrorContains(t, err, "GUILDHALL_DATA_DIR")
	}
}

func TestBadConfiguration(t *testing.T) {
	valid := *fakeS3(t, nil)
	for says, spoil := range map[string]func(*config.Files){
		"not both":       func(c *config.Files) { c.Dir = t.TempDir() },
		"endpoint":       func(c *config.Files) { c.S3.Endpoint = strings.TrimPrefix(valid.Endpoint, "http://") },
		"without a path": func(c *config.Files) { c.S3.Endpoint += "/files" },
		"bucket":         func(c *config.Files) { c.S3.Bucket = "" },
		"secretKey":      func(c *config.Files) { c.S3.SecretKey = "" },
	} {
		c := config.Files{S3: new(valid)}
		spoil(&c)
		_, err := Open(c, promauto.With(nil))
		assert.ErrorContains(t, err, says)
	}
}

func TestFolderLayout(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "data", "files")
	s := newStore(t, config.Files{Dir: dir})
	assert.False(t, has(t, s, Ref{Name: strings.Repeat("a", 64)}))
	assert.NoDirExists(t, filepath.Dir(dir))

	public := put(t, s, "a.png", true, "a")
	for name, age := range map[string]time.Duration{"upload-crashed": 2 * abandonedAfter, "upload-running": 0} {
		name = filepath.Join(dir, "tmp", name)
		require.NoError(t, os.WriteFile(name, nil, 0o600))
		require.NoError(t, os.Chtimes(name, time.Time{}, time.Now().Add(-age)))
	}
	private := put(t, s, "a.png", false, "a")
	files, err := fs.Glob(os.DirFS(dir), "*/*")
	require.NoError(t, err)
	assert.Equal(t, []string{"private/" + private.Name, "public/" + public.Name, "tmp/upload-running"}, files)
}

func TestFolderThatCannotBeWritten(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	_, err := newStore(t, config.Files{Dir: file}).Put(t.Context(), "a", true, strings.NewReader("a"), 1)
	assertUnavailable(t, err)
}

func TestOperationsAreCounted(t *testing.T) {
	registry := prometheus.NewRegistry()
	s, err := Open(config.Files{Dir: t.TempDir()}, promauto.With(registry))
	require.NoError(t, err)
	ref := put(t, s, "a", true, "a")
	has(t, s, ref)
	has(t, s, ref)
	has(t, s, Ref{Name: ref.Name})
	families, err := registry.Gather()
	require.NoError(t, err)
	require.Equal(t, "file_store_operations_total", families[0].GetName())
	counts := map[string]float64{}
	for _, metric := range families[0].GetMetric() {
		counts[metric.GetLabel()[0].GetValue()+" "+metric.GetLabel()[1].GetValue()] = metric.GetCounter().GetValue()
	}
	assert.Equal(t, map[string]float64{"put ok": 1, "has ok": 2, "has not_found": 1}, counts)
}

func TestAnyDownloadNameMakesASafeHeader(t *testing.T) {
	require.NoError(t, quick.Check(func(text string, raw []byte, repeats uint8) bool {
		header := disposition(Ref{}, strings.Repeat(text+string(raw), int(repeats%8))+".csv")
		as, parameters, err := mime.ParseMediaType(header)
		name := parameters["filename"]
		return err == nil && as == "attachment" && strings.HasSuffix(name, ".csv") && !strings.ContainsAny(name, "/\\\r\n") &&
			len(header) < 2000 && !strings.ContainsFunc(header, func(r rune) bool { return r < ' ' || r > '~' })
	}, seeded(1000)))
}
