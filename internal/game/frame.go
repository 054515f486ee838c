// Package game holds what every feature is built on. The features are its subpackages.
package game

import (
	"log/slog"

	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/guildhall/guildhall/internal/jobs"
	"github.com/guildhall/guildhall/internal/ops/action"
	"github.com/guildhall/guildhall/internal/ops/invariant"
	"github.com/guildhall/guildhall/internal/ops/settings"
	"github.com/guildhall/guildhall/internal/platform/clock"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

// Frame is one game's database and clock, and the registries in which a feature's constructor
// declares its settings, actions, jobs and invariants.
type Frame struct {
	DB         *pg.DB
	Clock      *clock.Clock
	Log        *slog.Logger
	Metrics    promauto.Factory
	Settings   *settings.Store
	Actions    *action.Registry
	Jobs       *jobs.Queue
	Invariants *invariant.Registry
}
