package telemetry

import (
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/guildhall/guildhall/internal/platform/pg"
)

// NewRegistry returns a registry that holds the Go runtime's and the process's metrics.
func NewRegistry() *prometheus.Registry {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return registry
}

// ForGame returns the maker of one game's metrics, which adds the prefix and the game's label.
func ForGame(registry prometheus.Registerer, game string) promauto.Factory {
	labelled := prometheus.WrapRegistererWith(prometheus.Labels{"game": game}, registry)
	return promauto.With(prometheus.WrapRegistererWithPrefix("guildhall_", labelled))
}

// WatchPools exports the state of a game's connection pools.
func WatchPools(metrics promauto.Factory, db *pg.DB) {
	for name, pool := range map[string]*pgxpool.Pool{"main": db.Main.Pool, "batch": db.Batch.Pool} {
		labels := prometheus.Labels{"pool": name}
		metrics.NewGaugeFunc(
			prometheus.GaugeOpts{Name: "db_connections_in_use", Help: "Connections that are running a statement or transaction.", ConstLabels: labels},
			func() float64 { return float64(pool.Stat().AcquiredConns()) })
		metrics.NewGaugeFunc(
			prometheus.GaugeOpts{Name: "db_connections_max", Help: "Size of the pool.", ConstLabels: labels},
			func() float64 { return float64(pool.Stat().MaxConns()) })
		metrics.NewCounterFunc(
			prometheus.CounterOpts{Name: "db_connection_wait_seconds_total", Help: "Time spent waiting for a free connection.", ConstLabels: labels},
			func() float64 { return pool.Stat().EmptyAcquireWaitTime().Seconds() })
	}
}
