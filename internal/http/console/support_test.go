package console_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/guildhall/guildhall/internal/app/apptest"
	"github.com/guildhall/guildhall/internal/ops/staff"
)

func TestSupportComparesRestoresAndEditsASave(t *testing.T) {
	g := apptest.New(t)
	p := g.Player()
	const key, before = "slot/1 真", `{"id":9007199254740993,"name":"no","level":40,"ratio":1.50}`
	for i, value := range []string{before, `{"level":1}`} {
		p.Put("/v1/saves", `{"entries":[{"key":%q,"value":%s,"timestamp":%d}]}`, key, value, i+1).OK()
	}
	v := signIn(t, g, "ada@example.com", staff.Support)
	compared := v.get(root + "/players/" + p.ID).follow("Compare").is(200)
	var changes []string
	for _, line := range compared.where("id", "difference").all("div") {
		if class := line.attrs["class"]; class == "added" || class == "removed" {
			changes = append(changes, class+" "+line.text())
		}
	}
	assert.Subset(t, changes, []string{"removed level: 40", "added level: 1"})

	player := compared.follow("Restore").press("Restore", "reason", "wiped by a reinstall").is(200)
	p.Get("/v1/saves").Has("entries.0.[value,version,restored]", "[%s,3,true]", before)

	// The form starts with the value, and changes nothing in it that the operator leaves alone.
	player.follow("Overwrite").says("9007199254740993").press("Overwrite", "reason", "a test").is(200)
	p.Get("/v1/saves").Has("entries.0.[value,version]", "[%s,4]", before)
	g.Ops.Table("audit", "action:eq:saves.overwrite").Has("rows.0.after.basedOn", "3")
}

func TestSupportBansAPlayerAndAnswersTheAppeal(t *testing.T) {
	g := apptest.New(t)
	p, v := g.Player(), signIn(t, g, "ada@example.com", staff.Support)
	v.get(root+"/players/"+p.ID).follow("Ban").press("Ban", "duration", "72h", "reason", "Edited saves").is(200).says("Edited saves")
	p.Get("/v1/wallet").Fails(403, "banned")
	p.Post("/v1/me/appeal", `{"text":"It was my brother"}`).OK()
	bans := v.get(root + "/tables/bans?filter=state:eq:appealed")
	bans.follow("Refuse appeal").says("It was my brother").press("Refuse appeal", "answer", "It is your account", "reason", "twice now").is(200)
	p.Get("/v1/me/bans").Has("bans.#.[until,answer]", `[["2027-01-07T12:00:00Z","It is your account"]]`)
	bans.follow("Lift").press("Lift", "reason", "time served").is(200)
	p.Get("/v1/wallet").OK()
}
