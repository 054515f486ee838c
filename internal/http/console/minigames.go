package console

import (
	"github.com/guildhall/guildhall/internal/game/minigame"
	"github.com/guildhall/guildhall/internal/http/console/chart"
)

func (v *visit) minigames() error {
	reports, err := run(v, v.Minigames.Report, struct{}{})
	if err != nil {
		return err
	}
	return v.show("Mini-games", minigamesPage(v, reports.Minigames))
}

// observed returns an outcome's share of all draws, in percent.
func observed(report minigame.MinigameReport, outcome minigame.Observation) float64 {
	var draws int64
	for _, each := range report.Outcomes {
		draws += each.Drawn
	}
	return 100 * float64(outcome.Drawn) / float64(max(draws, 1))
}

func oddsChart(report minigame.MinigameReport) chart.Chart {
	return chart.Of(chart.Bars, report.Outcomes, func(outcome minigame.Observation) (string, []float64) {
		return outcome.Name, []float64{100 * outcome.Probability, observed(report, outcome)}
	}, "Configured, %", "Observed, %")
}
