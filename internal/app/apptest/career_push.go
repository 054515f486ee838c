package apptest

import (
	"crypto/rand"
)

// careerPush registers a device, and sets rules that a purchase fires: for the player, and for everyone.
func (g *Game) careerPush(p Player, text string) {
	g.t.Helper()
	p.Post("/v1/push/register", `{"provider":"fcm","token":%q,"language":%q}`, rand.Text(), text[:min(len(text), 35)]).OK()
	g.Set("template/career", `{"texts":[{"language":"en","body":"{player.nickname}, well spent"}]}`)
	const rule = `{"when":{"kind":"event","value":"wallet.spent"},"template":"career"`
	g.Set("push-rule/career", rule+`}`)
	g.Set("push-rule/career-news", rule+`,"to":{"kind":"everyone"}}`)
}
