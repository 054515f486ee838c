package ban_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/guildhall/guildhall/internal/app/apptest"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/provider/webhook/webhooktest"
)

func TestModeratorsBanOnceAndAreAudited(t *testing.T) {
	g := apptest.New(t)
	p, support := g.Player(), g.Operator(staff.Support)
	for order, field := range map[string]string{
		`{"level":"kick"}`:      "level",
		`{"duration":"3 days"}`: "duration",
		`{"duration":"-1h"}`:    "duration",
		`{"duration":"0s"}`:     "duration",
		`{"duration":"1h","expiresAt":"2030-01-01T00:00:00Z"}`: "duration",
		`{"expiresAt":"2027-01-04T12:00:00Z"}`:                 "expiresAt",
		`{"expiresAt":"9999-12-31T23:00:00-08:00"}`:            "expiresAt",
		`{"reason":"` + strings.Repeat("x", 1001) + `"}`:       "reason",
	} {
		impose(support, p, order).Fails(422, "invalid_field").At(field)
	}
	impose(support, apptest.Player{ID: id.New().String()}, `{}`).Fails(404, "player_not_found")
	support.Post("/ops/v1/bans/"+id.New().String()+"/lift", "").Fails(404, "ban_not_found")
	p.Get("/v1/me/bans").Has("bans", "[]")

	const order = `{"reason":"abuse","duration":"72h"}`
	first := impose(support, p, order).OK().Text("bans.0.id")
	g.Ops.Table("audit", "action:eq:players.ban").Has("rows.#.[actor,target,reason]", `[["support","player/%s","abuse"]]`, p.ID)
	for _, role := range []staff.Role{staff.Viewer, staff.Release, staff.Finance} {
		operator := g.Operator(role)
		for _, path := range []string{"players/" + p.ID + "/ban", "players/" + p.ID + "/unban", "bans/" + first + "/lift"} {
			operator.Post("/ops/v1/"+path, "").Fails(403, "forbidden")
		}
		operator.Post("/ops/v1/bans/"+first+"/refuse-appeal", `{"answer":"no"}`).Fails(403, "forbidden")
	}

	g.Advance("30s")
	impose(support, p, order).Has("bans.#", "1")
	g.Advance("48h") // Too late for a retry: this is a new offence.
	apptest.Concurrently(8, func(int) apptest.Reply { return impose(support, p, order).Has("bans.#", "2") })
	assert.Equal(t, "2027-01-09T12:00:30Z", p.Get("/v1/me").Text("until"))

	g.Advance("24h")
	support.Post("/ops/v1/bans/"+first+"/lift", "").OK()
	g.Operator(staff.LiveOps).Post("/ops/v1/players/"+p.ID+"/unban", `{"reason":"a mistake"}`).OK()
	p.Get("/v1/me").OK()
	support.Table("bans").Has("rows.#.[state,author]", `[["lifted","support"],["expired","support"]]`)
	g.Ops.Table("audit", "action:eq:players.unban").Has("rows.#.[actor,reason]", `[["liveops","a mistake"]]`)
}

func TestAnAppealReachesOperatorsOnceAndEndsWithItsAnswer(t *testing.T) {
	hook := webhooktest.New(t)
	g := apptest.New(t, apptest.WithWebhook(hook))
	p := g.Player()
	appeal := func(text string) apptest.Reply { return p.Post("/v1/me/appeal", `{"text":%q}`, text) }
	appeal("Why?").Fails(409, "nothing_to_appeal")
	refuse := "/ops/v1/bans/" + impose(g.Ops, p, `{"reason":"cheating"}`).Text("bans.0.id") + "/refuse-appeal"
	g.Ops.Post(refuse, `{"answer":"No"}`).Fails(409, "no_appeal")
	for _, text := range []string{"", " \n", strings.Repeat("x", 2001)} {
		appeal(text).Fails(422, "invalid_field").At("text")
	}

	appeal(" 我没有作弊 ").Has("bans.#.appeal", `["我没有作弊"]`)
	appeal("It was my brother").Has("bans.#.appeal", `["It was my brother"]`)
	g.Cards(hook).Has("#.card.[title,text,fields.0.value,link]",
		`[["[test] A player appeals","我没有作弊","cheating","http://%s/g/test/players/%s"]]`, g.Server.OpsAddr, p.ID)
	g.Ops.Table("bans", "state:eq:appealed").Has("rows.#.appeal", `["It was my brother"]`)

	g.Ops.Post(refuse, `{"answer":""}`).Fails(422, "invalid_field").At("answer")
	g.Ops.Post(refuse, `{"answer":"It is your account"}`).OK()
	p.Get("/v1/me/bans").Has("bans.#.answer", `["It is your account"]`)
	p.Get("/v1/me").Fails(403, "banned")
	appeal("Please").Fails(409, "nothing_to_appeal")
	g.Ops.Table("bans").Has("rows.#.state", `["banned"]`)

	impose(g.Ops, p, `{"level":"mute"}`).OK()
	appeal("And this?").Has("bans.#.appeal", `["It was my brother","And this?"]`)
	g.Cards(hook).Has("#.card.text", `["我没有作弊","And this?"]`)
}
