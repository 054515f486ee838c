package console_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/app/apptest"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/platform/config"
	"github.com/guildhall/guildhall/internal/provider/feishu/feishutest"
	"github.com/guildhall/guildhall/internal/provider/sso/ssotest"
)

const (
	session  = "__Host-guildhall-game.test"
	withOIDC = "Continue with single sign-on"
)

func (v visitor) secret() string {
	for _, cookie := range v.http.Jar.Cookies(&url.URL{Scheme: "https", Host: v.g.Server.OpsAddr}) {
		if cookie.Name == session {
			return cookie.Value
		}
	}
	return ""
}

// shown returns a part of an action's output.
func (p page) shown(name string) string {
	p.t.Helper()
	return p.is(200).where("data-name", name).text()
}

func TestCookiesAreSecureUnlessTheAddressIsPlain(t *testing.T) {
	g := apptest.New(t)
	for opsURL, want := range map[string]string{
		"":                        `^__Host-guildhall-game.test=\w{26}; Path=/; Max-Age=2592000; HttpOnly; Secure; SameSite=Lax$`,
		"https://ops.example.com": `^__Host-guildhall-game.test=\w{26}; Path=/; Max-Age=2592000; HttpOnly; Secure; SameSite=Lax$`,
		"http://ops.example.com":  `^guildhall-game.test=\w{26}; Path=/; Max-Age=2592000; HttpOnly; SameSite=Lax$`,
	} {
		g.Config.OpsURL = opsURL
		g.Restart()
		v := newVisitor(t, g)
		cookies := v.staying().get(invite(t, g.App(), "ada@example.com", staff.Viewer)).press("Sign in").is(303).header["Set-Cookie"]
		assert.Regexp(t, want, cookies[len(cookies)-1])
		assert.Equal(t, staff.Viewer, v.role("test"))
	}
}

func TestEveryAnswerHasAStrictPolicy(t *testing.T) {
	g := apptest.New(t)
	v, guest := signIn(t, g, "ada@example.com", staff.Viewer), newVisitor(t, g)
	for _, p := range []page{
		guest.get("/").is(200), guest.get("/sign-in/nobody").is(404), guest.get(root + "/sign-in?link=x").is(200), guest.post(root+"/find", nil).is(401),
		v.get(root + "/").is(200), v.get(root + "/tables/staff").is(403), v.get(root + "/nothing").is(404), v.get("/assets/logo.svg").is(200),
	} {
		policy := p.header.Get("Content-Security-Policy")
		for _, part := range []string{"default-src 'none';", "script-src 'self';", "style-src 'self';", "form-action 'self';", "base-uri 'none';", "frame-ancestors 'none'"} {
			assert.Contains(t, policy, part, p.address)
		}
		assert.Equal(t, "nosniff no-store same-origin", p.header.Get("X-Content-Type-Options")+" "+p.header.Get("Cache-Control")+" "+p.header.Get("Referrer-Policy"), p.address)
	}
}

func TestALinkWorksOnceAndOpeningItDoesNotUseIt(t *testing.T) {
	g := apptest.New(t)
	link := invite(t, g.App(), "ada@example.com", staff.Support)
	scanner, ada, late := newVisitor(t, g), newVisitor(t, g), newVisitor(t, g)
	offered := scanner.get(link).is(200)
	assert.Empty(t, scanner.role("test"))
	newVisitor(t, g).send(offered.form("Sign in")).is(403).says("still unused")

	assert.Equal(t, root+"/", ada.get(link).press("Sign in").is(200).address)
	assert.Equal(t, staff.Support, ada.role("test"))
	late.get(link).press("Sign in").is(401).says("has been used")
	assert.Empty(t, late.role("test"))

	expired := invite(t, g.App(), "bob@example.com", staff.Support)
	g.Exec("UPDATE staff_links SET expires_at = now()")
	late.get(expired).press("Sign in").is(401).says("has expired")
	_, secret, _ := strings.Cut(link, "=")
	for _, secret := range []string{secret, ada.secret()} {
		assert.NotContains(t, g.Log()+g.Ops.Get("/ops/v1/audit").Body, secret)
	}
}

