// Package build decides which clients may play, and what configuration each gets.
package build

import (
	"cmp"
	"slices"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/puzpuzpuz/xsync/v4"

	"github.com/guildhall/guildhall/internal/game"
	"github.com/guildhall/guildhall/internal/game/experiment"
	"github.com/guildhall/guildhall/internal/ops/settings"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/token"
)

// longestWait keeps clients asking, since a maintenance can end early.
const longestWait = 5 * time.Minute

// Testers is the setting testers/default.
type Testers struct {
	Players []id.ID `json:"players,omitzero" doc:"They play on any version and through a maintenance, get what is rolled out to testers, and may share devices."`
}

// Service is the build rules of one game.
type Service struct {
	frame       game.Frame
	experiments *experiment.Service
	rules       *settings.Kind[Rule]
	sets        *settings.Kind[Set]
	testers     *settings.Kind[Testers]
	refusals    *prometheus.CounterVec
	current     atomic.Pointer[book]
}

// book is what follows from one snapshot of the settings.
type book struct {
	snapshot *settings.Snapshot
	rules    []*Rule // The narrowest first.
	merged   *xsync.Map[string, merged]
}

// New declares the feature.
func New(frame game.Frame, experiments *experiment.Service) *Service {
	editors := []staff.Role{staff.LiveOps, staff.Release}
	s := &Service{frame: frame, experiments: experiments, refusals: frame.Metrics.NewCounterVec(prometheus.CounterOpts{
		Name: "build_refusals_total", Help: "Requests that a build rule turned away.",
	}, []string{"code"})}
	s.sets = settings.Declare(frame.Settings, settings.Spec[Set]{
		Kind: "client-config", Summary: "Values that clients fetch", Editors: editors, Prepare: prepareSet,
		WhenPaused: "Clients get their configuration without this set.",
	})
	s.rules = settings.Declare(frame.Settings, settings.Spec[Rule]{
		Kind: "build", Summary: "Upgrades, maintenance and configuration, for some or all clients", Editors: editors, Prepare: prepareRule,
		WhenPaused: "The rule applies to no client.",
		Refers: func(rule *Rule, all *settings.Snapshot) error {
			if rule.ClientConfig != "" && s.sets.In(all, rule.ClientConfig) == nil {
				return fault.Field("clientConfig", "there is no client-config named %q", rule.ClientConfig)
			}
			return nil
		},
	})
	s.testers = settings.Declare(frame.Settings, settings.Spec[Testers]{
		Kind: "testers", Summary: "The players whom no build rule turns away", Single: true, Editors: editors,
		WhenPaused: "The build rules apply to them too.",
	})
	return s
}

func (s *Service) book() *book {
	snapshot, known := s.frame.Settings.Snapshot(), s.current.Load()
	if known != nil && known.snapshot == snapshot {
		return known
	}
	b := &book{snapshot: snapshot, merged: xsync.NewMap[string, merged]()}
	for _, name := range snapshot.Names("build") {
		if !snapshot.Paused(settings.Key{Kind: "build", Name: name}) {
			b.rules = append(b.rules, s.rules.In(snapshot, name))
		}
	}
	slices.SortFunc(b.rules, narrowerFirst)
	s.current.Store(b)
	return b
}

// verdict is what the rules that cover a client say together: of each thing, the narrowest that speaks of it.
type verdict struct {
	minimum           *version
	refused           bool
	message, storeURL string
	// maintenance is the one that is running or, if none is, the next.
	maintenance *Maintenance
	sets        []string
}

func (b *book) judge(bundle string, v version, now time.Time) (found verdict) {
	for _, rule := range b.rules {
		if !rule.covers(bundle, v) {
			continue
		}
		found.minimum, found.refused = cmp.Or(found.minimum, rule.minimum), found.refused || slices.Contains(rule.refused, v)
		found.message, found.storeURL = cmp.Or(found.message, rule.UpgradeMessage), cmp.Or(found.storeURL, rule.StoreURL)
		if m, known := rule.Maintenance, found.maintenance; m != nil && m.EndsAt.After(now) && (known == nil || known.StartsAt.After(now) && m.StartsAt.Before(known.StartsAt)) {
			found.maintenance = m
		}
		if rule.ClientConfig != "" {
			found.sets = append(found.sets, rule.ClientConfig)
		}
	}
	return found
}

// Admit returns why a client may not play now, or nil. The player is zero for one without an account.
func (s *Service) Admit(player id.ID, client token.Client) error {
	b := s.book()
	if len(b.rules) == 0 {
		return nil
	}
	var refusal *fault.Error
	v, now := readVersion(client.Version), s.frame.Clock.Now()
	found := b.judge(client.Package, v, now)
	upgrade := fault.Notice{Reason: found.message, URL: found.storeURL}
	switch m := found.maintenance; {
	case found.minimum != nil && v.compare(*found.minimum) < 0:
		refusal = fault.New(fault.Forbidden, "upgrade_required", "this version of the game is too old").With(upgrade)
	case found.refused:
		refusal = fault.New(fault.Forbidden, "version_refused", "this version of the game has been withdrawn").With(upgrade)
	case m != nil && !m.StartsAt.After(now):
		refusal = fault.New(fault.Unavailable, "maintenance", "the game is closed for maintenance").With(fault.Notice{Reason: m.Message, Until: new(m.EndsAt.UTC())})
		refusal.RetryAfter = min(m.EndsAt.Sub(now), longestWait)
	}
	if refusal == nil || s.spares(player) {
		return nil
	}
	s.refusals.WithLabelValues(refusal.Code).Inc()
	return refusal
}

func (s *Service) spares(player id.ID) bool {
	return !player.IsZero() && s.IsTester(s.frame.Settings.Snapshot(), player) && !s.testers.Paused(settings.OnlyName)
}

// IsTester reports whether a snapshot lists the player as one.
func (s *Service) IsTester(all *settings.Snapshot, player id.ID) bool {
	return slices.Contains(s.testers.OnlyIn(all).Players, player)
}
