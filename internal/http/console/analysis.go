package console

import (
	"fmt"
	"math"

	"github.com/go-json-experiment/json"

	"github.com/guildhall/guildhall/internal/game/event"
	"github.com/guildhall/guildhall/internal/http/console/chart"
	"github.com/guildhall/guildhall/internal/http/console/form"
	"github.com/guildhall/guildhall/internal/ops/action"
	"github.com/guildhall/guildhall/internal/ops/stats"
)

// step is one bar of a funnel.
type step struct {
	name    string
	players int64
}

// funnel keeps its form in the address, so that a funnel can be bookmarked and passed on.
func (v *visit) funnel() error {
	count, query := v.Events.Funnel, v.r.URL.Query()
	if !count.Allows(v.actor) {
		return v.actor.Refuse("run " + count.Name)
	}
	fields := form.New(count.Form, "", nil, v.zone())
	if query.Has(form.Op) {
		fields = form.Read(count.Form, "", query, v.zone())
	}
	var steps []step
	if query.Has(form.Op) && !form.Reshaping(query) {
		var err error
		if steps, err = v.countFunnel(fields); v.refused(err, fields) != nil {
			return err
		}
	}
	return v.show("Funnel", funnelPage(v, fields, steps))
}

func (v *visit) countFunnel(fields *form.Node) (steps []step, _ error) {
	encoded, err := fields.JSON()
	if err != nil {
		return nil, err
	}
	ctx, cancel := v.within(v.Events.Funnel.Spec)
	defer cancel()
	counted, err := v.Events.Funnel.Serve(ctx, action.Request{Actor: v.actor, Input: encoded})
	if err != nil {
		return nil, err
	}
	var asked event.FunnelRequest
	err = json.Unmarshal(encoded, &asked)
	for i, s := range asked.Steps {
		if s.Field != "" {
			s.Event += " (" + s.Field + " = " + s.Value + ")"
		}
		steps = append(steps, step{fmt.Sprintf("%d. %s", i+1, s.Event), counted.Players[i]})
	}
	return steps, err
}

func stepChart(steps []step) chart.Chart {
	position := 0
	return chart.Of(chart.Bars, steps, func(s step) (string, []float64) {
		position++
		return fmt.Sprint(position), []float64{float64(s.players)}
	}, "Players")
}

func (v *visit) experiments() error {
	results, err := run(v, v.Experiments.Compare, struct{}{})
	if err != nil {
		return err
	}
	return v.show("Experiments", experimentsPage(v, results.Experiments))
}

// rateWithMargin adds half the width of the 95% Agresti-Coull interval, which holds for few players too.
func rateWithMargin(rate stats.Rate) string {
	if rate.Of == 0 {
		return rateText(rate)
	}
	const z = 1.96
	trials := float64(rate.Of) + z*z
	share := (float64(rate.Returned) + z*z/2) / trials
	return fmt.Sprintf("%s ± %.1f", rateText(rate), 100*z*math.Sqrt(share*(1-share)/trials))
}
