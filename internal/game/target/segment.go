package target

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/ops/settings"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/expr"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
)

// SegmentKind is the kind of the setting.
const SegmentKind = "segment"

// Segment is a setting of the kind segment.
type Segment struct {
	Condition    string `json:"condition" minLength:"1" maxLength:"2000" doc:"In CEL, over player and now."`
	ClientConfig string `json:"clientConfig,omitzero" maxLength:"64" format:"client-config" doc:"A set that its players get."`

	test *Test
}

// Test is a condition over player and now. It is compiled on first use, since that needs the other settings.
type Test struct {
	Source   string
	compiled atomic.Pointer[expr.Condition]
}

// Meets takes a condition without a result as not met.
func (s *Subject) Meets(t *Test) bool {
	if t.compiled.Load() == nil {
		compiled, err := s.service.Scope(s.Settings).Condition(t.Source)
		if err != nil {
			return false
		}
		t.compiled.Store(&compiled)
	}
	met, _ := t.compiled.Load().Holds(s.Value)
	return met
}

func (s *Service) declareSegments() {
	s.segments = settings.Declare(s.frame.Settings, settings.Spec[Segment]{
		Kind: SegmentKind, Summary: "A named group of players, by a condition", WhenPaused: "Nobody is in it.",
		Prepare: func(_ string, segment *Segment) error {
			segment.test = &Test{Source: segment.Condition}
			return nil
		},
		Refers: func(segment *Segment, all *settings.Snapshot) error {
			if segment.ClientConfig != "" && !all.Has(settings.Key{Kind: "client-config", Name: segment.ClientConfig}) {
				return fault.Field("clientConfig", "there is no client-config named %q", segment.ClientConfig)
			}
			_, err := s.Scope(all).Condition(segment.Condition)
			return fault.Under("condition", err)
		},
	})
	s.subjects = batch.New(batch.Config[id.ID, *Subject]{Run: func(ctx context.Context, players []id.ID) ([]batch.Result[*Subject], error) {
		subjects, err := s.Subjects(ctx, db.New(s.frame.DB.Batch), players)
		return batch.Column(players, func(player id.ID) (result batch.Result[*Subject]) {
			if subjects[player] != nil {
				result.Value = new(*subjects[player]) // Two callers can be one player.
			}
			return result
		}), err
	}})
}

// CheckSegment refuses a name that the settings do not have.
func CheckSegment(all *settings.Snapshot, name string) error {
	if !all.Has(settings.Key{Kind: SegmentKind, Name: name}) {
		return fault.Field("", "there is no segment named %q", name)
	}
	return nil
}

// In reports whether the player is in a segment.
func (s *Subject) In(name string) bool {
	segment := s.service.segments.In(s.Settings, name)
	return segment != nil && !s.Settings.Paused(settings.Key{Kind: SegmentKind, Name: name}) && s.Meets(segment.test)
}

// Segments returns those that the player is in.
func (s *Subject) Segments() []string {
	return slices.DeleteFunc(s.Settings.Names(SegmentKind), func(name string) bool { return !s.In(name) })
}

// Among returns, in their order, those of the players who are in a segment now.
func (s *Service) Among(ctx context.Context, q *db.Queries, segment string, players []id.ID) ([]id.ID, error) {
	subjects, err := s.Subjects(ctx, q, players)
	return slices.DeleteFunc(slices.Clone(players), func(player id.ID) bool { return subjects[player] == nil || !subjects[player].In(segment) }), err
}

// Sets returns the client configuration of a player's segments. It reads the player only if some segment has any.
func (s *Service) Sets(ctx context.Context, player id.ID) (sets []string, err error) {
	var subject *Subject
	all := s.frame.Settings.Snapshot()
	for _, name := range all.Names(SegmentKind) {
		set := s.segments.In(all, name).ClientConfig
		if set != "" && subject == nil {
			if subject, err = s.subjects.Do(ctx, player); err != nil || subject == nil {
				return nil, err
			}
		}
		if set != "" && subject.In(name) {
			sets = append(sets, set)
		}
	}
	return sets, nil
}
