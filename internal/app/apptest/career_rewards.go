package apptest

import "crypto/rand"

// Judge waits until every event so far has been judged.
func (g *Game) Judge() {
	g.t.Helper()
	g.RunJob("rewards.judge")
}

// PostEvent posts one event as the studio's server does.
func (g *Game) PostEvent(p Player, eventType, payload string) {
	g.t.Helper()
	g.Ops.Post("/ops/v1/events", `{"events":[{"playerId":%q,"type":%q,"key":%q,"payload":%s}]}`, p.ID, eventType, rand.Text(), payload).Has("accepted", "1")
}

// careerRewards leaves the wallet as it was: its one grant is withheld.
func (g *Game) careerRewards(p Player, text string) {
	g.t.Helper()
	g.Set("experiment/career", `{"startsAt":"2027-01-01T00:00:00Z","variants":[{"name":"a"},{"name":"b"}]}`)
	g.Set("event-type/remark", `{"source":"client","fields":[{"name":"text","type":"text"}]}`)
	g.Set("risk-rule/career", `{"window":"1h","measures":[{"name":"n","event":"remark"}],"condition":"recent.n > 0","spendablePercent":0,"holdFor":"8000h"}`)
	g.Set("reward-rule/career", `{"trigger":"signin","grant":[{"resource":"pearls","amount":3}],"budgets":[{"resource":"pearls","perDay":100}]}`)
	g.Set("quest/career", `{"trigger":"signin","milestones":[{"name":"first","target":1,"free":[{"resource":"pearls","amount":1}]}]}`)
	p.Post("/v1/events", `{"events":[{"type":"remark","key":"1","payload":{"text":%q}}]}`, text[:min(len(text), 200)]).OK()
	p.Post("/v1/signin", "").OK()
	g.Judge()
}