func TestTwoLinksCanBeOpenAtOnce(t *testing.T) {
	g := apptest.New(t, withSecondGame(t))
	v := newVisitor(t, g)
	first, second := v.get(invite(t, g.App(), "ada@example.com", staff.Admin)), v.get(invite(t, g.Server.Games[1], "ada@example.com", staff.Viewer))
	first.press("Sign in").is(200)
	second.press("Sign in").is(200)
	assert.Equal(t, []staff.Role{staff.Admin, staff.Viewer}, []staff.Role{v.role("test"), v.role("other")})
}

func TestASessionIsForOneGameAndEnds(t *testing.T) {
	g := apptest.New(t, withSecondGame(t))
	ada := signIn(t, g, "ada@example.com", staff.Admin)
	assert.Equal(t, root+"/", ada.get("/").address)
	holder := func(cookie, secret string) visitor { return newVisitor(t, g).with("Cookie", cookie+"="+secret) }
	assert.Empty(t, holder("__Host-guildhall-game.other", ada.secret()).role("other"))

	ada.get(invite(t, g.Server.Games[1], "ada@example.com", staff.Viewer)).press("Sign in").is(200)
	copied := holder(session, ada.secret())
	assert.Equal(t, staff.Admin, copied.role("test"))
	ada.get("/g/other/account").press("Sign out").says("Sign in to Guildhall")
	assert.Empty(t, ada.role("other")+ada.role("test")+copied.role("test"))

	bob := signIn(t, g, "bob@example.com", staff.Admin)
	g.Exec("UPDATE staff_sessions SET expires_at = now()")
	assert.Empty(t, bob.role("test"))
}

func TestAFormFromElsewhereIsRefused(t *testing.T) {
	g := apptest.New(t)
	ada, bob := signIn(t, g, "ada@example.com", staff.Admin), signIn(t, g, "bob@example.com", staff.Admin)
	offered := ada.get(root + "/actions/staff.invite")
	typed := []string{"login", "eve@example.com", "role", "admin", "reason", "why"}
	for _, token := range []string{"", "wrong", bob.csrf()} {
		offered.press("Invite", append(typed, "csrf", token)...).is(403)
	}
	f := offered.form("Invite", typed...)
	ada.with("Sec-Fetch-Site", "cross-site").send(f).is(403)
	ada.with("Sec-Fetch-Site", "same-site").send(f).is(403)
	ada.with("Origin", "https://elsewhere.example").send(f).is(403)
	newVisitor(t, g).send(f).is(401)
	ada.get(f.action + "?" + f.values.Encode()).is(200)
	ada.post(root+"/sign-out", nil).is(403)
	require.Equal(t, 2, g.Count("staff"))
	ada.with("Sec-Fetch-Site", "same-origin").send(f).is(200)
	assert.Equal(t, 3, g.Count("staff"))

	export := root + "/actions/tables.export?name=staff&format=csv"
	assert.Empty(t, ada.with("Sec-Fetch-Site", "cross-site").get(export).is(200).header.Get("Content-Disposition"))
	assert.NotEmpty(t, ada.get(export).is(200).header.Get("Content-Disposition"))

	victim := newVisitor(t, g)
	link := invite(t, g.App(), "eve@example.com", staff.Admin)
	victim.with("Sec-Fetch-Site", "cross-site").send(victim.get(link).form("Sign in")).is(403)
	victim.send(newVisitor(t, g).get(link).form("Sign in")).is(403)
	assert.Empty(t, victim.role("test"))
}

// withSSO makes ada an admin of the first game.
func withSSO(idp *ssotest.Server) func(*apptest.Game) {
	return func(g *apptest.Game) {
		g.Config.SignIn.OIDC = new(idp.Config())
		g.Config.Games[0].Staff = []config.Member{{Login: "ada@example.com", Role: "admin"}}
		idp.SignInAs("1", "ada@example.com", true)
	}
}

