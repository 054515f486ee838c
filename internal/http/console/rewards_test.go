package console_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/guildhall/guildhall/internal/app/apptest"
	"github.com/guildhall/guildhall/internal/ops/staff"
)

func TestADraftRuleIsPricedBeforeItIsPublished(t *testing.T) {
	g := apptest.New(t)
	g.Set("resource/coins", `{}`)
	g.Set("reward-rule/daily", `{"trigger":"signin","grant":`+coins+`,"budgets":[{"resource":"coins","perDay":40000}]}`)
	for _, p := range g.Players(3) {
		p.Post("/v1/signin", "").OK()
	}
	g.Judge()
	v := signIn(t, g, "ada@example.com", staff.LiveOps)
	v.get(root+"/rewards").says("daily: coins", "15,000", "37.5%")
	editor := v.get(root + "/settings/reward-rule/daily")
	editor.press("Review changes", "value.condition", "event.streek > 1").is(422).says("column 6: undefined field 'streek'")
	priced := editor.press("Review changes", "value.grant[0].amount", "7").press("Replay the last 7 days").is(200).says("paid to 3 players", "21")
	assert.Equal(t, 1, g.Count("setting_versions WHERE kind = 'reward-rule'"))
	priced.press("Publish", "reason", "Too dear").is(200)
	g.Ops.Get("/ops/v1/config/reward-rule/daily").Has("value.grant.0.amount", "7")

	v.get(root+"/funnel?op=count&steps[0]=&steps[0].event=player.created&steps[1]=&steps[1].event=wallet.spent").is(200).says("1. player.created 3", "2. wallet.spent 0")
}
