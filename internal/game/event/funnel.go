package event

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/ops/action"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/platform/fault"
)

// FunnelRequest is a sequence of events.
type FunnelRequest struct {
	Steps []FunnelStep `json:"steps" minItems:"1" maxItems:"12"`
	Days  int          `json:"days,omitzero" default:"7" minimum:"1" maximum:"90" doc:"How far back to look."`
}

// FunnelStep is one event of a sequence.
type FunnelStep struct {
	Event string `json:"event" maxLength:"64" format:"event"`
	Field string `json:"field,omitzero" maxLength:"64" doc:"Only the events whose field of this name has the value."`
	Value string `json:"value,omitzero" maxLength:"200"`
}

// Funnel has, for each step, how many players took it after all the steps before.
type Funnel struct {
	Players []int64 `json:"players"`
}

func (s *Service) declareFunnel() {
	s.Funnel = action.Declare(s.frame.Actions, action.Spec{
		Name: "events.funnel", Summary: "Count the players who took each step of a sequence", Method: http.MethodPost, Path: "/events/funnel",
		Roles: staff.Readers(), Preview: true, Timeout: 2 * time.Minute,
	}, s.funnel)
}

func (s *Service) funnel(ctx context.Context, call *action.Call, in *FunnelRequest) (Funnel, error) {
	steps := db.EventFunnelParams{Since: call.Now.AddDate(0, 0, -in.Days)}
	for i, step := range in.Steps {
		at := fault.Item("steps", i)
		switch of, err := s.Personal(s.frame.Settings.Snapshot(), step.Event); {
		case err != nil:
			return Funnel{}, fault.Under(at+".event", err)
		case step.Field+step.Value != "" && of.Payload.Field(step.Field) == nil:
			return Funnel{}, fault.Field(at+".field", "%s has no field named %q", step.Event, step.Field)
		}
		steps.Types, steps.Fields, steps.Wanted = append(steps.Types, step.Event), append(steps.Fields, step.Field), append(steps.Wanted, step.Value)
	}
	players, err := db.New(call.Tx).EventFunnel(ctx, steps)
	if err != nil {
		return Funnel{}, fmt.Errorf("count a funnel: %w", err)
	}
	return Funnel{players}, nil
}