func TestOIDCGivesTheConfiguredRoleInEachGame(t *testing.T) {
	idp := ssotest.NewOIDC(t)
	g := apptest.New(t, withSecondGame(t), withSSO(idp), func(g *apptest.Game) {
		g.Config.Games[1].Staff = []config.Member{{Login: "ada@example.com", Role: "viewer"}, {Login: "oidc:2", Role: "finance"}}
	})
	for _, c := range []struct {
		subject, email string
		verified       bool
		status         int
		test, other    staff.Role
	}{
		{"1", "Ada@Example.com", true, 200, staff.Admin, staff.Viewer},
		{"2", "bob@example.com", false, 200, "", staff.Finance},
		{"3", "ada@example.com", false, 403, "", ""},
		{"4", "eve@example.com", true, 403, "", ""},
	} {
		idp.SignInAs(c.subject, c.email, c.verified)
		v := newVisitor(t, g)
		v.get("/").follow(withOIDC).is(c.status)
		assert.Equal(t, []staff.Role{c.test, c.other}, []staff.Role{v.role("test"), v.role("other")}, c.subject)
	}
	g.Ops.Get("/ops/v1/tables/staff").Has("rows.#.[login,name,configured]", `[["ada@example.com","Name of 1",true]]`)
}

func TestFeishuLetsInOnlyStaffOfTheConfiguredTenant(t *testing.T) {
	feishu := feishutest.New(t)
	g := apptest.New(t, func(g *apptest.Game) {
		g.Config.SignIn.Feishu = &config.Feishu{FeishuApp: feishu.App(), TenantKey: "ours"}
		g.Config.Games[0].Staff = []config.Member{{Login: "feishu:ou_1", Role: "liveops"}, {Login: "unverified@example.com", Role: "admin"}}
	})
	v := newVisitor(t, g)
	try := func() page { return v.get("/").follow("Continue with Feishu") }
	try().is(401).says("did not let you in")
	feishu.SignInAs("ou_1", "theirs", "小明")
	try().is(403)
	feishu.SignInAs("ou_2", "ours", "小红")
	try().is(403).says("no role", "feishu:ou_2")
	assert.Zero(t, g.Count("staff_sessions"))
	feishu.SignInAs("ou_1", "ours", "小明")
	try().is(200)
	assert.Equal(t, staff.LiveOps, v.role("test"))
}

// callback returns the address that the provider sends a visitor back to.
func (v visitor) callback(next string) string {
	there := v.staying().get("/sign-in/oidc?next=" + url.QueryEscape(next)).is(303)
	return v.staying().get(there.header.Get("Location")).is(302).header.Get("Location")
}

func TestASignInEndsInTheBrowserThatBeganIt(t *testing.T) {
	idp := ssotest.NewOIDC(t)
	g := apptest.New(t, withSSO(idp))
	ada, other := newVisitor(t, g), newVisitor(t, g)
	back := ada.callback("")
	other.get(back).is(401)
	other.callback("")
	other.get(back).is(401)
	ada.get(strings.Replace(back, "state=", "state=x", 1)).is(401)
	require.Zero(t, g.Count("staff_sessions"))
	ada.get(back).is(200)
	ada.get(back).is(401)
	assert.Equal(t, 1, g.Count("staff_sessions"))

	back = other.callback("")
	idp.SetDown(ssotest.Token)
	other.get(back).is(503)
	assert.Empty(t, other.role("test"))
}

func TestTheWayBackNeverLeavesTheConsole(t *testing.T) {
	g := apptest.New(t, withSSO(ssotest.NewOIDC(t)))
	v := newVisitor(t, g)
	const wanted = root + "/tables/players?filter=nickname%3Aeq%3A..%2Fa&sort=-createdAt"
	assert.Equal(t, wanted, v.get(wanted).follow(withOIDC).is(200).address)

	for _, outside := range []string{
		"https://elsewhere.example/", "//elsewhere.example/", `/\elsewhere.example`, "javascript:alert(1)", "-other/", "/../../metrics", "/%2e%2e/%2E%2E/metrics",
		`/../../\elsewhere.example`, `/#/../../../\elsewhere.example`, "/a%2Fb%2Fc%2Fd/../../../metrics", "/\t/../../../metrics", "/\r\nSet-Cookie: a=b",
	} {
		for _, next := range []string{outside, root + outside} {
			assert.Regexp(t, `^/g/test/(elsewhere.example/)?$`, v.staying().get(v.callback(next)).is(303).header.Get("Location"), "%q", next)
		}
		offered := v.staying().get(root + "/actions/pauses.pause?kind=job&name=mail.deliver&back=" + url.QueryEscape(outside))
		assert.Regexp(t, `^/g/test/(all|elsewhere.example/)\?done=`, offered.press("Pause", "reason", "why").is(303).header.Get("Location"), "%q", outside)
	}
}

