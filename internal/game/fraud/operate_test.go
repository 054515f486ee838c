package fraud_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/guildhall/guildhall/internal/ops/staff"
)

func TestClosingCases(t *testing.T) {
	g := start(t)
	g.Set("fraud-rule/gold", `{"equations":["gold < 10"],"action":"ban","banLevel":"hidden","banReason":"gold"}`)
	g.Set("fraud-rule/spent", `{"equations":["spent < 10"],"action":"ban","banLevel":"hidden","banReason":"spent"}`)
	players, support := g.Players(4), g.Operator(staff.Support)
	for _, p := range players {
		put(p, `{"gold":10,"spent":10}`, 1)
		put(p, `{"gold":11,"spent":11}`, 2)
	}
	guilty, innocent := players[0], players[1]
	g.Ops.Post("/ops/v1/players/"+innocent.ID+"/ban", `{"level":"mute","reason":"rude"}`).OK()
	confirmed, dismissed := "/ops/v1/fraud-cases/"+onlyCase(g, guilty, "gold").Text("id"), "/ops/v1/fraud-cases/"+onlyCase(g, innocent, "gold").Text("id")

	g.Operator(staff.Viewer).Post(dismissed+"/dismiss", "{}").Fails(403, "forbidden")
	support.Post("/ops/v1/fraud-cases/"+guilty.ID+"/confirm", "{}").Fails(404, "case_not_found")
	for range 2 {
		support.Post(confirmed+"/confirm", "{}").OK()
		support.Post(dismissed+"/dismiss", `{"reason":"a gift of ours"}`).OK()
	}
	support.Post(confirmed+"/dismiss", "{}").Fails(409, "case_closed")
	onlyCase(g, guilty, "gold").Has("[state,closedBy]", `["confirmed","support"]`)
	assert.ElementsMatch(t, []string{"rude", "spent"}, bansOf(g, innocent).Texts("rows.#.reason"))
	g.Ops.Table("audit", "action:eq:fraud-cases.dismiss", "target:eq:player/"+innocent.ID).Has("rows.#.reason", `["a gift of ours"]`)

	support.Post("/ops/v1/fraud-cases/dismiss-all", `{"rule":"gold"}`).Fails(403, "forbidden")
	g.Operator(staff.LiveOps).Post("/ops/v1/fraud-cases/dismiss-all", `{"rule":"gold"}`).Has("@this", `{"cases":2,"bans":2}`)
	bansOf(g, players[2]).Has("rows.#.reason", `["spent"]`)
	assert.ElementsMatch(t, []string{"gold", "spent"}, bansOf(g, guilty).Texts("rows.#.reason"))

	put(players[2], `{"gold":12}`, 3)
	assert.ElementsMatch(t, []string{"open", "dismissed"}, cases(g, players[2], "rule:eq:gold").Texts("rows.#.state"))
}
