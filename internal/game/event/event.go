// Package event takes in the events that a game declares for itself, from its servers and its
// clients, and matches events of any type against triggers.
package event

import (
	"fmt"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/guildhall/guildhall/internal/game"
	"github.com/guildhall/guildhall/internal/game/player"
	"github.com/guildhall/guildhall/internal/game/target"
	"github.com/guildhall/guildhall/internal/jobs"
	"github.com/guildhall/guildhall/internal/ops/action"
	"github.com/guildhall/guildhall/internal/ops/settings"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/ops/table"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
)

// Service is the events of one game.
type Service struct {
	// Funnel counts the players who took each step of a sequence.
	Funnel *action.Action[FunnelRequest, Funnel]

	frame   game.Frame
	players *player.Service
	targets *target.Service
	custom  *settings.Kind[Declaration]
	reports batch.Group[report, Receipt]
	taken   *prometheus.CounterVec
}

// New declares the feature.
func New(frame game.Frame, players *player.Service, targets *target.Service) *Service {
	s := &Service{frame: frame, players: players, targets: targets, taken: frame.Metrics.NewCounterVec(prometheus.CounterOpts{
		Name: "custom_events_total", Help: "New events that the game's servers and clients posted.",
	}, []string{"type"})}
	s.custom = settings.Declare(frame.Settings, settings.Spec[Declaration]{
		Kind: Kind, Summary: "A type of event that the game's servers or clients post", Prepare: s.prepare, Changed: keepMeaning,
		WhenPaused: "Events of this type are answered with a 503, to be sent again later.",
	})
	frame.Jobs.CustomTopics = s.custom.Names
	s.reports = batch.New(batch.Config[report, Receipt]{
		Run: batch.InTx(frame.DB.Batch, s.publish), Key: func(r report) id.ID { return r.player },
		Size: func(r report) int { return len(r.events) * maxPayload },
	})
	s.declarePosting()
	s.declareFunnel()
	const outcome = "(SELECT o.%s FROM event_outcomes o WHERE o.occurred_at = e.occurred_at AND o.event_id = e.id)"
	frame.Tables.Declare(table.Spec{
		Name: "events", Summary: "What happened in the game, and what the rules made of it", Roles: staff.Readers(), From: "events e", Sort: "-occurredAt",
		Columns: []table.Column{
			table.ID("id").Detail(), table.Time("occurredAt"), table.Text("type"), table.Integer("version").Detail(),
			table.ID("player").SQL("player_id").As(table.AsPlayer), table.JSON("payload"),
			table.Text("outcome").As(table.AsState).SQL("coalesce(" + fmt.Sprintf(outcome, "outcome") + ", CASE WHEN revision IS NOT NULL THEN 'waiting' END)"),
			table.Text("detail").SQL(fmt.Sprintf(outcome, "detail")).Detail(), table.Bool("byClient").Detail(), table.JSON("facts").Detail(),
		},
	})
	return s
}

// Type returns the named type of event, of the code's or of the settings', or nil.
func (s *Service) Type(all *settings.Snapshot, name string) *jobs.Type {
	if declared := s.custom.In(all, name); declared != nil {
		return &declared.of
	}
	return s.builtIn(name)
}

func (s *Service) builtIn(name string) *jobs.Type {
	for _, known := range s.frame.Jobs.Types() {
		if known.Name == name {
			return known
		}
	}
	return nil
}

// Personal returns a type of event that happens to players, or else a refusal that lists them.
func (s *Service) Personal(all *settings.Snapshot, name string) (*jobs.Type, error) {
	if found := s.Type(all, name); found != nil && !found.Impersonal {
		return found, nil
	}
	names := all.Names(Kind)
	for _, known := range s.frame.Jobs.Types() {
		if !known.Impersonal {
			names = append(names, known.Name)
		}
	}
	slices.Sort(names)
	return nil, fault.New(fault.Invalid, "unknown_event", "expected an event that happens to a player: %s", strings.Join(names, ", "))
}
