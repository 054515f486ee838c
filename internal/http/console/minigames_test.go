package console_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/guildhall/guildhall/internal/app/apptest"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/platform/batch"
)

func TestTheMinigamesPageHasPlaysStockAndObservedOdds(t *testing.T) {
	g := apptest.New(t)
	g.Set("resource/coins", `{}`)
	g.Set("minigame/wheel", `{"startsAt":"2027-01-04T00:00:00Z","endsAt":"2027-02-01T00:00:00Z","type":"lottery","lottery":{"prizes":[
		{"name":"purse","weight":1,"stock":4321,"rewards":[{"resource":"coins","amount":1}]},{"name":"never","weight":0}]}}`)
	p := g.Player()
	for range 3 {
		p.Keyed().Post("/v1/minigames/wheel/play", "{}").OK()
	}
	shown := signIn(t, g, "ada@example.com", staff.Viewer).get(root+"/minigames").says("3 plays", "4,318", "Configured, %", "Observed, %")
	assert.Equal(t, []string{"purse", "100%", "100%", "3", "4,318"}, batch.Column(shown.all("td")[:5], func(cell *element) string { return cell.text() }))
}