func TestRemovalFromTheConfigurationRemovesThePerson(t *testing.T) {
	g := apptest.New(t, withSSO(ssotest.NewOIDC(t)))
	ada, listed := newVisitor(t, g), g.Config.Games[0].Staff
	ada.get("/").follow(withOIDC).is(200)
	token := g.Ops.As(ada.newToken(staff.Viewer))
	g.Restart()
	token.Get("/ops/v1/config").OK()
	assert.Equal(t, staff.Admin, ada.role("test"))

	g.Config.Games[0].Staff = nil
	g.Restart()
	newVisitor(t, g).get("/").follow(withOIDC).is(403)
	for range 2 { // Nor does listing her again revive anything.
		assert.Empty(t, ada.role("test"))
		token.Get("/ops/v1/config").Fails(401, "invalid_token")
		g.Config.Games[0].Staff = listed
		g.Restart()
	}
}

func TestAnAdminInvitesOthersByLink(t *testing.T) {
	g := apptest.New(t)
	offered := signIn(t, g, "ada@example.com", staff.Admin).get(root + "/tables/staff").follow("Invite")
	link := offered.press("Invite", "login", " Bob@Example.com ", "role", "support", "reason", "new hire").shown("url")
	bob := newVisitor(t, g)
	bob.get(link).press("Sign in").is(200)
	assert.Equal(t, staff.Support, bob.role("test"))
	offered.press("Invite", "login", "bob@example.com", "role", "admin", "reason", "again").is(409).says("already has the role support")
	g.Ops.Get("/ops/v1/tables/audit?filter=target:eq:staff/bob@example.com&sort=id").Has("rows.#.[actor,action,reason,after]",
		`[["ada@example.com","staff.invite","new hire","support"],["bob@example.com","staff.sign-in","","link"]]`)
}

func TestWithSingleSignOnTheConsoleMakesNoLinks(t *testing.T) {
	idp := ssotest.NewOIDC(t)
	g := apptest.New(t, withSSO(idp))
	ada, bob := newVisitor(t, g), newVisitor(t, g)
	invited := ada.get(root+"/actions/staff.invite").follow(withOIDC).press("Invite", "login", "bob@example.com", "role", "support", "reason", "why")
	ada.get(root+"/actions/staff.link?id="+invited.shown("id")).press("Link", "reason", "why").is(200)
	g.Ops.Post("/ops/v1/staff/"+invited.shown("id")+"/link", `{}`).OK()
	assert.Zero(t, g.Count("staff_links"))

	idp.SignInAs("2", "bob@example.com", true)
	bob.get(invited.shown("url")).follow(withOIDC).is(200)
	assert.Equal(t, staff.Support, bob.role("test"))
	signIn(t, g, "rescue@example.com", staff.Admin) // The command line still can.
}

func member(g *apptest.Game, login string) string {
	return g.Ops.Get("/ops/v1/tables/staff?filter=login:eq:" + login).OK().Text("rows.0.id")
}

func TestAChangeOfRoleShowsOnTheNextClick(t *testing.T) {
	g := apptest.New(t)
	ada, bob := signIn(t, g, "ada@example.com", staff.Admin), signIn(t, g, "bob@example.com", staff.Support)
	change := func(login, role string) page {
		return ada.get(root+"/actions/staff.change-role?id="+member(g, login)).press("Change role", "role", role, "reason", "why")
	}
	before := bob.get(root+"/tables/approvals").is(200).where("id", "menu")
	assert.Equal(t, before.attrs["data-version"], bob.get(root+"/all").where("id", "menu").attrs["data-version"])
	change("bob@example.com", "viewer").is(200)
	after := bob.get(root+"/tables/approvals").is(403).where("id", "menu")
	assert.NotEqual(t, before.attrs["data-version"], after.attrs["data-version"])
	assert.Contains(t, before.text(), "Approvals")
	assert.NotContains(t, after.text(), "Approvals")

	change("ada@example.com", "viewer").is(409).says("Another admin")
	ada.get(root+"/actions/staff.remove?id="+member(g, "bob@example.com")).press("Remove", "reason", "left").is(200)
	assert.Empty(t, bob.role("test"))
}

