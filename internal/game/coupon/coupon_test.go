package coupon_test

import (
	"fmt"
	"net/url"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/guildhall/guildhall/internal/app/apptest"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/platform/pg/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const gems = `"rewards":[{"resource":"gems","amount":5}]`

func newGame(t *testing.T, changes ...func(*apptest.Game)) *apptest.Game {
	t.Helper()
	g := apptest.New(t, changes...)
	g.Set("resource/gems", `{}`)
	return g
}

func redeem(p apptest.Player, code string) apptest.Reply {
	return p.Keyed().Post("/v1/coupons/redeem", `{"code":"%s"}`, code)
}

func check(p apptest.Player, code string) apptest.Reply {
	return p.Get("/v1/coupons/" + url.PathEscape(code))
}

func TestASharedCodeKeepsToItsTerms(t *testing.T) {
	g := newGame(t)
	g.Set("coupon/c", `{"code":"Gift-2027","total":8,"startsAt":"2027-01-05T00:00:00Z","endsAt":"2027-01-06T00:00:00Z",`+gems+`}`)
	g.Set("reward-rule/thanks", `{"trigger":"coupon.redeemed","grant":[{"resource":"gems","amount":1}]}`)
	players := g.Players(21)
	p, crowd := players[0], players[1:]
	for _, typed := range []string{"gift2027", " GIFT 20-27\u00a0", "ｇｉｆｔ－２０２７", "gift–20—27", "giftー2027\u200b", "GİFT−2027"} {
		check(p, typed).Has("[status,rewards.0.amount]", `["coupon_not_started",5]`)
	}
	redeem(p, "gift2027").Fails(409, "coupon_not_started")
	g.SetTime("2027-01-05T00:00:00Z")
	p = g.Guest.Activate(p.Device)
	g.Pause("coupon/c")
	redeem(p, "gift2027").Fails(503, "paused")
	g.Resume("coupon/c")
	check(p, "gift2027").Has("status", `"valid"`)
	retrying := p.Keyed()
	retry := func(int) apptest.Reply { return retrying.Post("/v1/coupons/redeem", `{"code":"gift 2027"}`) }
	assert.Equal(t, map[string]int{"200": 4}, apptest.Tally(apptest.Concurrently(4, retry)))
	redeem(p, "gift2027").Fails(409, "limit_reached")

	replies := apptest.Concurrently(len(crowd), func(i int) apptest.Reply { return redeem(g.Guest.Activate(crowd[i].Device), "gift2027") })
	assert.Equal(t, map[string]int{"200": 7, "409 coupon_exhausted": 13}, apptest.Tally(replies))
	assert.Equal(t, 8, g.Count("events WHERE type = 'coupon.redeemed'"))
	assert.Contains(t, g.Ops.Get("/metrics").Body, `guildhall_coupon_attempts_total{game="test",outcome="redeemed"} 8`)
	g.Ops.Put("/ops/v1/config/coupon/c", `{"value":{"total":7,`+gems+`}}`).Fails(422, "invalid_field").At("value.total")
	g.Ops.Put("/ops/v1/config/coupon/d", `{"value":{"code":"gift2027",`+gems+`}}`).Fails(422, "invalid_field").At("value.code")
	g.Operator(staff.LiveOps).Put("/ops/v1/config/coupon/d", `{"value":{`+gems+`}}`).Fails(409, "approval_pending")

	g.SetTime("2027-01-06T00:00:00Z")
	redeem(g.Player(), "gift2027").Fails(409, "coupon_expired")
	g.SetTime("2027-01-05T00:00:00Z")
	g.Ops.Delete("/ops/v1/config/coupon/c").OK()
	check(p, "gift2027").Fails(404, "coupon_not_found")
	retry(0).Has("rewards.0.amount", "5")
}

func TestSingleUseCodes(t *testing.T) {
	g := newGame(t)
	g.Set("coupon/c", `{"perPlayer":2,`+gems+`}`)
	g.Set("coupon/other", `{"code":"SHARED",`+gems+`}`)
	liveops, players := g.Operator(staff.LiveOps), g.Players(7)
	batch := liveops.Keyed().Post("/ops/v1/coupons/c/generate", `{"count":9}`).Has("added", "9").Text("id")
	codes := liveops.Table("coupon-codes", "batchId:eq:"+batch).Texts("rows.#.code")
	assert.Regexp(t, `^[2-9A-HJKMNP-Z]{12}$`, codes[8])
	assert.Contains(t, liveops.Get("/ops/v1/tables/coupon-codes/export").OK().Body, codes[0])
	g.Operator(staff.Support).Table("coupon-codes").Fails(403, "forbidden")

	rivals := apptest.Concurrently(6, func(i int) apptest.Reply { return redeem(players[i+1], codes[0]) })
	assert.Equal(t, map[string]int{"200": 1, "409 code_used": 5}, apptest.Tally(rivals))
	greedy := apptest.Concurrently(4, func(i int) apptest.Reply { return redeem(players[0], codes[i+1]) })
	assert.Equal(t, map[string]int{"200": 2, "409 limit_reached": 2}, apptest.Tally(greedy))
	liveops.Post("/ops/v1/coupon-batches/"+batch+"/withdraw", "").Has("withdrawn", "6")
	check(players[1], codes[8]).Fails(404, "coupon_not_found")
	check(players[1], codes[0]).Has("status", `"code_used"`)

	for file, want := range map[string]string{
		"aaa-001\r\nAAA 002\r\n\r\naaa001\r\n":                               "[2,1]",
		"\ufeffCoupon codes\nnote;Promo_Code\nx;BBB001\nnote;code\ny;BBB002": "[2,0]",
		"coupon,code\nspring,CCC001\n":                                       "[1,0]",
	} {
		liveops.Post("/ops/v1/coupons/c/import", "%s", file).Has("[added,repeated]", "%s", want)
	}
	liveops.Post("/ops/v1/coupons/c/import", "AAA001").Has("@this", `{"added":0,"repeated":1}`)
	for _, file := range []string{"Spring fair\nDDD001", "DDD001,spring", "code\n1.23457E+11", "code,note\n,spring", "DDD\xff001", "DDD\x00001"} {
		liveops.Post("/ops/v1/coupons/c/import", "%s", file).Fails(422, "invalid_code")
	}
	liveops.Post("/ops/v1/coupons/c/import?anyLength=true", "ADA2027\nGRACE2027").Has("added", "2")
	liveops.Post("/ops/v1/coupons/c/import", "DDD001\nshared").Fails(409, "code_taken")
	liveops.Post("/ops/v1/coupons/other/import", "AAA001").Fails(409, "code_taken")
	liveops.Post("/ops/v1/coupons/none/import", "DDD001").Fails(404, "coupon_not_found")
	g.Ops.Put("/ops/v1/config/coupon/other", `{"value":{"code":"aaa001",`+gems+`}}`).Fails(422, "invalid_field").At("value.code")
	assert.Zero(t, g.Count("coupon_codes WHERE code = 'DDD001'"))
}

func TestABlockedGuesserLearnsNothing(t *testing.T) {
	g := newGame(t)
	g.Set("coupon/c", `{"code":"REDEEM","perPlayer":9,`+gems+`}`)
	g.Set("coupon-guard/default", `{"perPlayer":3,"perAddress":5,"per":"24h"}`)
	players := g.Players(3)
	for range 6 {
		redeem(players[0], "redeem").OK()
	}
	guesses := apptest.Concurrently(10, func(i int) apptest.Reply {
		return []func(apptest.Player, string) apptest.Reply{check, redeem}[i%2](players[0], fmt.Sprint("WRONG", i))
	})
	assert.Equal(t, map[string]int{"404 coupon_not_found": 3, "429 too_many_guesses": 7}, apptest.Tally(guesses))
	blocked := guesses[slices.IndexFunc(guesses, func(r apptest.Reply) bool { return r.Status == 429 })]
	assert.Equal(t, blocked.Body, check(players[0], "redeem").Body)
	assert.Equal(t, blocked.Body, redeem(players[0], "redeem").Body)

	check(players[1], "redeem").Has("status", `"valid"`)
	check(players[1], "?").Fails(404, "coupon_not_found")
	redeem(players[1], "WRONG").Fails(404, "coupon_not_found")
	redeem(players[2], "redeem").Fails(429, "too_many_guesses")
}
