package player_test

import (
	"crypto/rand"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/app/apptest"
	"github.com/guildhall/guildhall/internal/platform/id"
)

func TestActivationRecordsWhatTheDeviceSays(t *testing.T) {
	g := apptest.New(t)
	activate := func(says string) apptest.Reply {
		return g.Guest.Post("/v1/activate", `{"deviceId":"device-0001","package":"com.a",%s}`, says)
	}
	const device = "rows.#.[platform,build,language,country,address]"
	activate(`"platform":"iOS","clientVersion":"1.9","language":"zh_Hans","country":"cn"`).OK()
	g.Ops.Table("devices").Has(device, `[["ios","1.9","zh-hans","CN","127.0.0.1"]]`)
	activate(`"platform":"web","clientVersion":"1.10","language":"ja","country":"JP"`).Has("created", "false")
	g.Ops.Table("devices").Has(device, `[["web","1.10","ja","JP","127.0.0.1"]]`)
	g.Ops.Table("players").Has("rows.#.[platform,build,country]", `[["ios","1.9","CN"]]`)
	activate(`"country":"Japan"`).Fails(422, "invalid_field").At("country")

	// Tokens carry the package and version. These characters take most room in UTF-8 and in JSON.
	for _, character := range []string{"😀", `\u0001`} {
		version := strings.Repeat(character, 32)
		session := g.Guest.Post("/v1/activate", `{"deviceId":"device-0001","package":"%s","clientVersion":"%s"}`, strings.Repeat(character, 255), version).OK()
		g.Guest.As(session.Text("token")).Get("/v1/me").OK()
		g.Guest.As(refresh(g, session.Text("refreshToken")).OK().Text("token")).Get("/v1/me").OK()
	}
}

func TestAnInvitationIsOneEventAndNeverStopsASignIn(t *testing.T) {
	g := apptest.New(t)
	g.Set("players/default", `{"inviteWindow":"1h"}`)
	invite := func(device, inviter string) string {
		return g.Guest.Post("/v1/activate", `{"deviceId":%q,"package":"com.example.test","inviterId":%q}`, device, inviter).OK().Text("player.id")
	}
	const events = "events WHERE type = 'player.invited'"
	inviters, device := g.Players(2), rand.Text()
	invited := apptest.Concurrently(8, func(i int) string { return invite(device, inviters[i%2].ID) })[0]
	inviter := g.Ops.Table("invitations").Has("rows.#.playerId", "[%q]", invited).Text("rows.0.inviter")
	assert.Equal(t, 1, g.Count(events+" AND player_id = '"+invited+"' AND payload->>'inviterId' = '"+inviter+"'"))

	timely, late := g.Player(), g.Player()
	for _, nobody := range []string{timely.ID, id.New().String(), id.ID{}.String(), inviter[:20], "真%20"} {
		assert.Equal(t, timely.ID, invite(timely.Device, nobody))
	}
	for _, p := range inviters {
		invite(p.Device, invited) // A circle.
	}
	assert.Equal(t, 1, g.Count(events))

	g.Advance("1h")
	invite(timely.Device, strings.ToUpper(invited))
	g.Advance("1s")
	invite(late.Device, invited)
	g.Ops.Table("invitations", "inviter:eq:"+invited).Has("rows.#.playerId", "[%q]", timely.ID)
	assert.Equal(t, 2, g.Count(events))
}

func TestAnInviterWhoIsBeingDeletedIsPassedOver(t *testing.T) {
	g := apptest.New(t)
	inviter := g.Player()
	tx, err := g.App().DB.Main.Begin(t.Context())
	require.NoError(t, err)
	_, err = tx.Exec(t.Context(), "WITH gone AS (DELETE FROM devices) DELETE FROM players")
	require.NoError(t, err)
	apptest.Concurrently(2, func(i int) error {
		if i == 0 {
			g.Guest.Post("/v1/activate", `{"deviceId":"device-0001","package":"com.a","inviterId":%q}`, inviter.ID).OK()
			return nil
		}
		g.Await(1, "pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock' AND query LIKE '%InvitationsInsert%'")
		assert.NoError(t, tx.Commit(t.Context()))
		return nil
	})
	assert.Zero(t, g.Count("invitations"))
}
