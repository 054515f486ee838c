package apptest

import (
	"crypto/rand"

	"github.com/tidwall/gjson"

	"github.com/guildhall/guildhall/internal/provider/telegram/telegramtest"
)

// PayStars has a player order a product with Stars, and pay. It needs WithTelegram.
func (g *Game) PayStars(p Player, product, user string) telegramtest.Charge {
	g.t.Helper()
	order := p.Keyed().Post("/v1/orders", `{"product":%q,"channel":"telegram-stars"}`, product).OK()
	charge := telegramtest.Charge{ID: rand.Text(), User: user, Order: order.Text("id"), Stars: gjson.Get(order.Body, "price.amount").Int(), At: g.App().Clock.Now()}
	g.TelegramUpdate("%s", charge.Paid(1)).OK()
	return charge
}

// careerPayments leaves the player a high spender with a debt, and the friend a payment that cannot be delivered.
func (g *Game) careerPayments(p, friend Player, user string) {
	g.t.Helper()
	g.Set("resource/amber", `{}`)
	g.Set("payments/default", `{"refunds":"debt","rates":[{"currency":"XTR","worth":0.013}]}`)
	g.Set("product/career", `{"prices":{"XTR":50000},"rewards":[{"resource":"amber","amount":1}]}`)
	g.Set("segment/career", `{"condition":"player.value.highSpender"}`)
	g.TelegramUpdate("%s", g.PayStars(p, "career", user).Refunded(2)).OK()
	g.PayStars(p, "career", user)
	g.Pause("resource/amber")
	g.PayStars(friend, "career", "1")
}
