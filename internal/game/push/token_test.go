package push_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/guildhall/guildhall/internal/app/apptest"
	"github.com/guildhall/guildhall/internal/ops/staff"
)

const apnsAddress = `{"provider":"apns","token":%q}`

func TestATokenHasOneOwnerAndAPlayerFewTokens(t *testing.T) {
	w := newWorld(t)
	w.Set("push/default", `{"maxTokens":3}`)
	first, second := w.Player(), w.Player()
	token := register(first, "apns", `,"timezone":"GMT+25:00"`)
	second.Post("/v1/push/register", apnsAddress, strings.ToUpper(token)).Has("deliverable", "true")
	first.Post("/v1/push/unregister", apnsAddress, token).OK()
	listed := w.Operator(staff.Support).Table("push-tokens").Has("rows.#.[playerId,token]", `[[%q,"…%s"]]`, second.ID, token[len(token)-6:])
	assert.NotContains(t, listed.Body+second.Get("/v1/me/export").OK().Body+w.Log(), token)
	second.Post("/v1/push/unregister", apnsAddress, token).OK()
	assert.Zero(t, w.Count("push_tokens"))

	apptest.Concurrently(12, func(int) string { return register(first, "fcm", "") })
	latest := register(first, "fcm", "")
	assert.Equal(t, []int{3, 1}, []int{w.Count("push_tokens"), w.Count("push_tokens WHERE token = '" + latest + "'")})

	first.Post("/v1/push/register", apnsAddress, "<740f4707 bebcf74f>").Fails(422, "invalid_field").At("token")
	first.Post("/v1/push/register", `{"provider":"fcm","token":"null"}`).Fails(422, "invalid_field").At("token")
	first.Post("/v1/push/register", `{"provider":"pigeon","token":%q}`, token).Fails(422, "invalid_field").At("provider")
}

func TestATokenEndsWithItsSession(t *testing.T) {
	w := newWorld(t, apptest.WithTelegram)
	w.rule("news", "")
	players := w.Players(7)
	tokens := make([]string, len(players))
	for i, p := range players {
		tokens[i] = register(p, "apns", "")
	}
	players[0].Post("/v1/logout", "").OK()
	w.Guest.Activate(players[1].Device).Post("/v1/logout", "").OK() // After a later launch, which did not register.
	w.Guest.Activate(players[2].Device).Post("/v1/logout-others", "").OK()
	proof := w.Telegram.InitData("42")
	players[4].Post("/v1/identities/telegram/link", `{"token":%q}`, proof).OK()
	players[3].Post("/v1/identities/telegram/link", `{"token":%q,"switchTo":%q}`, proof, players[4].ID).Has("status", `"switched"`)
	w.Guest.Activate(players[3].Device).Post("/v1/logout", "").OK() // Another device of the account.
	players[5].Post("/v1/logout", "").OK()
	w.Guest.Activate(players[5].Device).Post("/v1/push/register", apnsAddress, tokens[5]).OK()
	w.Guest.Activate(players[6].Device)

	w.tell(players...)
	for i, want := range []int{0, 0, 0, 0, 1, 1, 1} {
		assert.Equal(t, want, w.APNs.Attempts(tokens[i]), "player %d", i)
	}
	assert.Equal(t, []int{4, 3}, []int{w.Count("pushes WHERE state = 'no_token'"), w.Count("push_tokens")})

	players[6].Post("/v1/logout", "").OK()
	w.Advance("335h")
	w.RunJob("push.prune")
	assert.Equal(t, []int{7, 2}, []int{w.Count("pushes"), w.Count("push_tokens")})
	w.Advance("2h")
	w.RunJob("push.prune")
	assert.Zero(t, w.Count("pushes"))
}

func TestWithoutAProviderATokenIsKeptAndNothingIsSent(t *testing.T) {
	w := newWorld(t, func(g *apptest.Game) { g.Config.Games[0].Push.APNs = nil })
	w.rule("news", "")
	p, token := w.Player(), newToken()
	p.Post("/v1/push/register", apnsAddress, token).Has("deliverable", "false")
	w.tell(p)
	w.pushes(p).Has("rows.#.[state,detail]", `[["no_token","apns is not configured"]]`)
	assert.Equal(t, []int{0, 1}, []int{w.APNs.Attempts(token), w.Count("push_tokens")})
}
