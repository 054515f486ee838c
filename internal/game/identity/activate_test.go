package identity_test

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/guildhall/guildhall/internal/app/apptest"
	"github.com/guildhall/guildhall/internal/provider/telegram/telegramtest"
	"github.com/guildhall/guildhall/internal/provider/wechat/wechattest"
)

func TestAMiniAppActivatesByItsProof(t *testing.T) {
	w := newWorld(t)
	code := w.fakes.WeChat.Code("7")
	w.activate("telegramInitData", w.fakes.Telegram.InitData("7", telegramtest.Expired)).Fails(401, expired)
	w.activate("telegramInitData", w.fakes.Telegram.InitData("7", telegramtest.Unsigned)).Fails(401, invalid)
	w.Guest.Post("/v1/activate", `{"wechatCode":%q,"deviceId":"device-0001","package":"com.a"}`, code).Fails(422, "invalid_field")
	w.Guest.Post("/v1/activate", `{"package":"com.a"}`).Fails(422, "invalid_field").At("deviceId")
	assert.Zero(t, w.Count("players"))

	first := w.activate("wechatCode", code).Has("created", "true")
	inviter := first.Text("player.id")
	assert.NotContains(t, first.Body+w.Log(), wechattest.SessionKey)
	w.activate("wechatCode", code).Fails(401, invalid)
	w.activate("wechatCode", w.fakes.WeChat.Code("7")).Has("[created,player.id]", "[false,%q]", inviter)
	w.activate("deviceId", "wechat:7  ").Has("created", "true")

	invited := w.signedIn(w.Guest.Post("/v1/activate", `{"telegramInitData":%q,"package":"com.a","platform":"web","inviterId":%q}`,
		w.fakes.Telegram.InitData("7"), inviter).Has("created", "true"))
	w.live(invited)
	w.lists(invited, `[["telegram",1,true]]`)
	w.Ops.Table("invitations").Has("rows.#.[playerId,inviter]", "[[%q,%q]]", invited.ID, inviter)
	w.Ops.Table("devices", "playerId:eq:"+invited.ID).Has("rows.#.[joinedBy,platform]", `[["telegram","web"]]`)

	for round := range 5 {
		proof, accounts, created := w.fakes.Telegram.InitData(strconv.Itoa(100+round)), map[string]bool{}, 0
		for _, reply := range apptest.Concurrently(8, func(int) apptest.Reply { return w.activate("telegramInitData", proof) }) {
			if accounts[reply.OK().Text("player.id")] = true; reply.Text("created") == "true" {
				created++
			}
		}
		assert.Equal(t, []int{1, 1}, []int{len(accounts), created})
	}
	assert.Equal(t, 3+5, w.Count("players"))

	w.Set("players/default", `{"packages":["com.example.test"]}`)
	w.Guest.Post("/v1/activate", `{"telegramInitData":%q,"package":"com.a"}`, w.fakes.Telegram.InitData("7")).Fails(403, "unknown_package")
	w.Pause("players/default")
	assert.Equal(t, invited.ID, w.miniApp("7").ID)
	assert.Equal(t, "paused", w.activate("telegramInitData", w.fakes.Telegram.InitData("8")).Text("code"))
	assert.Equal(t, 3+5, w.Count("players"))
}

func TestANativeAppAndAMiniAppShareOneAccount(t *testing.T) {
	w := newWorld(t)
	native := w.root(telegram, "1")
	mini := w.miniApp("1")
	assert.Equal(t, native.ID, mini.ID)
	w.parts(mini, telegram, `["starts_afresh",true,false]`)
	w.ended("account_switched", mini)
	w.live(native)
	w.lists(native, "[]")

	mini = w.miniApp("1")
	assert.NotEqual(t, native.ID, mini.ID)
	peer, _ := w.join(mini, telegram, "1")
	unlink(mini.Client, telegram, true).Fails(409, "identity_in_use")
	w.parts(peer, telegram, `["returns",false,false]`)
	w.live(mini)
	w.parts(mini, telegram, `["starts_afresh",true,true]`)
	assert.NotEqual(t, mini.ID, w.miniApp("1").ID)
}
