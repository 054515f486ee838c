package apptest

// careerCoupons has the player redeem a code that a campaign sent on X. A second one stays secret.
func (g *Game) careerCoupons(p Player) {
	g.t.Helper()
	g.Set("resource/stamps", `{}`)
	g.Set("coupon/career", `{"total":9,"rewards":[{"resource":"stamps","amount":1}]}`)
	g.Set("x-campaign/career", `{"post":"1","coupon":"career","message":"{code}"}`)
	g.Ops.Post("/ops/v1/coupons/career/import", "CAREER-01\nCAREER-02").OK()
	g.Exec(`INSERT INTO x_entries (campaign, user_id, mentioned, reposted, state, code, tried_at)
		VALUES ('career', '2', true, true, 'sent', 'CAREER01', now()), ('career', '3', true, true, 'review', 'CAREER02', now());
		UPDATE coupon_codes SET state = 'reserved' WHERE coupon = 'career'`)
	p.Keyed().Post("/v1/coupons/redeem", `{"code":"career01"}`).OK()
}