func (v visitor) askForToken(role staff.Role) page {
	return v.get(root+"/account").follow("Create").press("Create", "name", "laptop", "role", string(role), "reason", "scripts")
}

func (v visitor) newToken(role staff.Role) string { return v.askForToken(role).shown("token") }

func TestAPersonMakesAndRevokesTheirOwnTokens(t *testing.T) {
	g := apptest.New(t)
	bob, eve := signIn(t, g, "bob@example.com", staff.Support), signIn(t, g, "eve@example.com", staff.Support)
	bob.askForToken(staff.Admin).is(403)
	bob.askForToken(staff.Finance).is(403)
	bob.get(root+"/account").follow("Create").press("Create", "name", "for ever", "lifetime", "8761h", "reason", "why").is(422)
	secret := bob.newToken(staff.Support)
	g.Ops.As(secret).Get("/ops/v1/tables/devices").OK()
	account := bob.get(root + "/account").says("laptop")
	assert.NotContains(t, account.body, secret)

	eve.get(root + "/account").says("You have no tokens")
	eve.get(account.first("a", "Revoke").attrs["href"]).press("Revoke", "reason", "not hers").is(404)
	g.Ops.As(secret).Get("/ops/v1/config").OK()
	account.follow("Revoke").press("Revoke", "reason", "lost").says("You have no tokens")
	g.Ops.As(secret).Get("/ops/v1/config").Fails(401, "invalid_token")
}

func TestNoCredentialStandsInForAnother(t *testing.T) {
	g := apptest.New(t)
	p, ada := g.Player(), signIn(t, g, "ada@example.com", staff.Admin)
	token := ada.newToken(staff.Admin)
	_, link, _ := strings.Cut(invite(t, g.App(), "bob@example.com", staff.Admin), "=")
	for _, secret := range []string{p.Token, p.RefreshToken, token, link} {
		assert.Empty(t, newVisitor(t, g).with("Cookie", session+"="+secret).with("Authorization", "Bearer "+secret).role("test"))
	}
	for _, secret := range []string{p.Token, "gld_" + p.Token, p.RefreshToken, ada.secret(), link} {
		g.Ops.As(secret).Get("/ops/v1/config").Fails(401, "invalid_token")
	}
	for _, secret := range []string{p.Token, token, ada.secret()} {
		newVisitor(t, g).get(root + "/sign-in?link=" + secret).press("Sign in").is(401)
	}
	for _, secret := range []string{token, ada.secret()} {
		assert.Equal(t, 401, g.Guest.As(secret).Get("/v1/me").Status)
	}
	ada.get("/ops/v1/config").is(401)
}

func TestRiverUIIsBehindTheSameSignIn(t *testing.T) {
	g := apptest.New(t, withSecondGame(t))
	ada, bob := signIn(t, g, "ada@example.com", staff.Admin), signIn(t, g, "bob@example.com", staff.LiveOps)
	newVisitor(t, g).with("Accept", "text/html").get("/jobs?game=test").says("Sign in to Guildhall")
	bob.get("/jobs?game=test").is(403)
	ada.get("/jobs?game=other").is(401)
	assert.Contains(t, ada.get(root+"/jobs").follow("Open River UI").is(200).body, "River")

	const pause = "/jobs/api/queues/default/pause"
	g.Eventually("the queue is known", func() bool { return g.Count("river_queue WHERE name = 'default'") == 1 })
	ada.with("Sec-Fetch-Site", "same-site").do(http.MethodPut, pause, "").is(403)
	require.Zero(t, g.Count("river_queue WHERE paused_at IS NOT NULL"))
	ada.with("Sec-Fetch-Site", "same-origin").do(http.MethodPut, pause, "").is(200)
	g.Ops.Get("/ops/v1/audit").Has("rows.0.[actor,target]", `["ada@example.com","PUT %s"]`, pause)
}
