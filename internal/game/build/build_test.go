package build_test

import (
	"crypto/rand"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/guildhall/guildhall/internal/app/apptest"
	"github.com/guildhall/guildhall/internal/platform/pg/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func activate(g *apptest.Game, device, bundle, version string) apptest.Reply {
	return g.Guest.Post("/v1/activate", `{"deviceId":%q,"package":%q,"clientVersion":%q}`, device, bundle, version)
}

func playerOn(g *apptest.Game, bundle, version string) apptest.Player {
	device := rand.Text()
	reply := activate(g, device, bundle, version).OK()
	return apptest.Player{Client: g.Guest.As(reply.Text("token")), ID: reply.Text("player.id"), Device: device, RefreshToken: reply.Text("refreshToken")}
}

func refresh(g *apptest.Game, p apptest.Player, version string) apptest.Reply {
	return g.Guest.Post("/v1/refresh", `{"refreshToken":%q,"clientVersion":%q}`, p.RefreshToken, version)
}

func TestVersionsCompareAsNumbersAndTheNarrowestRuleWins(t *testing.T) {
	g := apptest.New(t)
	g.Set("build/all", `{"minVersion":"1.10","refusedVersions":["1.12"],"upgradeMessage":"Update","storeUrl":"https://example.com/all"}`)
	g.Set("build/apple", `{"packages":["ios","mac"],"minVersion":"2","storeUrl":"itms-apps://example.com/apple"}`)
	g.Set("build/mac", `{"packages":["mac"],"minVersion":"1"}`)
	g.Set("build/old-phones", `{"packages":["ios"],"fromVersion":"1.5","belowVersion":"1.6","minVersion":"1.5.3"}`)
	const admitted, old, withdrawn = "200", "403 upgrade_required", "403 version_refused"
	for bundle, versions := range map[string]map[string]string{
		"android": {
			"1.9": old, "1.9.99": old, "1.1": old, "": old, "dev": old, "1.10": admitted, "1.10.0": admitted, "v1.10": admitted, "1.010": admitted,
			"1.10.0-beta": admitted, "1.9 (1077)": old, "10": admitted, "99999999999999999999999": admitted, "1.10.0.0.0.0.0.1": admitted,
			"1.12": withdrawn, "1.12.0+77": withdrawn, "1.12.1": admitted,
		},
		"ios": {"1.4.9": old, "1.5.2": old, "1.5.3": admitted, "1.5.10": admitted, "1.6": old, "1.11": old, "2.0": admitted},
		"mac": {"0.9": old, "1.0": admitted, "1.12": withdrawn},
	} {
		for version, want := range versions {
			assert.Equal(t, want, activate(g, rand.Text(), bundle, version).Outcome(), "%s %q", bundle, version)
		}
	}
	assert.Equal(t, 13, g.Count("players"))
	refusal := activate(g, rand.Text(), "ios", "1.0")
	assert.Equal(t, []string{"Update", "itms-apps://example.com/apple"}, []string{refusal.Text("reason"), refusal.Text("url")})

	g.Pause("build/apple")
	activate(g, rand.Text(), "ios", "1.11").OK()
	g.Resume("build/apple")
	activate(g, rand.Text(), "ios", "1.11").Fails(403, "upgrade_required")
}

func TestAForcedUpgradeStopsSessionsUntilTheyFollow(t *testing.T) {
	g := apptest.New(t)
	p, tester := playerOn(g, "ios", "1.9"), playerOn(g, "ios", "1.9")
	g.Set("testers/default", `{"players":["`+tester.ID+`"]}`)
	g.Set("build/all", `{"minVersion":"1.10"}`)
	p.Get("/v1/me").Fails(403, "upgrade_required")
	refresh(g, p, "").Fails(403, "upgrade_required")
	activate(g, p.Device, "ios", "1.9").Fails(403, "upgrade_required")
	p.Get("/v1/config").OK()

	updated := refresh(g, p, "1.10").OK()
	g.Guest.As(updated.Text("token")).Get("/v1/me").OK()
	p.RefreshToken = updated.Text("refreshToken")
	refresh(g, p, "").OK()
	p.Post("/v1/logout", "").OK()

	tester.Get("/v1/me").OK()
	refresh(g, tester, "").OK()
	activate(g, tester.Device, "ios", "0.1").OK()
	g.Pause("testers/default")
	tester.Get("/v1/me").Fails(403, "upgrade_required")
}

func TestMaintenanceClosesTheGameForItsWindow(t *testing.T) {
	g := apptest.New(t)
	p, tester, android := playerOn(g, "ios", "1"), playerOn(g, "ios", "1"), playerOn(g, "android", "1")
	g.Set("testers/default", `{"players":["`+tester.ID+`"]}`)
	const window = `{"startsAt":"2027-01-04T13:00:00Z","endsAt":"2027-01-04T14:00:00Z","message":"维护中"}`
	g.Set("build/ios", `{"packages":["ios"],"maintenance":`+window+`}`)
	g.Set("build/all", `{"maintenance":{"startsAt":"2027-01-05T00:00:00Z","endsAt":"2027-01-05T01:00:00Z"}}`)
	g.Advance("59m59s")
	p.Get("/v1/me").OK()
	p.Get("/v1/config").Has("maintenance", window)

	g.Advance("1s")
	for _, refusal := range []apptest.Reply{p.Get("/v1/me"), refresh(g, p, ""), activate(g, p.Device, "ios", "1"), activate(g, rand.Text(), "ios", "1")} {
		refusal.Fails(503, "maintenance")
		assert.Equal(t, []string{"维护中", "2027-01-04T14:00:00Z", "300"}, []string{refusal.Text("reason"), refusal.Text("until"), refusal.Header.Get("Retry-After")})
	}
	assert.Equal(t, 3, g.Count("players"))
	p.Get("/v1/config").Has("maintenance", window)
	android.Get("/v1/me").OK()
	activate(g, tester.Device, "ios", "1").OK()
	tester.Get("/v1/me").OK()
	tester.Get("/v1/config").Has("maintenance", "")

	g.Advance("59m30s")
	assert.Equal(t, "30", p.Get("/v1/me").Header.Get("Retry-After"))
	g.Advance("30s")
	p.Get("/v1/me").OK()
	p.Get("/v1/config").Has("maintenance.startsAt", `"2027-01-05T00:00:00Z"`)
	g.Advance("10h")
	p.Get("/v1/me").Fails(503, "maintenance")
	g.Pause("build/all")
	p.Get("/v1/me").OK()
}
