package telemetry_test

import (
	"io"
	"testing"
	"testing/synctest"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/platform/config"
	"github.com/guildhall/guildhall/internal/platform/telemetry"
)

// output records each write, unless it is broken.
type output struct {
	broken bool
	writes chan string
}

func (o *output) Write(text []byte) (int, error) {
	if o.broken {
		return 0, io.ErrClosedPipe
	}
	o.writes <- string(text)
	return len(text), nil
}

func TestLinesOfOneMomentShareAWriteThatNeedsNoFlush(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		out := &output{writes: make(chan string, 3)}
		log, _ := telemetry.NewLogger(out, config.Log{Format: "json"})
		log.Info("one")
		log.Debug("hidden")
		log.Info("two")
		assert.Regexp(t, `^\{.*"msg":"one"\}\n\{.*"msg":"two"\}\n$`, <-out.writes)
	})
}

func TestTheLogOutlivesAFailedWrite(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		out := &output{broken: true, writes: make(chan string, 3)}
		log, flush := telemetry.NewLogger(out, config.Log{Format: "text"})
		log.Info("lost")
		flush()
		out.broken = false
		log.Info("kept")
		flush()
		require.Len(t, out.writes, 1)
		assert.Contains(t, <-out.writes, "msg=kept")
	})
}

func TestGamesShareARegistry(t *testing.T) {
	t.Parallel()
	registry := telemetry.NewRegistry()
	for _, game := range []string{"a", "b"} {
		telemetry.ForGame(registry, game).NewCounter(prometheus.CounterOpts{Name: "things_total", Help: "Things."})
	}
	families, err := registry.Gather()
	require.NoError(t, err)
	series := map[string]int{}
	for _, family := range families {
		series[family.GetName()] = len(family.GetMetric())
	}
	assert.Equal(t, 2, series["guildhall_things_total"])
}
